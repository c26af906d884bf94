#include "catalog/encoding.h"

#include <nlohmann/json.hpp>

namespace nlohmann {

template <>
struct adl_serializer<ingot::Duration> {
  static void to_json(json& out, ingot::Duration value) { out = value.count(); }
  static void from_json(const json& in, ingot::Duration& value) {
    value = ingot::Duration(in.get<int64_t>());
  }
};

template <>
struct adl_serializer<ingot::Time> {
  static void to_json(json& out, ingot::Time value) { out = ingot::to_micros(value); }
  static void from_json(const json& in, ingot::Time& value) {
    value = ingot::from_micros(in.get<int64_t>());
  }
};

template <>
struct adl_serializer<ingot::Type> {
  static void to_json(json& out, const ingot::Type& value) { out = value.name(); }
  static void from_json(const json& in, ingot::Type& value) {
    value = ingot::Type(in.get<std::string>());
  }
};

template <typename T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
  }
};

}  // namespace nlohmann

// Members and enumerators are stored by name. A member that a file lacks takes its default.
namespace ingot {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Field, name, type)

namespace sql {

NLOHMANN_JSON_SERIALIZE_ENUM(Dialect, {{Dialect::Snowflake, "snowflake"},
                                       {Dialect::Singdata, "singdata"},
                                       {Dialect::DuckDB, "duckdb"},
                                       {Dialect::Postgres, "postgres"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ObjectKind, {{ObjectKind::Database, "database"},
                                          {ObjectKind::Schema, "schema"},
                                          {ObjectKind::Table, "table"},
                                          {ObjectKind::DynamicTable, "dynamic_table"},
                                          {ObjectKind::View, "view"},
                                          {ObjectKind::Stream, "stream"},
                                          {ObjectKind::Function, "function"},
                                          {ObjectKind::Volume, "volume"},
                                          {ObjectKind::FileFormat, "file_format"},
                                          {ObjectKind::Pipe, "pipe"},
                                          {ObjectKind::Sequence, "sequence"},
                                          {ObjectKind::Procedure, "procedure"},
                                          {ObjectKind::Task, "task"},
                                          {ObjectKind::MaskingPolicy, "masking_policy"},
                                          {ObjectKind::RowAccessPolicy, "row_access_policy"},
                                          {ObjectKind::Tag, "tag"},
                                          {ObjectKind::Role, "role"},
                                          {ObjectKind::User, "user"},
                                          {ObjectKind::Account, "account"},
                                          {ObjectKind::Connection, "connection"}})
NLOHMANN_JSON_SERIALIZE_ENUM(LiveSource::Kind, {{LiveSource::Kind::Tables, "tables"},
                                                {LiveSource::Kind::Query, "query"},
                                                {LiveSource::Kind::Topic, "topic"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Identity, start, step)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(WeekRules, start, policy)

}  // namespace sql

namespace catalog {

NLOHMANN_JSON_SERIALIZE_ENUM(RefreshMode, {{RefreshMode::Auto, "auto"},
                                           {RefreshMode::Adaptive, "adaptive"},
                                           {RefreshMode::Incremental, "incremental"},
                                           {RefreshMode::Full, "full"},
                                           {RefreshMode::Custom, "custom"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Timing, {{Timing::Manual, "manual"},
                                      {Timing::Lag, "lag"},
                                      {Timing::Downstream, "downstream"},
                                      {Timing::Interval, "interval"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Initialization, {{Initialization::OnCreate, "on_create"},
                                              {Initialization::OnSchedule, "on_schedule"},
                                              {Initialization::Empty, "empty"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Suspension, {{Suspension::None, "none"},
                                          {Suspension::ByUser, "user"},
                                          {Suspension::AfterErrors, "errors"},
                                          {Suspension::AsClone, "clone"}})

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Definition, text, dialect, time_zone, schema,
                                                session_schema, folder, is_confined, other_schemas,
                                                session, sql_version, week, configs, role)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Grant, grantee, privilege, future, is_grantable,
                                                grantor, project)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Attachment, kind, object, column, arguments, value,
                                                project)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ContractMask, column, clear_columns, expression,
                                                groups, binds_owner)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Access, owner, grants, attachments, contract_masks,
                                                is_secure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Verifier, stored_key, server_key)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Token, name, verifier, created, expires, role,
                                                comment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PrincipalDetails, salt, password, tokens,
                                                is_disabled, login_name, default_role,
                                                default_namespace, uses_all_roles, dialect,
                                                reader_schemas)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Column, id, name, type, not_null, max_length,
                                                cuts_text, is_variant, default_value, sequence,
                                                identity, comment, null_through, is_inferred)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Schedule, timing, period, start, scheduler)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DynamicOptions, mode, schedule, initialization,
                                                warehouse, frozen_where, declared_columns,
                                                statement, contract, gate, task, timeout,
                                                is_materialized_view, parameters, partition)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(VirtualColumn, name, type, expression, comment,
                                                follows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Object, id, kind, parent, name, comment, created,
                                                dropped, columns, transient, retention, extension,
                                                definition, settings, session, is_in_pg_temp)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Renames, former_names, former_columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Deployment, signature, body_signature,
                                                deployed_text, seeds, renames)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TableDetails, last_column_id, primary_key,
                                                rely_on_key, cluster_by, is_clone, cloned_from,
                                                is_standby, dynamic, virtual_columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ViewDetails, declared_columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StreamDetails, source, append_only, is_table_stream)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PipeDetails, live_source, is_paused, max_silence,
                                                max_lag, max_retained_bytes, interval,
                                                first_offsets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RoutineDetails, returns, returns_table,
                                                result_columns, parameter_types, returns_text,
                                                signature, handler, is_immutable, is_strict,
                                                runs_as_caller)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TaskDetails, schedule, condition, predecessors,
                                                finalizes, suspension, resumed, warehouse, config,
                                                timeout, retries, failures_before_suspension,
                                                trigger_interval)
