#pragma once

#include "project/summary.h"
#include "storage/transaction.h"

namespace ingot::project {

/// Adds to the summary how the transaction has changed a table's rows: in all, by column, and with
/// samples.
void report_row_differences(storage::Transaction& transaction, catalog::ObjectId table,
                            Summary& summary);

}  // namespace ingot::project
