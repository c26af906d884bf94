#pragma once

#include "access/protection.h"
#include "query/prepare.h"
#include "query/write/constant_rows.h"
#include "query/write/partitions.h"
#include "storage/writer.h"

namespace ingot::query {

/// One INSERT, UPDATE, DELETE or MERGE, bound to a table that the transaction has locked.
class BoundWrite {
 public:
  BoundWrite(Transaction& transaction, ObjectId table, const sql::Write& write,
             Environment environment);

  const Prepared& prepared() const { return prepared_; }
  /// Runs the statement. If `allowed` is given, this throws unless it is true of every row that is
  /// removed or written; see stored_condition.
  storage::RowCounts run(const sql::ExprPtr& allowed = nullptr);
  /// How many of the rows that `run` has counted were updated.
  int64_t updated_among(const storage::RowCounts& counts) const;
  /// The rows that an INSERT OVERWRITE was given, of which `run` counts only the new ones.
  std::optional<int64_t> overwritten() const { return overwritten_; }
  /// The RETURNING clause as a query that is yet to be prepared. It has no rows before `run`.
  sql::QueryPtr returning() const;

 private:
  void bind_insert(const sql::Insert& insert);
  void bind_edits();
  sql::QueryPtr source_of(const sql::Insert& insert,
                          const std::vector<catalog::Column>& targets) const;
  void run_insert(const sql::Insert& insert, storage::Writer& writer);
  void replace_partitions(const Partitioning& partitioning, const sql::Insert& insert,
                          storage::Writer& writer);
  void run_edits(storage::Writer& writer);
  void require_one_outcome_for_each_row(const sql::TablePtr& edits);
  void require_only(const sql::ExprPtr& allowed, catalog::Version version);

  Transaction& transaction_;
  catalog::ObjectPtr table_;
  const sql::Write& write_;
  Environment environment_;
  access::Protection protection_;
  Prepared prepared_;
  std::unique_ptr<ConstantRows> constants_;
  std::optional<Partitioning> partitioning_;
  /// For RETURNING: the rows that were written or deleted, under their stored names.
  sql::TablePtr affected_;
  int64_t updated_ = 0;
  std::optional<int64_t> overwritten_;
};

/// Converts the prepared `rows`, whose `fields` are meant for `targets`, to the table's columns by
/// the dialect's casts. The table's other columns get their defaults.
sql::QueryPtr as_columns_of(Transaction& transaction, const catalog::Object& table,
                            const std::vector<catalog::Column>& targets, const sql::QueryPtr& rows,
                            const Fields& fields, const Environment& environment);
/// Wraps a query as rows for a Writer. Its columns must be those of `columns`, in order.
storage::Rows as_rows(const sql::QueryPtr& query, const std::vector<catalog::Column>& columns);

}  // namespace ingot::query
