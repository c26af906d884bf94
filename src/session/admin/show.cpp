#include "base/ranges.h"
#include "query/system_views.h"
#include "session/admin/listings.h"
#include "sql/build.h"
#include "sql/parse.h"

namespace ingot::session {
namespace {

using sql::name;
using sql::string;

/// The query behind each SHOW. Each has the columns `name`, `schema_name` and `database_name` where
/// they apply.
const std::map<std::string, std::string>& listings() {
  static const std::string tables =
      "SELECT name, schema_name, database_name, kind, rows, comment FROM sys.objects WHERE "
      "dropped_on IS NULL AND kind IN ('TABLE', 'DYNAMIC TABLE', 'VIEW') ORDER BY 3, 2, 1";
  static const std::string volumes =
      "SELECT name, schema_name, database_name, text AS options, comment FROM sys.objects WHERE "
      "dropped_on IS NULL AND kind = 'VOLUME' ORDER BY 3, 2, 1";
  static const std::map<std::string, std::string> all{
      {"objects", tables},
      {"tasks", "FROM sys.tasks ORDER BY database_name, schema_name, name"},
      {"ignored objects", "SELECT '' AS name, '' AS type, '' AS comment WHERE false"},
      {"ignored properties",
       "SELECT '' AS property, '' AS property_type, '' AS property_value WHERE false"},
      {"tables", tables},
      {"all tables", tables},
      {"volumes", volumes},
      {"stages", volumes},
      {"file formats",
       "SELECT name, schema_name, database_name, text AS options, comment FROM sys.objects WHERE "
       "dropped_on IS NULL AND kind = 'FILE FORMAT' ORDER BY 3, 2, 1"},
      {"connections", "SELECT name, type, settings, comment FROM sys.connections ORDER BY 1"},
      {"pipes",
       "SELECT name, schema_name, database_name, state, text AS definition, comment FROM sys.pipes "
       "ORDER BY 3, 2, 1"},
      {"tables history",
       "SELECT name, schema_name, database_name, kind, rows, created_on, dropped_on, "
       "retention_days FROM sys.objects WHERE rows IS NOT NULL ORDER BY 3, 2, 1, 6"},
      {"views",
       "SELECT name, schema_name, database_name, comment, text FROM sys.objects WHERE dropped_on "
       "IS NULL AND kind = 'VIEW' ORDER BY 3, 2, 1"},
      {"materialized views",
       "SELECT name, schema_name, database_name, rows, comment, text FROM sys.dynamic_tables WHERE "
       "is_materialized_view ORDER BY 3, 2, 1"},
      {"sequences",
       "SELECT name, schema_name, database_name, text AS options, comment FROM sys.objects WHERE "
       "dropped_on IS NULL AND kind = 'SEQUENCE' ORDER BY 3, 2, 1"},
      {"schemas",
       "SELECT name, database_name, comment FROM sys.objects WHERE dropped_on IS NULL AND kind = "
       "'SCHEMA' ORDER BY 2, 1"},
      {"databases",
       "SELECT name, comment FROM sys.objects WHERE dropped_on IS NULL AND kind = 'DATABASE' ORDER "
       "BY 1"},
      {"warehouses",
       "SELECT DISTINCT warehouse AS name FROM sys.dynamic_tables WHERE warehouse IS NOT NULL "
       "ORDER BY 1"},
      {"dynamic tables", R"(
          SELECT created_on, name, database_name, schema_name, cluster_by, rows, target_lag, scheduler, refresh_mode,
                 refresh_mode_reason, warehouse, comment, text, scheduling_state, last_suspended_on, is_clone,
                 data_timestamp, immutable_where, dialect
          FROM sys.dynamic_tables ORDER BY database_name, schema_name, name)"},
      {"dynamic table refresh history", R"(
          SELECT schema_name, name, start_time, start_time + duration AS end_time, duration,
                 CASE state WHEN 'SUCCEEDED' THEN 'SUCCEED' ELSE state END AS state,
                 CASE refresh_trigger WHEN 'SCHEDULED' THEN 'SYSTEM_SCHEDULED' ELSE refresh_trigger END AS refresh_trigger,
                 CASE refresh_action WHEN 'REINITIALIZE' THEN 'FULL' ELSE refresh_action END AS refresh_mode,
                 error AS error_message,
                 MAP {'rows_inserted': rows_inserted::VARCHAR, 'rows_deleted': rows_deleted::VARCHAR} AS stats,
                 refresh_id AS job_id
          FROM (SELECT *, to_microseconds((duration_ms * 1000)::BIGINT) AS duration FROM sys.refresh_history)
          ORDER BY refresh_id DESC)"}};
  return all;
}

sql::QueryPtr listing(Context& context, const sql::Show& show) {
  if (sql::QueryPtr rows = listing_of_catalog(context, show)) return rows;
  query::Environment environment = context.environment();
  environment.dialect = sql::Dialect::DuckDB;
  return query::prepare(context.transaction,
                        sql::parse_query({listings().at(show.what)}, environment.dialect),
                        environment)
      .query;
}

sql::Exprs within_container(Context& context, const sql::Show& show, Kind kind) {
  const catalog::Catalog& catalog = context.catalog();
  const ObjectId current = context.state.schema;
  if (kind == Kind::Schema && show.what == "schemas") kind = Kind::Database;
  const ObjectId id = show.container         ? catalog.get(*show.container, kind, current)->id
                      : kind == Kind::Schema ? current
                                             : catalog.get(current).parent;
  if (kind == Kind::Database)
    return {sql::equal(name("database_name"), string(catalog.get(id).name))};
  return {sql::equal(name("schema_name"), string(catalog.get(id).name)),
          sql::equal(name("database_name"), string(catalog.schema_of(id).name))};
}

}  // namespace

Rows filtered_listing(Context& context, const sql::QueryPtr& all, const sql::ListingFilter& filter,
                      sql::Exprs conditions, const char* title) {
  if (filter.like) conditions.push_back(sql::infix(name(title), "ILIKE", string(*filter.like)));
  if (filter.starts_with)
    conditions.push_back(sql::call("starts_with", {name("name"), string(*filter.starts_with)}));
  if (filter.after) conditions.push_back(sql::infix(name("name"), ">", string(*filter.after)));
  if (!filter.where.empty()) conditions.push_back(sql::parse_expr(filter.where, context.dialect));
  sql::TableRef rows = *sql::subquery(all);
  rows.translated = true;
  sql::Query query = *sql::select({sql::star()}, sql::share(rows), sql::all_of(conditions));
  if (filter.limit) query.limit = sql::integer(*filter.limit);
  return context.rows_of(context.prepare(sql::share(query)).query);
}

Rows run(Context& context, const sql::Show& show) {
  context.hide_unseen_objects();
  const bool is_in_container = show.what != "create" && (show.container_kind == Kind::Schema ||
                                                         show.container_kind == Kind::Database);
  sql::Exprs conditions =
      is_in_container ? within_container(context, show, show.container_kind.value_or(Kind::Schema))
                      : sql::Exprs();
  const char* title = show.what == "columns"      ? "column_name"
                      : show.what == "parameters" ? "key"
                                                  : "name";
  return filtered_listing(context, listing(context, show), show.filter, conditions, title);
}

}  // namespace ingot::session
