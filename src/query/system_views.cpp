#include "query/system_views.h"

#include "base/ranges.h"
#include "query/access.h"
#include "query/activity.h"
#include "query/dependencies.h"
#include "query/history/audit_views.h"
#include "query/history/task_views.h"
#include "query/indexes.h"
#include "query/information_schema.h"
#include "query/postgres/pg_catalog.h"
#include "sql/build.h"
#include "sql/dialects/rule.h"
#include "sql/parse.h"

namespace ingot::query {
namespace {

using catalog::Catalog;
using catalog::Kind;
using catalog::Object;
using sql::integer;
using sql::string;

sql::QueryPtr refresh_history(const Catalog& catalog, ObjectId /*database*/) {
  const Strings columns = split(
      "refresh_id schema_name name state refresh_action reason refresh_trigger data_timestamp "
      "start_time duration_ms rows_inserted rows_deleted error executor database_name",
      ' ');
  return sql::select(mapped(columns, [](const std::string& column) { return sql::name(column); }),
                     sql::subquery(refresh_entries(catalog)));
}

sql::QueryPtr load_history(const Catalog& /*catalog*/, ObjectId /*database*/) {
  static const sql::QueryPtr query = sql::parse_query({R"(
SELECT load_id, schema_name, table_name, pipe_name, file, state, rows_loaded, rows_rejected, error, note,
       load_time, file_size, content_hash
FROM _ingot.loads WHERE state NOT IN ('TOUCHED', 'PURGED', 'GONE', 'TRUNCATED', 'OVERWRITTEN', 'RENAMED'))"},
                                                      sql::Dialect::DuckDB);
  return query;
}

sql::QueryPtr load_errors(const Catalog& /*catalog*/, ObjectId /*database*/) {
  static const sql::QueryPtr query = sql::parse_query({R"(
SELECT load_id, schema_name, table_name, file, line, reason, text, load_time
FROM _ingot.load_errors JOIN _ingot.loads USING (table_id, load_id))"},
                                                      sql::Dialect::DuckDB);
  return query;
}

sql::QueryPtr dynamic_tables(const Catalog& catalog, ObjectId /*database*/) {
  RowsBuilder rows(
      "database_name schema_name name rows:BIGINT target_lag scheduler refresh_mode "
      "refresh_mode_reason warehouse dialect scheduling_state "
      "suspended_reason last_suspended_on:TIMESTAMP data_timestamp:TIMESTAMP created_on:TIMESTAMP "
      "cluster_by immutable_where is_clone:BOOLEAN comment text is_materialized_view:BOOLEAN");
  for (const auto& table : catalog.live(Kind::DynamicTable)) {
    const catalog::DynamicOptions& options = table->dynamic();
    const catalog::Progress progress = catalog.progress(table->id);
    const std::string suspension = suspension_of(catalog, table->id);
    const std::optional<bool> scheduler = options.schedule.scheduler;
    rows.add(
        concatenated(path_of(catalog, *table),
                     {row_count_of(catalog, *table), text_or_null(target_lag_of(*table)),
                      scheduler ? string(*scheduler ? "ENABLE" : "DISABLE") : sql::null(),
                      string(progress.full_reason.empty() ? to_string(options.mode) : "FULL"),
                      text_or_null(progress.full_reason), text_or_null(options.warehouse),
                      string(to_string(table->definition.dialect)),
                      string(suspension.empty() ? "RUNNING" : "SUSPENDED"),
                      text_or_null(suspension), time_or_null(progress.suspended_on),
                      time_or_null(progress.data_timestamp), sql::timestamp(table->created),
                      text_or_null(table->table().cluster_by), text_or_null(options.frozen_where),
                      sql::boolean(table->table().is_clone), text_or_null(table->comment),
                      string(options.statement), sql::boolean(options.is_materialized_view)}));
  }
  return rows.query();
}

sql::QueryPtr quality_history(const Catalog& /*catalog*/, ObjectId /*database*/) {
  static const sql::QueryPtr query = sql::parse_query(
      {"SELECT * EXCLUDE (table_id) FROM _ingot.quality_history"}, sql::Dialect::DuckDB);
  return query;
}

sql::QueryPtr pipes(const Catalog& catalog, ObjectId /*database*/) {
  RowsBuilder rows(
      "database_name schema_name name state created_on:TIMESTAMP comment text "
      "complete_until:TIMESTAMP backlog:BIGINT retained_wal_bytes:BIGINT slot_name error");
  const auto number = [](std::optional<int64_t> value) {
    return value ? integer(*value) : sql::null();
  };
  for (const auto& pipe : catalog.live(Kind::Pipe)) {
    const catalog::Progress progress = catalog.progress(pipe->id);
    const catalog::SourceState source = progress.source.value_or(catalog::SourceState());
    rows.add(concatenated(
        path_of(catalog, *pipe),
        {string(pipe->pipe().is_paused ? "PAUSED" : "RUNNING"), sql::timestamp(pipe->created),
         text_or_null(pipe->comment), string(pipe->definition.text),
         time_or_null(source.complete_until), number(source.backlog), number(source.retained_bytes),
         text_or_null(progress.slot ? progress.slot->name : ""), text_or_null(source.fault)}));
  }
  return rows.query();
}

sql::QueryPtr connections(const Catalog& catalog, ObjectId /*database*/) {
  RowsBuilder rows("name type settings created_on:TIMESTAMP comment");
  for (const auto& connection : catalog.live(Kind::Connection)) {
    rows.add({string(connection->name), string(upper(connection->connection_settings()["TYPE"])),
              string(connection->definition.text), sql::timestamp(connection->created),
              text_or_null(connection->comment)});
  }
  return rows.query();
}

sql::QueryPtr lineage(const Catalog& catalog, ObjectId /*database*/) {
  RowsBuilder rows(
      "database_name schema_name name source_database source_schema source_name source_kind");
  for (const auto& object :
       concatenated(catalog.live(Kind::DynamicTable), catalog.live(Kind::View))) {
    Dependencies found = dependencies_of(catalog, *object);
    found.tables.merge(found.bounded);
    for (const ObjectId source : found.tables) {
      const Object& table = catalog.get(source);
      rows.add(concatenated(concatenated(path_of(catalog, *object), path_of(catalog, table)),
                            {string(upper(to_string(table.kind)))}));
    }
  }
  return rows.query();
}

sql::QueryPtr objects(const Catalog& catalog, ObjectId /*database*/) {
  RowsBuilder rows(
      "database_name schema_name name kind rows:BIGINT retention_days:BIGINT source_name "
      "created_on:TIMESTAMP dropped_on:TIMESTAMP comment text");
  for (const auto& [id, object] : catalog.objects()) {
    const bool is_listed =
        object->parent == 0 ? object->kind == Kind::Database : catalog.is_live(object->parent);
    if (object->session != 0 || object->is_hidden() || object->table().is_standby || !is_listed)
      continue;
    const sql::Exprs path =
        object->kind == Kind::Database ? sql::Exprs{sql::null(), sql::null(), string(object->name)}
        : object->kind == Kind::Schema ? sql::Exprs{string(catalog.get(object->parent).name),
                                                    sql::null(), string(object->name)}
                                       : path_of(catalog, *object);
    rows.add(
        concatenated(path, {string(upper(to_string(object->kind))), row_count_of(catalog, *object),
                            integer(object->retention / std::chrono::days(1)),
                            catalog.find(object->stream().source)
                                ? string(catalog.display_name(object->stream().source))
                                : sql::null(),
                            sql::timestamp(object->created), time_or_null(object->dropped),
                            text_or_null(object->comment), text_or_null(object->definition.text)}));
  }
  return rows.query();
}

sql::QueryPtr policy_references(const Catalog& catalog, ObjectId /*database*/) {
  RowsBuilder rows("object_name object_kind column_name kind name arguments value");
  for (const auto& [id, object] : catalog.objects()) {
    if (!catalog.is_live(id)) continue;
    const sql::Exprs holder{string(catalog.display_name(id)),
                            string(upper(to_string(object->kind)))};
    for (const auto& attachment : object->access.attachments)
      rows.add(concatenated(
          holder,
          {text_or_null(attachment.column), string(upper(to_string(attachment.kind))),
           catalog.find(attachment.object) ? string(catalog.display_name(attachment.object))
                                           : sql::null(),
           text_or_null(join(attachment.arguments, ", ")), text_or_null(attachment.value)}));
    for (const auto& mask : object->access.contract_masks)
      rows.add(concatenated(
          holder, {string(mask.column.empty() ? "*" : mask.column), string("CONTRACT MASK"),
                   sql::null(), sql::null(), text_or_null(join(mask.groups, ", "))}));
  }
  return rows.query();
}

sql::QueryPtr builtin_functions(const Catalog& /*catalog*/, ObjectId /*database*/) {
  // The token pass or the resolver answers these.
  constexpr std::string_view kWithoutRules =
      "collate current_role current_schemas current_session current_user getvariable "
      "is_role_in_session";
  constexpr std::string_view kOtherSnowflakeNames =
      "copy_history directory flatten generator get_ddl infer_schema insert last_query_id "
      "percentile_cont percentile_disc result_scan "
      "split_to_table strtok_split_to_table system$cancel_query login_history "
      "login_history_by_user query_history query_history_by_session query_history_by_user "
      "system$get_tag system$get_tag_on_current_column system$get_tag_on_current_table "
      "system$current_user_task_name "
      "system$get_predecessor_return_value system$get_task_graph_config system$pipe_status "
      "system$set_return_value system$stream_has_data system$task_dependents_enable "
      "system$task_runtime_info system$wait task_dependents task_history validate";
  RowsBuilder rows("dialect name is_supported:BOOLEAN");
  for (const auto& [dialect, book] : {std::pair("snowflake", &sql::dialects::snowflake_rules()),
                                      std::pair("singdata", &sql::dialects::singdata_rules())}) {
    for (const auto& name : book->reserved_names()) {
      if (!name.starts_with('_'))
        rows.add({string(dialect), string(upper(name)),
                  sql::boolean(book->has_rules_for(name) || is_one_of(name, kWithoutRules))});
    }
  }
  for (const auto& name : split(kOtherSnowflakeNames, ' ')) {
    if (!contains(sql::dialects::snowflake_rules().reserved_names(), name))
      rows.add({string("snowflake"), string(upper(name)), sql::boolean(true)});
  }
  return rows.query();
}

/// The views that do not follow from the catalog.
constexpr const char* kActivity = "sys.activity";
constexpr const char* kIndexes = "sys.indexes";

using ViewMaker = sql::QueryPtr (*)(const Catalog&, ObjectId database);

const std::map<std::string, ViewMaker>& system_views() {
  static const std::map<std::string, ViewMaker> all{{"sys.refresh_history", refresh_history},
                                                    {"sys.dynamic_tables", dynamic_tables},
                                                    {"sys.lineage", lineage},
                                                    {"sys.load_history", load_history},
                                                    {"sys.load_errors", load_errors},
                                                    {"sys.quality_history", quality_history},
                                                    {"sys.pipes", pipes},
                                                    {"sys.connections", connections},
                                                    {"sys.policy_references", policy_references},
                                                    {"sys.tasks", task_rows},
                                                    {"sys.task_history", task_history_rows},
                                                    {"sys.functions", builtin_functions},
                                                    {"sys.objects", objects}};
  return all;
}

Error no_system_view(const sql::Name& name) {
  const Strings names =
      concatenated(mapped(system_views(), [](const auto& entry) { return entry.first; }),
                   {kActivity, kIndexes, kColumnLineage, "sys.query_history", "sys.login_history",
                    "information_schema.schemata", "information_schema.tables",
                    "information_schema.views", "information_schema.columns"});
  const std::string hint = did_you_mean(name.text(), names);
  return invalid(fmt::format("table {} does not exist", name.text()),
                 hint.empty() ? "The system views are " + join(names, ", ") + "." : hint,
                 name.offset)
      .with(Condition::UndefinedTable);
}

std::string own_suspension(const Catalog& catalog, ObjectId table) {
  switch (catalog.progress(table).suspension) {
    case catalog::Suspension::ByUser: return "USER_SUSPENDED";
    case catalog::Suspension::AfterErrors: return "SUSPENDED_DUE_TO_ERRORS";
    case catalog::Suspension::AsClone: return "CLONED_AUTO_SUSPENDED";
    case catalog::Suspension::None: break;
  }
  return "";
}

std::string upstream_suspension(const Catalog& catalog, ObjectId table, std::set<ObjectId>& seen) {
  for (const ObjectId source : dependencies_of(catalog, catalog.get(table)).tables) {
    if (catalog.get(source).kind != Kind::DynamicTable || !seen.insert(source).second) continue;
    if (const std::string own = own_suspension(catalog, source); !own.empty())
      return "UPSTREAM_" + own;
    if (std::string reason = upstream_suspension(catalog, source, seen); !reason.empty())
      return reason;
  }
  return "";
}

}  // namespace

sql::QueryPtr system_view(Transaction& transaction, const sql::Name& name,
                          const Environment& environment) {
  const size_t parts = name.parts.size();
  if (parts < 2 || !catalog::is_reserved_schema(name.parts[parts - 2])) return nullptr;
  const Catalog catalog = visible_part(transaction, environment);
  const access::Rights rights(transaction, environment.actor);
  const std::string schema = lower(name.parts[parts - 2]);
  const std::string wanted = schema + "." + lower(name.parts.back());
  if (rights.only_queries() && !is_one_of(schema, "pg_catalog information_schema"))
    throw access::denied("read " + name.text(), name.offset);
  if (wanted == kActivity) return activity_rows(transaction, rights);
  if (sql::QueryPtr rows = audit_view(transaction, wanted, rights)) return rows;
  if (wanted == kColumnLineage && !environment.session_functions)
    throw unsupported("a view or a dynamic table cannot read " + wanted, "Query it directly.",
                      name.offset);
  if (wanted == kColumnLineage)
    return environment.session_functions->rows_of(*sql::call(kColumnLineage));
  if (wanted == kIndexes) rights.require_admin("read " + wanted);
  if (wanted == kIndexes) return index_rows(transaction);
  const ObjectId database = catalog.parent_for(
      {{name.parts.begin(), name.parts.end() - 1}, name.offset}, Kind::Schema, environment.schema);
  if (system_views().contains(wanted)) return system_views().at(wanted)(catalog, database);
  const sql::QueryPtr rows =
      schema == "information_schema"
          ? information_view(catalog, lower(name.parts.back()), database, environment)
          : postgres_view(catalog, wanted, database, environment);
  if (!rows) throw no_system_view(name);
  return rows;
}

sql::QueryPtr refresh_entries(const Catalog& catalog) {
  static const sql::QueryPtr stored =
      sql::parse_query({"FROM _ingot.refresh_history"}, sql::Dialect::DuckDB);
  static const sql::QueryPtr extended = sql::parse_query({R"(
SELECT h.* REPLACE (coalesce((SELECT max(until) FROM _resting WHERE since = refresh_id), data_timestamp) AS data_timestamp)
FROM _ingot.refresh_history h)"},
                                                         sql::Dialect::DuckDB);
  std::vector<sql::Exprs> resting;
  for (const auto& [id, object] : catalog.objects()) {
    if (catalog.is_at_rest(id))
      resting.push_back(
          {integer(catalog.last_logged(id)), time_or_null(catalog.progress(id).data_timestamp)});
  }
  if (resting.empty()) return stored;
  sql::Query query = *extended;
  query.ctes.push_back({.name = "_resting",
                        .query = sql::constant_rows(
                            {{"since", Type("BIGINT")}, {"until", Type("TIMESTAMP")}}, resting)});
  return sql::share(std::move(query));
}

sql::Exprs path_of(const Catalog& catalog, const Object& object) {
  return {string(catalog.database_of(object.id).name), string(catalog.schema_of(object.id).name),
          string(object.name)};
}

std::string target_lag_of(const Object& table) {
  const catalog::Schedule& schedule = table.dynamic().schedule;
  if (schedule.timing == catalog::Timing::Downstream) return "DOWNSTREAM";
  return schedule.timing == catalog::Timing::Manual ? "" : format_duration(schedule.period);
}

std::string suspension_of(const Catalog& catalog, ObjectId table) {
  const auto is_suspended = [&](const catalog::ObjectPtr& other) {
    return !own_suspension(catalog, other->id).empty();
  };
  std::string own = own_suspension(catalog, table);
  if (!own.empty() || std::ranges::none_of(catalog.live(Kind::DynamicTable), is_suspended))
    return own;
  std::set<ObjectId> seen;
  return upstream_suspension(catalog, table, seen);
}

RowsBuilder::RowsBuilder(std::string_view columns) {
  for (const auto& column : split(columns, ' ')) {
    const Strings parts = split(column, ':');
    fields_.push_back({parts[0], Type(parts.size() > 1 ? parts[1] : "VARCHAR")});
  }
}

sql::QueryPtr RowsBuilder::query() const { return sql::constant_rows(fields_, rows_); }

sql::ExprPtr row_count_of(const Catalog& catalog, const Object& object) {
  const int64_t rows = object.has_rows() ? catalog.state(object.id).rows() : -1;
  return rows < 0 ? sql::null() : integer(rows);
}

sql::ExprPtr time_or_null(const std::optional<Time>& time) {
  return time ? sql::timestamp(*time) : sql::null();
}

}  // namespace ingot::query
