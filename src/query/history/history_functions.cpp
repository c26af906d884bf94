#include "base/ranges.h"
#include "query/access.h"
#include "query/dependencies.h"
#include "query/history/history.h"
#include "query/named_arguments.h"
#include "query/system_views.h"
#include "sql/build.h"
#include "sql/parse.h"

namespace ingot::query {
namespace {

using catalog::Kind;
using sql::ExprPtr;
using sql::name;
using sql::string;

constexpr const char* kRefreshHistory = R"(
  SELECT name, schema_name, database_name, state,
         CASE state WHEN 'SUCCEEDED' THEN 'SUCCESS' ELSE state END AS state_code,
         error AS state_message, refresh_id::VARCHAR AS query_id, data_timestamp,
         start_time AS refresh_start_time,
         start_time + to_microseconds((duration_ms * 1000)::BIGINT) AS refresh_end_time,
         lag(data_timestamp) OVER (PARTITION BY table_id ORDER BY refresh_id) + to_seconds(target_lag_sec) AS completion_target,
         concat_ws('.', database_name, schema_name, name) AS qualified_name,
         json_object('numInsertedRows', rows_inserted, 'numDeletedRows', rows_deleted, 'executionTimeMs', duration_ms) AS statistics,
         refresh_action, CASE refresh_action WHEN 'REINITIALIZE' THEN reason END AS reinit_reason,
         refresh_trigger, target_lag_sec
  FROM _entries LEFT JOIN _lags USING (table_id))";

ExprPtr lag_seconds(const catalog::Object& table) {
  const Duration period = table.dynamic().schedule.period;
  return period == Duration::zero() ? sql::null() : sql::integer(period / std::chrono::seconds(1));
}

// Matches a table's name in any of its forms: alone, with its schema, or with its database too.
ExprPtr any_name(const char* function, const std::string& wanted) {
  const ExprPtr in_schema =
      sql::call("concat_ws", {string("."), name("schema_name"), name("name")});
  return sql::any_of(
      mapped(sql::Exprs{name("name"), in_schema, name("qualified_name")}, [&](const ExprPtr& form) {
        const sql::Exprs sides{sql::call("lower", {form}),
                               string(lower(replace_all(wanted, "\"", "")))};
        return function ? sql::call(function, sides) : sql::equal(sides[0], sides[1]);
      }));
}

sql::QueryPtr refresh_history(Transaction& transaction, const NamedArguments& arguments) {
  RowsBuilder lags("table_id:BIGINT target_lag_sec:BIGINT");
  for (const auto& table : transaction.catalog().live(Kind::DynamicTable))
    lags.add({sql::integer(table->id), lag_seconds(*table)});
  const Time start =
      arguments.time("DATA_TIMESTAMP_START").value_or(transaction.time() - std::chrono::days(1));
  sql::Exprs conditions{sql::infix(name("data_timestamp"), ">=", sql::timestamp(start))};
  if (const auto end = arguments.time("DATA_TIMESTAMP_END"))
    conditions.push_back(sql::infix(name("data_timestamp"), "<=", sql::timestamp(*end)));
  if (const auto wanted = arguments.text("NAME")) conditions.push_back(any_name(nullptr, *wanted));
  if (const auto prefix = arguments.text("NAME_PREFIX"))
    conditions.push_back(any_name("starts_with", *prefix));
  if (arguments.text("ERROR_ONLY", "BOOLEAN") == "true") {
    conditions.push_back(sql::share(sql::Expr{
        sql::ExprKind::In,
        {},
        {name("state"), string("FAILED"), string("CANCELLED"), string("UPSTREAM_FAILED")}}));
  }
  sql::Query query = *sql::select(
      {sql::star()}, sql::subquery(sql::parse_query({kRefreshHistory}, sql::Dialect::DuckDB)),
      sql::all_of(conditions));
  query.ctes.push_back({.name = "_entries", .query = refresh_entries(transaction.catalog())});
  query.ctes.push_back({.name = "_lags", .query = lags.query()});
  query.order = {{name("refresh_start_time"), sql::Direction::Descending}};
  query.limit =
      sql::integer(duck::as_integer(arguments.text("RESULT_LIMIT", "BIGINT").value_or("100")));
  return sql::share(std::move(query));
}

// Singdata's load_history('t'), and Snowflake's COPY_HISTORY(TABLE_NAME => 't', ...).
sql::QueryPtr load_history(Transaction& transaction, const sql::Expr& call,
                           const Environment& environment) {
  const NamedArguments arguments(transaction, call, environment, "TABLE_NAME START_TIME END_TIME");
  const catalog::ObjectPtr table =
      access::Rights(transaction, environment.actor)
          .get(transaction.catalog(),
               name_in_string(*string(arguments.text("TABLE_NAME").value_or(""))), Kind::Table,
               environment.path());
  sql::Query query = *sql::parse_query({R"(
    SELECT file AS file_name, file AS file_path, load_time AS last_load_time, load_time AS last_copy_time, state AS status,
           rows_loaded AS row_count, rows_rejected AS error_count, error AS first_error_message, file_size, pipe_name
    FROM _ingot.loads WHERE state NOT IN ('TOUCHED', 'PURGED', 'GONE', 'TRUNCATED', 'OVERWRITTEN', 'RENAMED'))"},
                                       sql::Dialect::DuckDB);
  query.where = sql::all_of(
      {query.where, sql::equal(name("table_id"), sql::integer(table->id)),
       sql::infix(name("load_time"),
                  ">=", sql::timestamp(arguments.time("START_TIME").value_or(Time()))),
       sql::infix(name("load_time"),
                  "<=", sql::timestamp(arguments.time("END_TIME").value_or(transaction.time())))});
  return sql::share(std::move(query));
}

ExprPtr inputs_of(const catalog::Catalog& catalog, const catalog::Object& table) {
  const Dependencies found = dependencies_of(catalog, table);
  sql::Exprs inputs;
  for (const auto* sources : {&found.tables, &found.bounded}) {
    for (const ObjectId source : *sources) {
      inputs.push_back(
          sql::call("json_object",
                    {string("name"), string(catalog.display_name(source)), string("kind"),
                     string(replace_all(upper(to_string(catalog.get(source).kind)), " ", "_")),
                     string("insideRefreshBoundary"), sql::boolean(sources == &found.bounded)}));
    }
  }
  return sql::call("json_array", inputs);
}

ExprPtr scheduling_state(const catalog::Catalog& catalog, ObjectId table) {
  const std::string reason = suspension_of(catalog, table);
  if (reason.empty()) return sql::call("json_object", {string("state"), string("ACTIVE")});
  return sql::call("json_object",
                   {string("state"), string("SUSPENDED"), string("reason_code"), string(reason),
                    string("suspended_on"), time_or_null(catalog.progress(table).suspended_on)});
}

std::string what_changed(const catalog::Object* before, const catalog::Object& after) {
  if (!before || before->definition.text != after.definition.text) return "CREATE_DYNAMIC_TABLE";
  if (target_lag_of(*before) != target_lag_of(after)) return "ALTER_TARGET_LAG";
  return before->dynamic().warehouse != after.dynamic().warehouse ? "ALTER_WAREHOUSE" : "NONE";
}

sql::QueryPtr graph_history(Transaction& transaction, const catalog::Catalog& catalog,
                            const NamedArguments& arguments) {
  const Time as_of = arguments.time("AS_OF").value_or(transaction.time());
  const Time start = arguments.time("HISTORY_START").value_or(as_of);
  const Time end = arguments.time("HISTORY_END").value_or(as_of);
  RowsBuilder rows(
      "name schema_name database_name qualified_name inputs:JSON target_lag_type "
      "target_lag_sec:BIGINT query_text valid_from:TIMESTAMP "
      "valid_to:TIMESTAMP scheduling_state:JSON alter_trigger:JSON");
  for (const auto& [id, object] : catalog.objects()) {
    if (object->kind != Kind::DynamicTable || object->is_hidden() ||
        !catalog.is_live(object->parent))
      continue;
    const auto revisions = transaction.journal().revisions(id);
    for (size_t i = 0; i < revisions.size(); ++i) {
      const auto& [from, table] = revisions[i];
      const std::optional<Time> to =
          i + 1 < revisions.size() ? std::optional(revisions[i + 1].first) : std::nullopt;
      if (table.dropped || from > end || (to && *to <= start)) continue;
      const Strings path{catalog.database_of(id).name, catalog.schema_of(id).name, table.name};
      rows.add({string(path[2]), string(path[1]), string(path[0]), string(join(path, ".")),
                inputs_of(catalog, table),
                string(target_lag_of(table) == "DOWNSTREAM" ? "DOWNSTREAM" : "USER_DEFINED"),
                lag_seconds(table), string(table.definition.text), sql::timestamp(from),
                time_or_null(to), to ? sql::null() : scheduling_state(catalog, id),
                sql::call("json_array", {string(what_changed(
                                            i > 0 ? &revisions[i - 1].second : nullptr, table))})});
    }
  }
  return rows.query();
}

}  // namespace

sql::QueryPtr history_function(Transaction& transaction, const sql::Expr& call,
                               const Environment& environment) {
  if (sql::is_call(call, "load_history copy_history"))
    return load_history(transaction, call, environment);
  if (sql::is_call(call, "dynamic_table_refresh_history")) {
    return refresh_history(
        transaction,
        {transaction, call, environment,
         "DATA_TIMESTAMP_START DATA_TIMESTAMP_END RESULT_LIMIT NAME NAME_PREFIX ERROR_ONLY"});
  }
  if (!sql::is_call(call, "dynamic_table_graph_history")) return nullptr;
  return graph_history(transaction, visible_part(transaction, environment),
                       {transaction, call, environment, "AS_OF HISTORY_START HISTORY_END"});
}

}  // namespace ingot::query
