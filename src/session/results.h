#pragma once

#include <deque>
#include <memory>

#include "duck/vectors/row_batch.h"
#include "scripting/host.h"
#include "sql/tree.h"

namespace ingot::session {

using scripting::Table;

/// How lists, structs and maps are written as text. Postgres is like Json, except that a list
/// which Postgres has an array type for is a JSON array of each element's text.
enum class NestedStyle { Sql, Json, Postgres };

/// Rows that were read as text, as a table that queries can read.
class TextRows {
 public:
  TextRows(const Table& table, NestedStyle style);
  /// The rows with their types. Valid while this object lives.
  const sql::QueryPtr& query() const { return query_; }

 private:
  duck::RegisteredBatch batch_;
  sql::QueryPtr query_;
};

/// A session's latest results, for RESULT_SCAN. The oldest are dropped to bound their size.
class KeptResults {
 public:
  /// `erasures` is Warehouse::erasures: a result from before an ERASE can no longer be read.
  void keep(const std::string& statement_id, Table table, int64_t erasures);
  /// Notes that a result lists objects, whose names then compare in any case.
  void mark_as_listing(const std::string& statement_id);
  /// Keeps the rows as the caller reads them.
  void watch(const std::string& statement_id, const Fields& fields, duck::Result& values,
             NestedStyle style, int64_t erasures);
  /// Throws if the statement's result is not there.
  sql::QueryPtr rows_of(const std::string& statement_id, int64_t erasures);

 private:
  struct Kept {
    std::string statement_id;
    Table table;
    NestedStyle style = NestedStyle::Json;
    int64_t erasures = 0;
    size_t bytes = 0;
    bool is_whole = false;
    bool is_listing = false;
    std::optional<TextRows> readable;
  };

  std::shared_ptr<Kept> add(const std::string& statement_id, const Fields& fields,
                            int64_t erasures);

  std::deque<std::shared_ptr<Kept>> results_;
};

/// About how much memory the rows take.
size_t bytes_of(const std::vector<duck::Row>& rows);

}  // namespace ingot::session
