#pragma once

#include "contract/steps/flow.h"

/// Merge and scd2 keep every good row as an observation, and derive the table from all
/// observations. So the result depends neither on the order of loading nor on the batches.
namespace ingot::contract {

/// A table of observations: the user's columns, and the carried ones that order them.
struct Observations {
  sql::TablePtr rows;
  Fields fields;
  /// The order of a key's rows where there is no change time or sequence.
  sql::Ordering order;

  Fields columns() const;
  /// A reference to a carried column; null if the table lacks it.
  ExprPtr carried(const char* column) const;
  /// Whether the row is a delete of its key.
  ExprPtr deletes() const;
};

/// The carried columns that turn validated rows into observations, except kSeen.
Exprs order_items(const Fields& change_columns);
/// The select item for kSeen: the current time, or the contract's `default_effective_from`.
ExprPtr seen_now(const Contract& contract);

/// The table of a merge: the latest row of each key, with deleted keys flagged or removed.
QueryPtr merged(const Contract& contract, const Observations& observations);
/// The observations that `merged` can still depend on. The others may be discarded.
QueryPtr deciding_observations(const Contract& contract, const Observations& observations);

/// The table of an scd2: one row for each version of each key.
QueryPtr scd2_history(const Contract& contract, const Observations& observations);

/// The columns of an scd2 whose change starts a version.
Fields tracked_fields(const Contract& contract, const Observations& observations);
/// The carried column that marks the observations in which `column`, which is now text, was a
/// number. Their spelling of it is lost, so they are compared by value.
std::string was_number_column(const std::string& column);

/// The names of a soft delete's flag, time and reason columns. An empty name is an unwanted column,
/// and an empty list means hard deletes.
Strings soft_delete_columns(const Contract& contract);
/// The condition that a row of the finished table is its key's current state. Null if all rows are.
ExprPtr is_current(const Contract& contract);
/// Whether the soft-delete flag of a stored row is set.
ExprPtr is_flagged(const Contract& contract);
/// The settings of the unknown member, a dimension's placeholder row. Null if it is not wanted.
const Value* unknown_member_of(const Contract& contract);

/// The functions from here on are shared by merge and scd2.
Exprs key_columns(const Contract& contract);
sql::Ordering change_order(const Observations& observations);
/// Each key's observations, the latest first.
sql::WindowSpec latest_of_key(const Contract& contract, const Observations& observations);
/// The select items for the soft-delete columns, which are filled where `is_deleted` holds.
Exprs soft_delete_items(const Contract& contract, const ExprPtr& is_deleted, const ExprPtr& time);
/// The table's final query. `items` are the user's and the generated columns. Moves the lineage
/// columns last, and adds the unknown member.
QueryPtr finished(const Contract& contract, Exprs items, const sql::TablePtr& rows,
                  const ExprPtr& where, const Fields& types);

}  // namespace ingot::contract
