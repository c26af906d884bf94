#include "query/activity.h"

#include <cmath>

#include "access/secrets.h"
#include "base/limits.h"
#include "query/system_views.h"
#include "sql/build.h"

namespace ingot::query {

sql::QueryPtr activity_rows(Transaction& transaction, const access::Rights& rights) {
  constexpr const char* kKinds[] = {"STATEMENT", "REFRESH", "LOAD", "TASK"};
  const catalog::Catalog& catalog = transaction.catalog();
  const Time now = transaction.warehouse().now();
  RowsBuilder rows(
      "id:BIGINT kind schema_name name state start_time:TIMESTAMP elapsed_ms:BIGINT "
      "progress:DOUBLE detail pid:INTEGER query_text");
  for (const auto& [id, work, milliseconds, status, is_cancelled] :
       transaction.warehouse().activities().running()) {
    const catalog::ObjectPtr object = catalog.find(work.object);
    if (!rights.is_admin() &&
        (object ? !rights.has(*object, "MONITOR OPERATE") : work.user != rights.actor().user))
      continue;
    rows.add({sql::integer(id), sql::string(kKinds[static_cast<int>(work.kind)]),
              object ? sql::string(catalog.schema_of(object->id).name) : sql::null(),
              object ? sql::string(object->name) : sql::null(),
              sql::string(is_cancelled ? "CANCELLING" : "RUNNING"),
              sql::timestamp(now - Duration(std::llround(milliseconds * 1000))),
              sql::integer(std::llround(milliseconds)),
              status.fraction_done ? sql::string(fmt::format("{:.3f}", *status.fraction_done))
                                   : sql::null(),
              text_or_null(status.label),
              work.session == 0 ? sql::null() : sql::integer(work.session),
              text_or_null(access::without_secrets(
                  std::string(trim(work.text).substr(0, limits::kLoggedBytes)),
                  sql::Dialect::Snowflake))});
  }
  return rows.query();
}

sql::ExprPtr cancellation(const sql::Expr& call, const Environment& environment) {
  if (environment.session == 0)
    throw invalid(fmt::format("a definition cannot call {}", upper(call.text)), {}, call.offset);
  if (call.args.size() != 1)
    throw invalid(fmt::format("{} takes one argument", upper(call.text)),
                  "sys.activity has the ids.", call.offset);
  const sql::ExprPtr id = sql::cast(call.args[0], Type("BIGINT"));
  if (sql::is_call(call, "pg_cancel_backend")) return sql::call(engine::kCancelSession, {id});
  return sql::case_when({sql::call(engine::kCancelActivity, {id}), sql::string("cancelled"),
                         sql::string("not running")});
}

}  // namespace ingot::query
