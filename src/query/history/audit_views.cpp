#include "query/history/audit_views.h"

#include "access/audit_log.h"
#include "access/audit_table.h"
#include "base/ranges.h"
#include "query/access.h"
#include "query/named_arguments.h"
#include "query/system_views.h"
#include "sql/parse.h"

namespace ingot::query {
namespace {

struct AuditHistory {
  const char* name;
  /// The members of an entry, as RowsBuilder takes them.
  const char* members;
  const char* query;
};

constexpr AuditHistory kQueryHistory{
    access::AuditLog::kQueries,
    "session:BIGINT number:BIGINT id user:BIGINT user_name role database schema text start:BIGINT "
    "end:BIGINT code error",
    R"(SELECT id AS query_id, text AS query_text, "database" AS database_name, "schema" AS schema_name,
              upper(nullif(regexp_extract(nullif(text, '(erased)'), '^[\s(]*(\w+)', 1), '')) AS query_type, session AS session_id,
              user_name COLLATE NOCASE AS user_name, role COLLATE NOCASE AS role_name,
              CASE WHEN code = '' THEN 'SUCCESS' ELSE 'FAILED_WITH_ERROR' END AS execution_status,
              nullif(code, '') AS error_code, nullif(error, '') AS error_message,
              make_timestamp(start) AS start_time, make_timestamp("end") AS end_time, ("end" - start) / 1000 AS total_elapsed_time
       FROM _entries QUALIFY row_number() OVER (PARTITION BY session, number, start ORDER BY "end" DESC, code DESC) = 1)"};

constexpr AuditHistory kLoginHistory{
    access::AuditLog::kLogins, "time:BIGINT user:BIGINT user_name address client factor error",
    R"(SELECT make_timestamp(time) AS event_timestamp, 'LOGIN' AS event_type, user_name COLLATE NOCASE AS user_name, address AS client_ip,
              client AS reported_client_type, factor AS first_authentication_factor,
              CASE WHEN error = '' THEN 'YES' ELSE 'NO' END AS is_success, nullif(error, '') AS error_message
       FROM _entries)"};

// A line that a crash has cut short is read as NULLs, and filtered out.
sql::QueryPtr entries_in(const Strings& files, const AuditHistory& history) {
  const RowsBuilder none(history.members);
  if (files.empty()) return none.query();
  const sql::Exprs types = mapped(none.fields(), [](const Field& field) {
    return sql::aliased(sql::string(field.type.name()), field.name);
  });
  const sql::ExprPtr reading =
      sql::call("read_ndjson", {sql::call("list_value", mapped(files, sql::literal_path)),
                                sql::aliased(sql::call("struct_pack", types), "columns"),
                                sql::aliased(sql::boolean(true), "ignore_errors"),
                                sql::aliased(sql::boolean(false), "hive_partitioning")});
  return sql::select(
      {sql::star()},
      sql::share(sql::TableRef{.kind = sql::TableKind::Function, .function = reading}),
      sql::is_not_null(sql::name("error")));
}

sql::QueryPtr rows_of(Transaction& transaction, const AuditHistory& history,
                      const access::Rights& rights) {
  sql::QueryPtr entries =
      entries_in(access::AuditLog::of(transaction.warehouse()).files_of(history.name), history);
  entries =
      sql::union_all({entries, access::stored_entries(transaction.warehouse(), history.name,
                                                      RowsBuilder(history.members).fields())});
  if (!rights.has_on_account("MONITOR")) {
    const ObjectId user = rights.actor().user == 0 ? catalog::kAccount : rights.actor().user;
    entries =
        behind_barrier(sql::select({sql::star()}, sql::subquery(entries, "_all"),
                                   sql::equal(sql::name("_all", "user"), sql::integer(user))));
  }
  sql::Query query = *sql::parse_query({history.query}, sql::Dialect::DuckDB);
  query.ctes.push_back({.name = "_entries", .query = entries});
  return sql::share(std::move(query));
}

}  // namespace

sql::QueryPtr audit_view(Transaction& transaction, const std::string& name,
                         const access::Rights& rights) {
  return name == "sys.query_history"   ? rows_of(transaction, kQueryHistory, rights)
         : name == "sys.login_history" ? rows_of(transaction, kLoginHistory, rights)
                                       : nullptr;
}

sql::QueryPtr audit_function(Transaction& transaction, const sql::Expr& call,
                             const Environment& environment) {
  const bool of_queries =
      sql::is_call(call, "query_history query_history_by_session query_history_by_user");
  if (!of_queries && !sql::is_call(call, "login_history login_history_by_user")) return nullptr;
  const access::Rights rights(transaction, environment.actor);
  const std::string range = of_queries ? "END_TIME_RANGE" : "TIME_RANGE";
  const std::string name = lower(call.text);
  const std::string key = name.ends_with("_user")      ? "USER_NAME "
                          : name.ends_with("_session") ? "SESSION_ID "
                                                       : "";
  const std::string known = key + range + "_START " + range + "_END RESULT_LIMIT";
  const NamedArguments arguments(transaction, call, environment, known);
  const sql::ExprPtr time = sql::name(of_queries ? "end_time" : "event_timestamp");
  sql::Exprs conditions;
  for (const auto& [bound, comparison] : {std::pair("_START", ">="), std::pair("_END", "<=")}) {
    if (const auto given = arguments.time((range + bound).c_str()))
      conditions.push_back(sql::infix(time, comparison, sql::timestamp(*given)));
  }
  if (name.ends_with("_user"))
    conditions.push_back(
        sql::equal(sql::name("user_name"),
                   sql::string(replace_all(arguments.text("USER_NAME").value_or(rights.user_name()),
                                           "\"", ""))));
  if (name.ends_with("_session")) {
    const duck::Cell session = arguments.text("SESSION_ID", "BIGINT");
    conditions.push_back(
        sql::equal(sql::name("session_id"),
                   sql::integer(session ? duck::as_integer(session) : environment.session)));
    // Each process counts its sessions from the start.
    if (!session)
      conditions.push_back(
          sql::infix(sql::name("start_time"),
                     ">=", sql::timestamp(access::AuditLog::of(transaction.warehouse()).opened)));
  }
  sql::Query query = *sql::select(
      {sql::star()},
      sql::subquery(rows_of(transaction, of_queries ? kQueryHistory : kLoginHistory, rights)),
      sql::all_of(conditions));
  query.order = {{time, sql::Direction::Descending}};
  query.limit =
      sql::integer(duck::as_integer(arguments.text("RESULT_LIMIT", "BIGINT").value_or("100")));
  return sql::share(std::move(query));
}

}  // namespace ingot::query
