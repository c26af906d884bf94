#include "base/ranges.h"
#include "server/http/studio_api.h"
#include "sql/build.h"

namespace ingot::server::studio {

Json run(StudioRequest& request, const std::string& text) {
  Json results = run_script(request.session, request.remarks, text,
                            [](session::Rows& rows) { return KeptRows::read(rows, 1000).page(); });
  if (!request.session.in_transaction()) return results;
  if (results.back().contains("error")) {
    results.back()["remarks"].push_back(
        "The transaction has been rolled back, with all that it had done.");
  } else {
    results.push_back({{"error", "The transaction was still open, and has been rolled back."},
                       {"hint", "End the script with COMMIT."}});
  }
  return results;
}

Json query_history(StudioRequest& request, const std::string& search, int64_t offset) {
  const sql::ExprPtr matches = sql::call("contains", {sql::call("lower", {sql::name("query_text")}),
                                                      sql::call("lower", {sql::string(search)})});
  sql::Query query = *sql::select(
      mapped(
          split("start_time user_name execution_status total_elapsed_time query_text error_message",
                ' '),
          [](const std::string& column) { return sql::name(column); }),
      sql::table({"sys", "query_history"}), matches);
  query.order = {{sql::name("start_time"), sql::Direction::Descending}};
  return request.rows_of(paged(query, offset), kPageRows).page();
}

void cancel(StudioRequest& request, int64_t activity) {
  request.rows_of(sql::select({sql::call("system$cancel_query", {sql::integer(activity)})}));
}

}  // namespace ingot::server::studio
