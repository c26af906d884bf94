#pragma once

#include <deque>

#include "query/prepare.h"
#include "sql/statements/statement.h"
#include "storage/writer.h"

namespace ingot::query {

/// The edit query of an UPDATE, DELETE or MERGE, made to read only those rows of its target that an
/// index finds for its keys.
class IndexedEdits {
 public:
  IndexedEdits(Transaction& transaction, const catalog::Object& table, const sql::Write& write,
               const Environment& environment, sql::QueryPtr prepared);

  /// Has the rows of the prepared query, while this object lives.
  const sql::QueryPtr& query() const { return query_; }

 private:
  std::optional<duck::Addresses> find_merged_rows(const sql::Merge& merge, const std::string& alias,
                                                  sql::Dialect dialect);
  void read_target_from(const duck::Addresses& addresses);

  Transaction& transaction_;
  const catalog::Object& table_;
  sql::QueryPtr query_;
  std::deque<duck::RegisteredBatch> batches_;
};

/// Applies the rows of an edit query without a statement. Returns false, having written nothing, if
/// they are too many, or if two of them edit the same row.
bool apply_edits(Transaction& transaction, const catalog::Object& table,
                 const duck::RowBatch& edits, storage::Writer& writer);

}  // namespace ingot::query
