#pragma once

#include "project/deploys/switching.h"
#include "project/step.h"

/// The rows of a dry run's report, which say what a deploy would do.
namespace ingot::project {

/// Adds the lines in which the step differs from the definition that the warehouse has.
void report_definition(storage::Transaction& transaction, const Step& step, Summary& summary);

/// Adds what each table would need, and which of its columns would change. A contract's tables are
/// reported together, under its name.
void report_impacts(storage::Transaction& transaction, const Impacts& impacts, Summary& summary);

/// Adds a row for each view outside the project that the transaction's edits break.
void report_broken_views(storage::Transaction& transaction, Summary& summary);

}  // namespace ingot::project
