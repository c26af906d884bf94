#include "base/ranges.h"
#include "checks/checks.h"
#include "query/access.h"
#include "refresh/inspect/explain.h"
#include "server/http/studio_api.h"
#include "sql/build.h"
#include "sql/parse.h"

namespace ingot::server::studio {
namespace {

using catalog::Kind;
using catalog::Object;

constexpr int64_t kRefreshesSent = 300;
constexpr int64_t kFindingsSent = 3000;

// Each row of the query is one JSON object.
Json latest_entries(StudioRequest& request, const std::string& text,
                    const std::vector<ObjectId>& tables, int64_t count) {
  sql::Query query = *sql::parse_query({text}, sql::Dialect::DuckDB);
  query.where = sql::all_of({query.where ? query.where : sql::boolean(true),
                             sql::in_list(sql::name("table_id"), mapped(tables, sql::integer))});
  query.limit = sql::integer(count);
  storage::Transaction transaction(request.session.connection());
  return mapped(
      transaction.run(query::with_visible_history(sql::share(query), request.rights)).all_rows(),
      [](const duck::Row& row) { return Json::parse(row[0].value_or("")); });
}

// A contract's history has the failures of its hidden steps too, as they hold the cause.
Json refreshes_of(StudioRequest& request, const Object& table) {
  std::vector<ObjectId> tables{table.id};
  for (const auto& step : same_name(table.dynamic().contract, table.name)
                              ? request.rights.catalog().live(Kind::DynamicTable)
                              : std::vector<catalog::ObjectPtr>()) {
    if (step->is_internal_to_contract() &&
        request.rights.catalog().reported_as(step->id) == table.id)
      tables.push_back(step->id);
  }
  return latest_entries(request,
                        fmt::format(R"(
    SELECT json_object('end', epoch(start_time) + duration_ms / 1000, 'dataTime', epoch(data_timestamp), 'state', state, 'action', refresh_action,
                       'milliseconds', duration_ms, 'inserted', rows_inserted, 'deleted', rows_deleted, 'executor', executor,
                       'note', coalesce(error, reason, ''))::VARCHAR
    FROM _ingot.refresh_history WHERE table_id = {} OR state = 'FAILED'
    QUALIFY state <> 'UPSTREAM_FAILED' OR NOT bool_or(state = 'FAILED') OVER (PARTITION BY data_timestamp)
    ORDER BY refresh_id DESC)",
                                    table.id),
                        tables, kRefreshesSent);
}

void add_plan(StudioRequest& request, const Object& table, Json& page) try {
  storage::Transaction transaction(request.session.connection());
  page["warnings"] = mapped(
      checks::check_definition(transaction, request.instance.refresher, table.id),
      [](const checks::Finding& finding) { return finding.message + ". " + finding.remedy; });
  page["stages"] = refresh::explain(transaction, table);
} catch (const Error& error) {
  page["warnings"].push_back(error.message());
}

}  // namespace

Json details(StudioRequest& request, ObjectId id) {
  const catalog::ObjectPtr table = request.table(id);
  const auto columns = mapped(table->shown_columns(), [](const catalog::Column& column) {
    return Json{{"name", column.name}, {"type", column.type.name()}, {"comment", column.comment}};
  });
  Json page{{"definition", current_definition(request, *table)},
            {"comment", table->comment},
            {"warnings", Json::array()},
            {"stages", Json::array()},
            {"versions", versions_of_definition(request, *table)},
            {"columns", columns},
            {"refreshes", refreshes_of(request, *table)}};
  if (table->kind == Kind::DynamicTable && request.rights.has(*table, "MONITOR OPERATE") &&
      request.rights.acts_for(table->definition))
    add_plan(request, *table, page);
  return page;
}

Json table(StudioRequest& request, ObjectId id) {
  sql::Query sample = *sql::select({sql::star()}, sql::table(request.name_of(*request.table(id))));
  sample.limit = sql::integer(kPageRows);
  Json page = details(request, id);
  page["sample"] = request.rows_or_error(sql::share(sample));
  return page;
}

Json act(StudioRequest& request, ObjectId id, const std::string& action) {
  const sql::Name table{request.name_of(*request.table(id))};
  if (!is_one_of(action, "refresh suspend resume")) throw invalid("there is no such action");
  const sql::alter::Action change =
      action == "suspend" ? sql::alter::Action(sql::alter::Suspend{}) : sql::alter::Resume{};
  request.session.execute(
      {"", action == "refresh"
               ? sql::Statement{sql::Refresh{.tables = {table}}}
               : sql::Statement{sql::Alter{Kind::DynamicTable, table, false, {change}}}});
  return {{"remarks", request.remarks}};
}

Json column_lineage(StudioRequest& request, ObjectId id) {
  const Strings name = request.name_of(*request.table(id));
  const auto is_it = [&](const Strings& columns) {
    sql::Exprs parts;
    for (size_t i = 0; i < columns.size(); ++i)
      parts.push_back(sql::equal(sql::name(columns[i]), sql::string(name[i])));
    return sql::all_of(parts);
  };
  Json edges = request.rows_or_error(
      sql::select({sql::star()}, sql::table({"sys", "column_lineage"}),
                  sql::any_of({is_it({"database_name", "schema_name", "name"}),
                               is_it({"source_database", "source_schema", "source_name"})})),
      10'000);
  edges["path"] = name;
  return edges;
}

Json quality(StudioRequest& request, ObjectId id) {
  const catalog::ObjectPtr table = request.table(id);
  std::vector<ObjectId> tables{id};
  if (const auto kept = request.rights.catalog().child(table->parent, "_" + table->name + "_kept"))
    tables.push_back(kept->id);
  return latest_entries(request, R"(
    SELECT json_object('refresh', refresh_id, 'time', epoch(checked_at), 'rule', rule, 'kind', kind, 'severity', severity, 'passed', passed,
                       'failed', failed_rows, 'read', rows_read, 'good', rows_good, 'quarantined', rows_quarantined, 'message', message)::VARCHAR
    FROM _ingot.quality_history ORDER BY refresh_id DESC, rule)",
                        tables, kFindingsSent);
}

Json versions(StudioRequest& request, ObjectId id) {
  const sql::Describe history{{request.name_of(*request.table(id))}, true};
  std::optional<session::Rows> rows = request.session.execute({"", {history}});
  return rows ? KeptRows::read(*rows, 1000).page() : Json();
}

}  // namespace ingot::server::studio
