#include "base/ranges.h"
#include "query/system_views.h"
#include "session/statements.h"
#include "sql/build.h"
#include "sql/parse.h"

namespace ingot::session {
namespace {

using query::text_or_null;
using sql::name;
using sql::string;

/// The query behind each SHOW. Each has the columns `name`, `schema_name` and `database_name` where
/// they apply.
const std::map<std::string, std::string>& listings() {
  static const std::string tables =
      "SELECT name, schema_name, database_name, kind, rows, comment FROM sys.objects WHERE "
      "dropped_on IS NULL AND kind IN ('TABLE', 'DYNAMIC TABLE', 'VIEW') ORDER BY 3, 2, 1";
  static const std::string functions =
      "SELECT name, schema_name, database_name, comment, text FROM sys.objects WHERE dropped_on IS "
      "NULL AND kind = 'FUNCTION' ORDER BY 3, 2, 1";
  static const std::string volumes =
      "SELECT name, schema_name, database_name, text AS options, comment FROM sys.objects WHERE "
      "dropped_on IS NULL AND kind = 'VOLUME' ORDER BY 3, 2, 1";
  static const std::map<std::string, std::string> all{
      {"tables", tables},
      {"all tables", tables},
      {"functions", functions},
      {"user functions", functions},
      {"volumes", volumes},
      {"stages", volumes},
      {"file formats",
       "SELECT name, schema_name, database_name, text AS options, comment FROM sys.objects WHERE "
       "dropped_on IS NULL AND kind = 'FILE FORMAT' ORDER BY 3, 2, 1"},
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
      {"streams",
       "SELECT name, schema_name, database_name, source_name AS table_name, comment FROM "
       "sys.objects WHERE dropped_on IS NULL AND kind = 'STREAM' ORDER BY 3, 2, 1"},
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

sql::QueryPtr listing(Context& context, const std::string& what) {
  if (what != "variables") {
    query::Environment environment = context.environment();
    environment.dialect = sql::Dialect::DuckDB;
    return query::prepare(context.transaction,
                          sql::parse_query({listings().at(what)}, environment.dialect), environment)
        .query;
  }
  query::RowsBuilder rows("name value");
  for (const auto& [variable, value] : context.state.variables)
    rows.add({string(variable), string(value)});
  return rows.query();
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

sql::QueryPtr properties_of(const Object& object) {
  query::RowsBuilder rows("property value");
  rows.add({string("name"), string(object.name)});
  for (const auto& [key, values] : object.settings)
    rows.add({string(lower(key)), string(join(values, ", "))});
  if (object.kind != Kind::Pipe) return rows.query();
  rows.add({string("definition"), string(object.definition.text)});
  rows.add({string("state"), string(object.pipe().is_paused ? "PAUSED" : "RUNNING")});
  rows.add({string("comment"), text_or_null(object.comment)});
  return rows.query();
}

sql::QueryPtr history_of(Context& context, const Object& table) {
  query::RowsBuilder rows(
      "version:BIGINT time:TIMESTAMP total_rows:BIGINT operation rows_inserted:BIGINT "
      "rows_deleted:BIGINT");
  const std::vector<catalog::TableState> versions =
      context.transaction.journal().versions(table.id);
  for (size_t i = versions.size(); i-- > 0;) {
    const catalog::TableState& state = versions[i];
    const bool follows = i > 0 || state.version <= 1;
    const catalog::TableState before = i > 0 ? versions[i - 1] : catalog::TableState();
    rows.add({sql::integer(state.version), sql::timestamp(state.time), sql::integer(state.rows()),
              string(state.operation),
              follows ? sql::integer(state.inserted - before.inserted) : sql::null(),
              follows ? sql::integer(state.deleted - before.deleted) : sql::null()});
  }
  return rows.query();
}

}  // namespace

Rows run(Context& context, const sql::Show& show) {
  sql::Exprs conditions =
      show.container_kind ? within_container(context, show, *show.container_kind) : sql::Exprs();
  if (show.like) conditions.push_back(sql::infix(name("name"), "ILIKE", string(*show.like)));
  if (show.starts_with)
    conditions.push_back(sql::call("starts_with", {name("name"), string(*show.starts_with)}));
  if (show.after) conditions.push_back(sql::infix(name("name"), ">", string(*show.after)));
  if (!show.where.empty()) conditions.push_back(sql::parse_expr(show.where, context.dialect));
  sql::TableRef rows = *sql::subquery(listing(context, show.what));
  rows.translated = true;
  sql::Query query = *sql::select({sql::star()}, sql::share(rows), sql::all_of(conditions));
  if (show.limit) query.limit = sql::integer(*show.limit);
  return context.rows_of(context.prepare(sql::share(query)).query);
}

Rows run(Context& context, const sql::Describe& describe) {
  if (describe.kind == Kind::Pipe || describe.kind == Kind::Volume ||
      describe.kind == Kind::FileFormat)
    return context.rows_of(
        properties_of(*context.catalog().get(describe.name, describe.kind, context.state.path())));
  const ObjectPtr object = context.catalog().find(describe.name, Kind::Table, context.state.path());
  if (describe.history) {
    if (object && !object->has_rows())
      throw invalid(fmt::format("{} is a {}, and has no history", describe.name.text(),
                                to_string(object->kind)),
                    {}, describe.name.offset);
    return context.rows_of(history_of(
        context, *context.catalog().get(describe.name, Kind::Table, context.state.path())));
  }
  const bool is_table = object && object->has_rows();
  const sql::TablePtr source =
      sql::share(sql::TableRef{.name = describe.name.parts, .offset = describe.name.offset});
  const Fields fields =
      is_table
          ? Fields()
          : context.connection.describe(context.prepare(sql::select({sql::star()}, source)).query);
  query::RowsBuilder rows("name type kind null? default primary_key comment");
  for (const auto& column :
       is_table ? object->visible_columns() : mapped(fields, [](const Field& field) {
         return catalog::Column{0, field.name, field.type};
       })) {
    const std::string type = column.is_variant ? "VARIANT"
                             : column.max_length > 0
                                 ? "VARCHAR(" + std::to_string(column.max_length) + ")"
                                 : column.type.name();
    rows.add({string(column.name), string(type), string("COLUMN"),
              string(column.not_null ? "N" : "Y"),
              text_or_null(column.sequence.empty() ? column.default_value.text : "AUTOINCREMENT"),
              string(is_table && contains(object->table().primary_key, column.id) ? "Y" : "N"),
              text_or_null(column.comment)});
  }
  return context.rows_of(rows);
}

}  // namespace ingot::session
