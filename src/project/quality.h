#pragma once

#include "project/step_session.h"
#include "project/summary.h"

namespace ingot::project {

/// Adds the contract's latest counts to the summary, and reports the rules that fail. Failures that
/// were already in `before`, the catalog at the run's start, are reported separately.
void report_quality(storage::Transaction& transaction, const catalog::Catalog& before,
                    const Step& step, const StepSession& session, Summary& summary);

}  // namespace ingot::project
