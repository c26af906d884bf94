#include "query/access.h"

#include <utility>

#include "access/visibility.h"
#include "base/ranges.h"
#include "query/dependencies.h"
#include "sql/build.h"
#include "sql/rewrite.h"

namespace ingot::query {
namespace {

using access::denied;
using catalog::Kind;

// Adds the session's temporary objects to `part`. Each replaces any permanent object of its name,
// and has its session key moved to its definition.
void list_temporary_objects(const catalog::Catalog& catalog, catalog::SessionKey session,
                            catalog::Catalog& part) {
  for (const auto& [id, object] : catalog.objects()) {
    if (object->session != session || object->dropped) continue;
    if (const auto hidden = catalog.child(object->parent, object->name, object->kind))
      part.apply({hidden->id, catalog::Erased{}});
    catalog::Object listed = *object;
    listed.definition.session = std::exchange(listed.session, 0);
    part.apply({id, listed});
  }
}

class HistoryFilter final : public sql::Rewriter {
 public:
  explicit HistoryFilter(const access::Rights& rights) : rights_(rights) {}

  sql::TablePtr table(const sql::TablePtr& node) override {
    if (node->kind != sql::TableKind::Named || node->name[0] != catalog::kInternalSchema ||
        node->name.back() == "audit")
      return Rewriter::table(node);
    const std::string& history = node->name.back();
    const bool is_of_loads = history.starts_with("load");
    const sql::ExprPtr id = sql::name(history == "task_history" ? "task_id" : "table_id");
    const sql::ExprPtr is_shown = is_among(id, [&](const catalog::Object& object) {
      return is_of_loads ? rights_.has(object, "INSERT") && access::reads_whole(rights_, object)
                         : rights_.has(object, "MONITOR OPERATE");
    });
    // An error may quote any value that the definition reads.
    const sql::ExprPtr is_trusted = is_among(
        id, [&](const catalog::Object& object) { return rights_.acts_for(object.definition); });
    const std::map<std::string, Strings> quoting{{"refresh_history", {"reason", "error"}},
                                                 {"task_history", {"error", "return_value"}},
                                                 {"quality_history", {"message", "value"}}};
    const sql::Exprs blanked = mapped(
        quoting.contains(history) ? quoting.at(history) : Strings(),
        [&](const std::string& column) {
          return sql::aliased(sql::case_when({is_trusted, sql::name(column), sql::null()}), column);
        });
    return sql::subquery(behind_barrier(sql::select({sql::with_args(sql::star(), blanked)},
                                                    sql::table(node->name), is_shown)),
                         node->alias.empty() ? history : node->alias);
  }

 private:
  sql::ExprPtr is_among(const sql::ExprPtr& id,
                        const std::function<bool(const catalog::Object&)>& test) const {
    sql::Exprs ids{sql::integer(catalog::kAccount)};
    for (const auto& [key, object] : rights_.catalog().objects()) {
      if ((object->has_rows() || object->kind == Kind::Task) && test(*object))
        ids.push_back(sql::integer(key));
    }
    return sql::in_list(id, ids);
  }

  const access::Rights& rights_;
};

}  // namespace

void require_harmless_table(const sql::Expr& call, const access::Rights& rights, int64_t own_feed,
                            Offset offset) {
  if (sql::is_call(call, "_feed") && call.args.size() == 1 &&
      sql::integer_value(*call.args[0]) == own_feed)
    return;
  const bool makes_rows =
      sql::is_call(call,
                   "range generate_series unnest flatten json_each json_tree "
                   "explode split_to_table strtok_split_to_table generator repeat");
  const bool reads_warehouse = sql::is_call(
      call,
      "_versioned table_changes dynamic_table_refresh_boundary dynamic_table_refresh_history "
      "dynamic_table_graph_history load_history copy_history task_history task_dependents "
      "result_scan directory infer_schema validate query_history query_history_by_session "
      "query_history_by_user login_history login_history_by_user");
  if (!makes_rows && (!reads_warehouse || rights.only_queries()))
    throw denied("use " + (call.text.starts_with('_') ? "time travel" : call.text + "()"), offset);
}

void require_harmless_call(const sql::Expr& call, const access::Rights& rights) {
  const bool reaches_out = sql::is_call(call,
                                        "getenv json_serialize_plan write_log pg_get_viewdef "
                                        "get_block_size in_search_path _python _volatile_python");
  // stats() tells the least and the greatest of a column's stored values.
  const bool is_for_admins =
      sql::is_call(call,
                   "currval current_setting stats _mask_by_hash _mask_by_encryption _next_number "
                   "system$cancel_query pg_cancel_backend _cancel_activity _cancel_session");
  const bool is_not_for_readers = sql::is_call(call, "nextval setval system$stream_has_data");
  if (reaches_out || (is_for_admins && !rights.is_admin()) ||
      (is_not_for_readers && rights.only_queries()))
    throw denied(fmt::format("use {}()", call.text), call.offset);
}

void require_own_rows(const sql::Cte& cte) {
  const auto is_itself = [&](const Reference& reference) {
    return reference.like == Kind::Table && same_name(join(reference.name, "."), cte.name);
  };
  if (cte.recursive && cte.query->left &&
      std::ranges::any_of(references_in(cte.query->left), is_itself))
    throw invalid(fmt::format("the first part of the recursive query {} reads {} itself", cte.name,
                              cte.name));
}

catalog::Catalog visible_part(Transaction& transaction, const Environment& environment) {
  const catalog::Catalog& whole = transaction.catalog();
  const catalog::Catalog seen = access::visible_part({transaction, environment.actor}, whole);
  catalog::Catalog part = seen;
  if (environment.session_key != 0) list_temporary_objects(seen, environment.session_key, part);
  return part;
}

sql::QueryPtr with_visible_history(const sql::QueryPtr& query, const access::Rights& rights) {
  return rights.is_admin() ? query : HistoryFilter(rights).query(query);
}

// DuckDB moves no filter below a LIMIT.
sql::QueryPtr behind_barrier(const sql::QueryPtr& query) {
  sql::Query all = *sql::select({sql::star()}, sql::subquery(query, "_rows"));
  all.limit = sql::integer(int64_t{1} << 60);
  return sql::share(std::move(all));
}

}  // namespace ingot::query
