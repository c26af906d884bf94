#include "session/results.h"

#include <fmt/format.h>

#include "base/limits.h"
#include "base/ranges.h"
#include "query/information_schema.h"
#include "sql/build.h"

namespace ingot::session {

size_t bytes_of(const std::vector<duck::Row>& rows) {
  size_t bytes = 0;
  for (const auto& row : rows) {
    for (const auto& cell : row) bytes += sizeof(cell) + (cell ? cell->size() : 0);
  }
  return bytes;
}

TextRows::TextRows(const Table& table, NestedStyle style)
    : batch_(duck::RowBatch::of_texts(table.rows, table.fields.size())) {
  Strings columns;
  sql::Exprs items;
  for (const auto& [name, type] : table.fields) {
    sql::ExprPtr value = sql::name(columns.emplace_back("f" + std::to_string(columns.size())));
    if (type.is_nested() && style != NestedStyle::Sql) value = sql::cast(value, Type("JSON"));
    items.push_back(sql::aliased(sql::cast(value, type.storable()), name));
  }
  query_ = sql::select(items, sql::row_batch(batch_.id(), "_texts", columns));
}

std::shared_ptr<KeptResults::Kept> KeptResults::add(const std::string& statement_id,
                                                    const Fields& fields, int64_t erasures) {
  constexpr size_t kMostResults = 100;
  size_t bytes = 0;
  for (const auto& result : results_) bytes += result->bytes;
  for (; results_.size() >= kMostResults || bytes > limits::kKeptResultBytes; results_.pop_front())
    bytes -= results_.front()->bytes;
  const auto& kept = results_.emplace_back(std::make_shared<Kept>());
  std::tie(kept->statement_id, kept->table.fields, kept->erasures) =
      std::tie(statement_id, fields, erasures);
  return kept;
}

void KeptResults::keep(const std::string& statement_id, Table table, int64_t erasures) {
  const size_t bytes = bytes_of(table.rows);
  if (bytes > limits::kKeptResultBytes) return;
  const auto kept = add(statement_id, table.fields, erasures);
  kept->table.rows = std::move(table.rows);
  kept->bytes = bytes;
  kept->is_whole = true;
}

void KeptResults::mark_as_listing(const std::string& statement_id) {
  if (!results_.empty() && results_.back()->statement_id == statement_id)
    results_.back()->is_listing = true;
}

void KeptResults::watch(const std::string& statement_id, const Fields& fields, duck::Result& values,
                        NestedStyle style, int64_t erasures) {
  const auto kept = add(statement_id, fields, erasures);
  kept->style = style;
  values.observe([kept](const std::vector<duck::Row>& rows) {
    kept->bytes += bytes_of(rows);
    if (kept->bytes > limits::kKeptResultBytes) {
      kept->table = {};
      kept->bytes = 0;
      return false;
    }
    append(kept->table.rows, rows);
    kept->is_whole = rows.empty();
    return !rows.empty();
  });
}

sql::QueryPtr KeptResults::rows_of(const std::string& statement_id, int64_t erasures) {
  const auto found = std::find_if(results_.rbegin(), results_.rend(), [&](const auto& result) {
    return result->statement_id == statement_id;
  });
  if (found == results_.rend() || !(*found)->is_whole || (*found)->erasures != erasures)
    throw invalid(
        fmt::format("the result of '{}' is not kept", statement_id),
        "A session keeps its last 100 results, up to 16 MB, once they have been read as text. "
        "Use CREATE TEMPORARY TABLE ... AS for others.");
  auto& readable = (*found)->readable;
  if (!readable) readable.emplace((*found)->table, (*found)->style);
  return (*found)->is_listing ? query::with_names_in_any_case(*readable->query())
                              : readable->query();
}

}  // namespace ingot::session
