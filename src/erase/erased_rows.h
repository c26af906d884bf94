#pragma once

#include "storage/versions.h"

namespace ingot::erase {

/// The rows of a table, live or in its history, that meet a condition. It remembers enough about
/// them to find their copies in other tables after they are deleted.
class ErasedRows {
 public:
  /// `condition` reads the table's stored names.
  ErasedRows(storage::Transaction& transaction, catalog::ObjectPtr table, sql::ExprPtr condition);

  bool empty() const { return values_.empty(); }
  /// The columns that the condition names.
  const Strings& columns() const { return columns_; }
  /// The landing files that the rows came from.
  const std::set<std::string>& files() const { return files_; }
  /// The text to redact from logs: the condition's constants, the rows' values in its columns, and
  /// the texts that only these rows hold.
  Strings words() const;

  /// Removes the live rows of `other` that have the same values in columns of the same names.
  /// `among`, if not null, limits which rows may go.
  int64_t remove_by_values(storage::Transaction& transaction, const catalog::Object& other,
                           const sql::ExprPtr& among) const;
  /// Removes the observations of these rows from a contract's table. They are matched by file and
  /// line, as the contract may have transformed their columns.
  int64_t remove_observations(storage::Transaction& transaction, const catalog::Object& kept) const;
  /// Deletes the rows from the table's history up to version `last`, together with all other
  /// versions of those that are no longer live. Returns how many row versions it deleted.
  int64_t remove_from_history(storage::Transaction& transaction, catalog::Version last) const;

 private:
  std::vector<duck::Row> distinct(storage::Transaction& transaction,
                                  const sql::Exprs& values) const;
  sql::Exprs place(const catalog::Catalog& catalog) const;
  std::vector<duck::Row> own_texts(storage::Transaction& transaction, int column) const;

  catalog::ObjectPtr table_;
  sql::ExprPtr condition_;
  Strings columns_;
  std::vector<duck::Row> values_;
  std::vector<duck::Row> places_;
  std::vector<duck::Row> own_texts_;
  std::set<std::string> files_;
};

/// Removes the live rows for which `condition` holds, as a new version. Returns how many.
int64_t remove_where(storage::Transaction& transaction, catalog::ObjectId table,
                     const sql::ExprPtr& condition);

}  // namespace ingot::erase