NLOHMANN_JSON_SERIALIZE_ENUM(TaskState, {{TaskState::Succeeded, "succeeded"},
                                         {TaskState::Failed, "failed"},
                                         {TaskState::Skipped, "skipped"},
                                         {TaskState::Cancelled, "cancelled"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(GraphRun, id, cause, scheduled, attempt, is_open,
                                                outcomes, return_values, running, starts,
                                                last_fired, versions_seen, failures, counted_since)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TableState, version, inserted, deleted, time,
                                                operation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Horizon, version, checked, sharers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SharedRows, table, version, is_renumbered)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Fork, table, state, last_column_id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Signature::Input, table, label, columns, probed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Signature::Stage, rows, columns, rank, highest_rank)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Signature, inputs, stages, rows, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Storage, shared, forks, originals, signature,
                                                retypings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Tally, source, version, counts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Measured, plan, version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Published, mark, state)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Costs, full_ms_per_input_row,
                                                incremental_ms_per_changed_row, streak)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SourcePosition, source, cursor, is_exclusive)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SourceState, complete_until, backlog,
                                                retained_bytes, fault)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Slot, name, connection, folder, system, position)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(
    Progress, frontier, data_timestamp, fingerprint, semantics_version, full_reason, carried,
    stage_rows, costs, last_attempt, last_duration_ms, scheduled_failures, suspension, suspended_on,
    gate, tally, cursor, published, former_inputs, refresh_id, resting_since, statements_reason,
    measured, inputs, graph_run, erased_through, positions, source, slot, reloads, emptied_column)

namespace {

using Json = nlohmann::json;

// An object is stored flat: its own members, its deployment's and its details' side by side.
Json flattened(const Object& object) {
  Json json = object;
  json.update(Json(object.deployed));
  if (object.has_rows()) {
    json.update(Json(object.table()));
    json["publish_to"] = object.table().publication.path;
    json["publish_format"] = object.table().publication.format;
  }
  if (object.kind == Kind::View) json["dynamic"] = object.view();
  if (object.kind == Kind::Stream) json.update(Json(object.stream()));
  if (object.kind == Kind::Pipe) json.update(Json(object.pipe()));
  if (sql::is_routine(object.kind)) json["routine"] = object.routine();
  if (object.kind == Kind::Task) json["task"] = object.task();
  if (sql::is_principal(object.kind)) json["principal"] = object.principal();
  if (object.access != Access()) json["access"] = object.access;
  return json;
}

Object unflattened(const Json& json) {
  auto object = json.get<Object>();
  object.deployed = json.get<Deployment>();
  if (object.has_rows()) {
    auto& table = object.details.emplace<TableDetails>(json.get<TableDetails>());
    table.publication = {json.value("publish_to", ""), json.value("publish_format", "")};
  }
  if (object.kind == Kind::View) object.details = json.value("dynamic", ViewDetails());
  if (object.kind == Kind::Stream) object.details = json.get<StreamDetails>();
  if (object.kind == Kind::Pipe) object.details = json.get<PipeDetails>();
  // Earlier releases stored a function's one detail, its result's type, beside the other members.
  if (sql::is_routine(object.kind))
    object.details = json.value("routine", json).get<RoutineDetails>();
  if (object.kind == Kind::Task) object.details = json.value("task", TaskDetails());
  if (sql::is_principal(object.kind)) object.details = json.value("principal", PrincipalDetails());
  object.access = json.value("access", Access());
  return object;
}

}  // namespace

Encoded encode(const Edit& edit) {
  if (const auto* object = std::get_if<Object>(&edit.value))
    return {"object", flattened(*object).dump()};
  if (const auto* state = std::get_if<TableState>(&edit.value))
    return {kStateSection, Json(*state).dump()};
  if (const auto* horizon = std::get_if<Horizon>(&edit.value))
    return {"horizon", Json(*horizon).dump()};
  if (const auto* progress = std::get_if<Progress>(&edit.value))
    return {"progress", Json(*progress).dump()};
  if (const auto* storage = std::get_if<Storage>(&edit.value))
    return {"storage", Json(*storage).dump()};
  return {"object", "null"};
}

Edit decode(ObjectId id, const Encoded& entry) {
  const auto body = nlohmann::json::parse(entry.body);
  if (body.is_null()) return {id, Erased{}};
  if (entry.section == "object") return {id, unflattened(body)};
  if (entry.section == kStateSection) return {id, body.get<TableState>()};
  if (entry.section == "horizon") return {id, body.get<Horizon>()};
  if (entry.section == "storage") return {id, body.get<Storage>()};
  return {id, body.get<Progress>()};
}

}  // namespace catalog
}  // namespace ingot
