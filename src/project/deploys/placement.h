#pragma once

#include "project/placeholders.h"
#include "project/step.h"

namespace ingot::project {

/// Decides which existing tables each contract continues, and inserts the steps of its pipes before
/// it. A renamed contract keeps its tables. One whose Bronze names belong to another contract gets
/// qualified names.
Steps with_contracts_placed(const Steps& steps, const Variables& variables,
                            const catalog::Catalog& catalog);

}  // namespace ingot::project
