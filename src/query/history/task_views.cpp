#include "query/history/task_views.h"

#include "base/ranges.h"
#include "catalog/tasks.h"
#include "query/access.h"
#include "query/history/history.h"
#include "query/named_arguments.h"
#include "query/system_views.h"
#include "sql/build.h"
#include "sql/parse.h"

namespace ingot::query {
namespace {

using catalog::Catalog;

sql::ExprPtr full_name(const Catalog& catalog, ObjectId id) {
  return sql::string(
      join({catalog.database_of(id).name, catalog.schema_of(id).name, catalog.get(id).name}, "."));
}

sql::QueryPtr rows_of_tasks(const Catalog& catalog, const std::vector<catalog::ObjectPtr>& tasks) {
  RowsBuilder rows(
      "created_on:TIMESTAMP name id:BIGINT database_name schema_name comment warehouse schedule "
      "predecessors:JSON state definition condition finalizes config last_suspended_reason "
      "next_run:TIMESTAMP");
  for (const auto& task : tasks) {
    const catalog::TaskDetails& details = task->task();
    const sql::Exprs path = path_of(catalog, *task);
    const sql::Exprs earlier = mapped(catalog::predecessors_of(catalog, *task),
                                      [&](ObjectId id) { return full_name(catalog, id); });
    rows.add(
        {sql::timestamp(task->created), path[2], sql::integer(task->id), path[0], path[1],
         text_or_null(task->comment), text_or_null(details.warehouse),
         text_or_null(details.schedule), sql::call("json_array", earlier),
         sql::string(details.is_started() ? "started" : "suspended"),
         sql::string(task->definition.text), text_or_null(details.condition),
         catalog.is_live(details.finalizes) ? full_name(catalog, details.finalizes) : sql::null(),
         text_or_null(details.config),
         text_or_null(details.suspension == catalog::Suspension::AfterErrors
                          ? "SUSPENDED_DUE_TO_ERRORS"
                          : ""),
         time_or_null(catalog::next_scheduled_run(catalog, *task))});
  }
  return rows.query();
}

// As in Snowflake, the next run of each schedule is listed too.
constexpr const char* kTaskHistory = R"(
  SELECT CASE WHEN state IN ('SUCCEEDED', 'FAILED', 'CANCELLED') THEN concat_ws('-', run_id, task_id, attempt_number) END AS query_id,
         name COLLATE NOCASE AS name, database_name COLLATE NOCASE AS database_name,
         schema_name COLLATE NOCASE AS schema_name, query_text, condition_text, state, error_code, error AS error_message,
         scheduled_time, start_time AS query_start_time,
         next_run AS next_scheduled_time, end_time AS completed_time, root_task_id::VARCHAR AS root_task_id,
         1 AS graph_version, run_id, return_value, scheduled_from, attempt_number, config,
         run_id::VARCHAR AS graph_run_group_id
  FROM (FROM _ingot.task_history UNION ALL BY NAME
        SELECT id AS task_id, id AS root_task_id, name, database_name, schema_name, definition AS query_text,
               condition AS condition_text, 'SCHEDULED' AS state, next_run AS scheduled_time,
               'SCHEDULE' AS scheduled_from, 1 AS attempt_number
        FROM _tasks WHERE next_run IS NOT NULL)
  LEFT JOIN (SELECT id AS task_id, next_run, config FROM _tasks) USING (task_id))";

sql::QueryPtr task_history(const Catalog& catalog, const NamedArguments& arguments) {
  sql::Exprs conditions;
  for (const auto& [argument, comparison] : {std::pair("SCHEDULED_TIME_RANGE_START", ">="),
                                             std::pair("SCHEDULED_TIME_RANGE_END", "<=")}) {
    if (const auto time = arguments.time(argument))
      conditions.push_back(
          sql::infix(sql::name("scheduled_time"), comparison, sql::timestamp(*time)));
  }
  for (const auto& [argument, column] : {std::pair("TASK_NAME", "name"),
                                         {"DATABASE_NAME", "database_name"},
                                         {"SCHEMA_NAME", "schema_name"},
                                         {"ROOT_TASK_ID", "root_task_id"}}) {
    if (const auto wanted = arguments.text(argument))
      conditions.push_back(
          sql::equal(sql::call("lower", {sql::name(column)}),
                     sql::string(lower(replace_all(split(*wanted, '.').back(), "\"", "")))));
  }
  if (arguments.text("ERROR_ONLY", "BOOLEAN") == "true")
    conditions.push_back(
        sql::in_list(sql::name("state"), {sql::string("FAILED"), sql::string("CANCELLED")}));
  static const sql::QueryPtr all = sql::parse_query({kTaskHistory}, sql::Dialect::DuckDB);
  sql::Query query = *sql::select({sql::star()}, sql::subquery(all), sql::all_of(conditions));
  query.ctes.push_back({.name = "_tasks", .query = task_rows(catalog, 0)});
  query.order = {{sql::name("scheduled_time"), sql::Direction::Descending},
                 {sql::name("completed_time"), sql::Direction::Descending}};
  query.limit =
      sql::integer(duck::as_integer(arguments.text("RESULT_LIMIT", "BIGINT").value_or("100")));
  return sql::share(std::move(query));
}

sql::QueryPtr task_dependents(const Catalog& catalog, const NamedArguments& arguments,
                              const catalog::SearchPath& path) {
  const catalog::ObjectPtr task =
      catalog.get(name_in_string(*sql::string(arguments.required_text("TASK_NAME"))),
                  catalog::Kind::Task, path);
  const bool is_recursive = arguments.text("RECURSIVE", "BOOLEAN") != "false";
  std::vector<ObjectId> reached{task->id};
  return rows_of_tasks(
      catalog, filtered(catalog::task_graph(catalog, *catalog::root_of(catalog, *task)),
                        [&](const catalog::ObjectPtr& other) {
                          const bool follows =
                              other->task().finalizes == task->id ||
                              std::ranges::any_of(other->task().predecessors, [&](ObjectId id) {
                                return contains(reached, id);
                              });
                          if (follows && is_recursive) reached.push_back(other->id);
                          return follows || other == task;
                        }));
}

}  // namespace

sql::QueryPtr task_rows(const Catalog& catalog, ObjectId /*database*/) {
  return rows_of_tasks(catalog, catalog.live(catalog::Kind::Task));
}

sql::QueryPtr task_history_rows(const Catalog& /*catalog*/, ObjectId /*database*/) {
  static const sql::QueryPtr query = sql::parse_query(
      {"SELECT * EXCLUDE (task_id, root_task_id, condition_text) FROM _ingot.task_history"},
      sql::Dialect::DuckDB);
  return query;
}

sql::QueryPtr task_function(Transaction& transaction, const sql::Expr& call,
                            const Environment& environment) {
  if (sql::is_call(call, "task_dependents"))
    return task_dependents(visible_part(transaction, environment),
                           {transaction, call, environment, "TASK_NAME RECURSIVE"},
                           environment.path());
  if (!sql::is_call(call, "task_history")) return nullptr;
  return task_history(visible_part(transaction, environment),
                      {transaction, call, environment,
                       "SCHEDULED_TIME_RANGE_START SCHEDULED_TIME_RANGE_END RESULT_LIMIT TASK_NAME "
                       "ERROR_ONLY ROOT_TASK_ID DATABASE_NAME SCHEMA_NAME"});
}

}  // namespace ingot::query
