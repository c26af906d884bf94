#pragma once

#include "ingest/staging.h"
#include "storage/writer.h"

namespace ingot::ingest {

/// Creates a load's table, and its schema if that is missing. The caller takes care of the lock on
/// names.
catalog::Object create_table(Transaction& transaction, const sql::Name& name,
                             const query::Environment& environment, const Columns& columns);

/// The table that a load writes, within one transaction.
class Target {
 public:
  /// Locks the table for writing, or locks the names if the table does not exist yet.
  Target(Transaction& transaction, const Job& job);

  /// Null until it is created.
  const catalog::Object* table() const { return table_ ? &*table_ : nullptr; }
  /// Creates or alters the table to have `columns`. Returns a notice for each alteration.
  Strings shape(const Columns& columns);
  /// Returns the inference notices for the files' columns, and records their spellings.
  Strings review_inference(const OpenFiles& files);
  /// The value of each written column, over the staged rows.
  storage::ColumnValues values_of(const StagedRows& part);
  /// Returns how many rows it wrote. `condition` may be null.
  int64_t insert(const StagedRows& part, const sql::ExprPtr& condition);
  /// Marks a file's earlier rows for removal. `finish` removes them, because DuckDB cannot alter a
  /// table after a delete.
  void retract(const std::string& file) { retracted_.push_back(file); }
  void finish();

 private:
  void create(const Columns& columns);
  /// For ON_CHANGE = MEND, the addresses of the rows to remove: old rows that the file no longer
  /// has, and new rows that equal an old one.
  sql::QueryPtr surplus_after_mending(const catalog::Object& table) const;

  Transaction& transaction_;
  const Job& job_;
  std::optional<catalog::Object> table_;
  /// Rows from before this load have smaller identities.
  int64_t first_identity_ = 0;
  Strings retracted_;
};

}  // namespace ingot::ingest
