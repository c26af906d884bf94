#include <regex>
#include "base/ranges.h"
#include "server/http/studio_api.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/print.h"

namespace ingot::server::studio {
namespace {

using sql::ExprPtr;
using sql::name;

constexpr const char* kErrors = "_lakelogic_errors";

ExprPtr as_text(const ExprPtr& value) { return sql::cast(value, Type("VARCHAR")); }

// Text would be cast to the column's type, which rounds 1.6 to a whole number and a time to a date.
ExprPtr compared_with(const Type& type, const std::string& text) {
  static const std::regex number(R"(-?\d{1,38}(\.\d{1,38})?(e-?\d{1,3})?)");
  if (type.is_number() && std::regex_match(text, number))
    return sql::parse_expr({text}, sql::Dialect::DuckDB);
  if (type.is_number()) return sql::cast(sql::string(text), Type("DOUBLE"));
  return type.is_date() ? sql::cast(sql::string(text), Type("TIMESTAMP")) : sql::string(text);
}

// A filter is NULL or NOT NULL, or a comparison such as >= 5, or else text that the value contains.
ExprPtr filter_on(const std::string& column, const Type& type, const std::string& written) {
  const std::string_view filter = trim(written);
  if (same_name(filter, "null")) return sql::is_null(name(column));
  if (same_name(filter, "not null")) return sql::is_not_null(name(column));
  for (const std::string comparison : {">=", "<=", "<>", "!=", "=", "<", ">"}) {
    if (filter.starts_with(comparison))
      return sql::infix(name(column), comparison,
                        compared_with(type, std::string(trim(filter.substr(comparison.size())))));
  }
  return sql::call("contains", {sql::call("lower", {as_text(name(column))}),
                                sql::call("lower", {sql::string(std::string(filter))})});
}

bool has_stable_order(const StudioRequest& request) {
  return request.instance.warehouse.capabilities().keeps_rows_in_file;
}

// Ties must fall the same way on every page.
void order_by_all(sql::Query& query, const catalog::Object& table) {
  for (const auto& column : table.shown_columns()) query.order.push_back({name(column.name)});
}

std::string text_of_name(const Strings& table) {
  return sql::to_sql(sql::share(sql::Expr{.kind = sql::ExprKind::Name, .path = table}));
}

}  // namespace

sql::QueryPtr paged(sql::Query query, int64_t offset) {
  query.limit = sql::integer(kPageRows + 1);
  query.skip = sql::integer(std::max<int64_t>(offset, 0));
  return sql::share(std::move(query));
}

Json rows(StudioRequest& request, ObjectId id, const Json& choice) {
  const catalog::ObjectPtr table = request.table(id);
  const bool is_difference = choice.contains("from");
  sql::Exprs conditions;
  const Json filters = choice.value("filters", Json::object());
  for (const auto& filter : filters.items()) {
    const catalog::Column* column = table->find_column(filter.key());
    conditions.push_back(
        filter_on(filter.key(), column ? column->type : Type("VARCHAR"), filter.value()));
  }
  sql::Query query = *sql::select(
      {sql::star()}, sql::table(is_difference ? Strings{"_changes"} : request.name_of(*table)),
      conditions.empty() ? nullptr : sql::all_of(conditions));
  for (const Json& term : choice.value("sort", Json::array()))
    query.order.push_back(
        {name(term.at("id").get<std::string>()),
         term.value("desc", false) ? sql::Direction::Descending : sql::Direction::Ascending});
  if (is_difference || !query.order.empty() || !has_stable_order(request))
    order_by_all(query, *table);
  // The syntax tree cannot express CHANGES, so this part is written as text.
  const std::string changes =
      is_difference
          ? fmt::format(
                R"(WITH _changes AS (SELECT * EXCLUDE ("METADATA$ROW_ID") FROM {} CHANGES(INFORMATION => DEFAULT) AT(VERSION => {}) END(VERSION => {})) )",
                text_of_name(request.name_of(*table)), choice.at("from").get<int64_t>(),
                choice.at("to").get<int64_t>())
          : "";
  return request
      .rows_of(changes + sql::print(paged(query, choice.value("offset", int64_t{0}))).text(),
               kPageRows)
      .page();
}

Json profile(StudioRequest& request, ObjectId id) {
  const catalog::ObjectPtr table = request.table(id);
  const std::vector<catalog::Column> columns = table->shown_columns();
  sql::Exprs items{sql::call("count_star")};
  for (const auto& column : columns) {
    const bool is_ordered = !column.type.is_nested() && !column.type.is_json();
    const ExprPtr value = name(column.name);
    const auto of = [&](const char* function, bool applies) {
      return applies ? sql::call(function, {value}) : sql::null();
    };
    sql::Expr distinct = *sql::call("count", {value});
    distinct.distinct = true;
    append(items, {of("count", true), is_ordered ? sql::share(distinct) : sql::null(),
                   of("min", is_ordered), of("max", is_ordered),
                   column.type.is_number() ? sql::call("avg", {sql::cast(value, Type("DOUBLE"))})
                                           : sql::null()});
  }
  const Json values =
      request.rows_of(sql::select(items, sql::table(request.name_of(*table)))).page()["rows"].at(0);
  Json profiles = Json::array();
  for (size_t i = 0, at = 1; i < columns.size(); ++i) {
    Json& column = profiles.emplace_back(Json{{"name", columns[i].name}, {"rows", values[0]}});
    for (const char* measure : {"values", "distinct", "least", "greatest", "mean"})
      column[measure] = values[at++];
  }
  return profiles;
}

Json quarantine(StudioRequest& request, ObjectId id, const std::string& reason, int64_t offset) {
  Strings beside = request.name_of(*request.table(id));
  beside.back() += "_quarantine";
  const sql::TablePtr rows = sql::table(beside);
  // A malformed line's reason has its own details after the colon.
  sql::Query reasons = *sql::parse_query({R"(
    SELECT CASE WHEN starts_with(reason, 'Malformed line') THEN 'Malformed line' ELSE reason END AS reason, count(*) AS "rows" GROUP BY ALL ORDER BY 2 DESC, 1)"},
                                         sql::Dialect::DuckDB);
  reasons.from = sql::subquery(
      sql::select({sql::aliased(sql::call("unnest", {name(kErrors)}), "reason")}, rows));
  const ExprPtr has_reason = sql::call(
      "contains",
      {sql::call("array_to_string", {name(kErrors), sql::string("\n")}), sql::string(reason)});
  sql::Query rejected = *sql::select({sql::star()}, rows, reason.empty() ? nullptr : has_reason);
  const catalog::ObjectPtr table =
      request.catalog.find({beside}, catalog::Kind::Table, catalog::kDefaultSchema);
  if (table && !has_stable_order(request)) order_by_all(rejected, *table);
  return {{"reasons", request.rows_or_error(sql::share(reasons))},
          {"rows", request.rows_or_error(paged(rejected, offset), kPageRows)}};
}

// A value is compared as the text that the page has, which for a nested one is JSON.
Json trace(StudioRequest& request, ObjectId id, const Json& choice) {
  const catalog::ObjectPtr table = request.table(id);
  sql::Exprs conditions{sql::boolean(true)};
  const Json& row = choice.at("row");
  for (const auto& column : table->visible_columns()) {
    if (!row.contains(column.name)) continue;
    const ExprPtr shown =
        column.type.is_nested() ? sql::cast(name(column.name), Type("JSON")) : name(column.name);
    const Json& value = row.at(column.name);
    conditions.push_back(value.is_null()
                             ? sql::is_null(name(column.name))
                             : sql::equal(as_text(shown), sql::string(value.get<std::string>())));
  }
  std::string statement = fmt::format("TRACE {} WHERE {}", text_of_name(request.name_of(*table)),
                                      sql::to_sql(sql::all_of(conditions)));
  if (choice.contains("to")) statement += " TO " + text_of_name(choice.at("to").get<Strings>());
  Json found = request.rows_of(statement).page();
  found["remarks"] = request.remarks;
  return found;
}

}  // namespace ingot::server::studio
