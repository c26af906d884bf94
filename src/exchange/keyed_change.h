#pragma once

#include "storage/transaction.h"

namespace ingot::exchange {

/// A change that replaces all the rows that have certain values in one column.
struct KeyedChange {
  std::string key;
  /// The old rows of those values and the new ones, with a weight of -1 or 1 as the last column.
  sql::QueryPtr rows;
};

/// The change from `old_rows` to `new_rows`, by the one of `key` that has the most values. Unset if
/// the columns differ, or none of `key` is whole numbers or text without a NULL.
std::optional<KeyedChange> change_by_key(storage::Transaction& transaction,
                                         const sql::QueryPtr& old_rows,
                                         const sql::QueryPtr& new_rows, const Strings& key);

}  // namespace ingot::exchange
