#include "refresh/nodes/tally.h"

#include <utility>

#include "base/ranges.h"
#include "plan/to_query.h"
#include "query/resolver.h"
#include "sql/build.h"
#include "storage/versions.h"

namespace ingot::refresh {
namespace {

using Counts = std::map<Strings, int64_t>;

/// Rewrites the counting query to sum the weights of a table's change. Null if nothing changed.
sql::QueryPtr over_change(const catalog::Catalog& catalog, sql::Query counting,
                          const catalog::Object& source, const catalog::TableState& from,
                          const catalog::TableState& to) {
  const auto columns = source.visible_columns();
  const storage::Reading reading(source.id, storage::ids_of(columns));
  const delta::Change change = storage::changes(catalog, reading, from, to);
  if (!change) return nullptr;
  sql::Exprs items{sql::aliased(sql::column(delta::kWeight), "_ingot_weight")};
  for (size_t i = 0; i < columns.size(); ++i)
    items.push_back(sql::aliased(sql::column(reading.columns[i]), columns[i].name));
  counting.from = sql::share(query::translated_table(
      sql::select(items, sql::subquery(plan::to_query(change.rows))), source.name));
  counting.items.back() = sql::cast(sql::call("sum", {sql::name("_ingot_weight")}), Type("BIGINT"));
  return sql::share(std::move(counting));
}

void add_counts(Counts& counts, const std::vector<duck::Row>& rows) {
  for (const auto& row : rows) {
    Strings keys = mapped(row, [](const duck::Cell& cell) { return cell.value_or(""); });
    keys.pop_back();
    counts[keys] += duck::as_integer(row.back());
  }
  std::erase_if(counts, [](const auto& count) { return count.second == 0; });
}

sql::QueryPtr as_constants(const Counts& counts, const sql::Query& counting) {
  Fields fields = mapped(
      counting.items, [](const sql::ExprPtr& item) { return Field{item->alias, Type("VARCHAR")}; });
  fields.back().type = Type("BIGINT");
  return sql::constant_rows(fields, mapped(counts, [](const auto& count) {
                              return concatenated(mapped(count.first, sql::string),
                                                  {sql::integer(count.second)});
                            }));
}

}  // namespace

// count(T + dT) = count(T) + count(dT)
sql::QueryPtr with_tally(Run& run, const sql::QueryPtr& gate, const catalog::Object& table,
                         catalog::Progress& progress,
                         const std::function<sql::QueryPtr(const sql::QueryPtr&)>& prepare) {
  constexpr size_t kMostKept = 1000;
  const catalog::Tally last = std::exchange(progress.tally, {});
  sql::Query result = *gate;
  const auto tally = std::ranges::find(result.ctes, catalog::kTally, &sql::Cte::name);
  if (tally == result.ctes.end()) return gate;

  const catalog::Catalog& catalog = run.transaction.catalog();
  const catalog::ObjectPtr source =
      catalog.get({tally->query->from->name}, catalog::Kind::Table, table.definition.schema);
  const catalog::Progress before = catalog.progress(table.id);
  const auto from = before.frontier.find(source->id);
  const catalog::TableState leased = run.frontier_of({source->id}).at(source->id);
  const std::string identity =
      std::to_string(source->id) + " " + catalog.progress(source->id).fingerprint;
  const bool is_incremental = last.source == identity && from != before.frontier.end() &&
                              from->second.version == last.version &&
                              last.version >= catalog.horizon(source->id).version &&
                              before.gate == stable_hash(table.dynamic().gate);

  Counts counts = is_incremental ? last.counts : Counts();
  if (const sql::QueryPtr counting =
          is_incremental ? over_change(catalog, *tally->query, *source, from->second, leased)
                         : tally->query)
    add_counts(counts, run.transaction.run(prepare(counting)).all_rows());
  if (counts.size() <= kMostKept) progress.tally = {identity, leased.version, counts};
  tally->query = as_constants(counts, *tally->query);
  return sql::share(std::move(result));
}

}  // namespace ingot::refresh
