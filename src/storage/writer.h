#pragma once

#include "storage/index/stored_copies.h"
#include "storage/versions.h"

namespace ingot::storage {

/// The values of some of a table's columns, by column id.
using ColumnValues = std::map<int, sql::ExprPtr>;

/// Rows to write to a table, as a plan.
struct Rows {
  plan::PlanPtr plan;
  /// The table's column for each of the plan's, in order.
  std::vector<int> stored_columns;
  /// Columns that are filled in when a row is written, and ignored when rows are compared.
  ColumnValues stamps;
};

/// Rows in memory to write to a table. Each column has the type of the table's.
struct BatchRows {
  duck::RowBatch batch;
  std::vector<int> stored_columns;
  ColumnValues stamps;
};

/// The only code that changes a table's rows. Every change is recorded in the table's next version.
class Writer {
 public:
  /// When a clone that shares its rows is materialized. A caller that finds rows by their addresses
  /// needs AtOnce.
  enum class Copying { AtOnce, AtFirstWrite };

  /// The transaction must have locked the table.
  Writer(Transaction& transaction, ObjectId table, std::string operation,
         Copying copying = Copying::AtOnce);

  /// What has been written so far.
  RowCounts counts() const { return counts_; }
  /// Makes `apply` and `mirror` leave alone the rows for which `frozen` is true. The condition
  /// reads the table's columns by their stored names.
  void freeze(sql::ExprPtr frozen) { frozen_ = std::move(frozen); }

  /// `values` and `identity` read the columns of `source`. A row with an identity is an update.
  void insert(const sql::Query& source, const ColumnValues& values,
              const sql::ExprPtr& identity = nullptr);
  void insert(const Rows& rows);
  /// Removes the live rows at the addresses that `addresses` selects, or all rows if it is null.
  void remove(const sql::QueryPtr& addresses);

  /// Applies a change, whose last column is delta::kWeight. Throws if a row to remove is not in the
  /// table.
  void apply(const Rows& rows, delta::Signs signs);
  /// Makes the table's contents equal to `rows`, writing only the difference.
  void mirror(const Rows& rows);
  /// The change that `mirror` would apply, before it is consolidated.
  delta::Change difference(const Rows& rows) const;

  /// `replace` and this `apply` take rows in memory, and need an engine with direct storage. They
  /// write nothing if they throw `needs_statements`, or if a row fails a check. An arriving row
  /// that has a stored::kIdentity is an update.
  void replace(const StoredRows& leaving, const BatchRows& arriving);
  void apply(const BatchRows& change);

 private:
  struct StoredValues {
    Strings columns;
    sql::Exprs values;
  };

  StoredValues stored_values(const ColumnValues& values, const sql::ExprPtr& identity) const;
  std::vector<int> columns_to_keep() const;
  Strings probed_columns() const;
  void append_rows(const Strings& columns, const engine::Source& rows);
  Rows as_stored(const Rows& rows) const;
  plan::PlanPtr unfrozen(const Rows& rows) const;
  plan::ColumnTypes types_of(const Rows& rows) const;
  void apply_stored(const Rows& rows, delta::Signs signs);
  duck::RowBatch stored_batch(const BatchRows& rows) const;
  duck::Column identities_for(const BatchRows& rows) const;
  void move_to_history(const StoredRows& rows);
  duck::RowBatch unfrozen(const BatchRows& change) const;
  void count(RowCounts counts);

  Transaction& transaction_;
  catalog::ObjectPtr table_;
  std::string operation_;
  sql::ExprPtr frozen_;
  RowCounts counts_;
};

}  // namespace ingot::storage
