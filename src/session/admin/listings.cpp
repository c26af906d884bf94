#include "session/admin/listings.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/ranges.h"
#include "catalog/routines.h"
#include "query/write/partitions.h"
#include "session/admin/ddl_text.h"
#include "sql/build.h"
#include "sql/types/type_names.h"
#include "storage/versions.h"

namespace ingot::session {
namespace {

using catalog::Catalog;
using query::text_or_null;
using sql::string;

std::vector<ObjectPtr> by_name(const Catalog& catalog, std::vector<ObjectPtr> objects) {
  std::ranges::stable_sort(objects, {}, [&](const ObjectPtr& object) {
    return Strings{catalog.database_of(object->id).name, catalog.schema_of(object->id).name,
                   object->name};
  });
  return objects;
}

/// The object's name, its schema's and its database's, and then `more`.
sql::Exprs row_of(const Catalog& catalog, const Object& object, const sql::Exprs& more) {
  const sql::Exprs path = query::path_of(catalog, object);
  return concatenated({path[2], path[1], path[0]}, more);
}

sql::QueryPtr stream_rows(const Catalog& catalog) {
  query::RowsBuilder rows(
      "name schema_name database_name table_name comment source_type mode stale:BOOLEAN");
  for (const auto& stream : by_name(catalog, catalog.live(Kind::Stream))) {
    const ObjectPtr source = catalog.find(stream->stream().source);
    const char* usual = stream->stream().is_table_stream ? "STANDARD" : "DEFAULT";
    rows.add(row_of(catalog, *stream,
                    {text_or_null(source ? catalog.display_name(source->id) : ""),
                     text_or_null(stream->comment),
                     string(source && source->kind == Kind::View ? "View" : "Table"),
                     string(stream->stream().append_only ? "APPEND_ONLY" : usual),
                     sql::boolean(is_stale(catalog, *stream))}));
  }
  return rows.query();
}

sql::QueryPtr routine_rows(const Catalog& catalog, Kind kind) {
  query::RowsBuilder rows("name schema_name database_name comment text arguments language");
  for (const auto& routine : by_name(catalog, catalog.live(kind))) {
    rows.add(
        row_of(catalog, *routine,
               {text_or_null(routine->comment), string(routine->definition.text),
                string(catalog::with_signature(routine) + " RETURN " + result_as_written(*routine)),
                string(routine->routine().handler.empty() ? "SQL" : "PYTHON")}));
  }
  return rows.query();
}

// Snowflake's description of a type.
std::string type_as_json(const catalog::Column& column) {
  const std::map<std::string, std::string> names{
      {"NUMBER", "FIXED"}, {"FLOAT", "REAL"}, {"VARCHAR", "TEXT"}, {"TIMESTAMP", "TIMESTAMP_NTZ"}};
  const std::string family = sql::type_family(column.type.name());
  nlohmann::ordered_json type{{"type", names.contains(family) ? names.at(family) : family}};
  if (const auto digits = column.type.digits()) {
    type["precision"] = column.type.is_decimal() ? digits->precision : 38;
    type["scale"] = digits->scale;
  }
  if (column.type.is_text())
    type["length"] = column.max_length > 0 ? column.max_length : 16'777'216;
  type["nullable"] = !column.not_null;
  return type.dump();
}

std::vector<ObjectPtr> relations_for(Context& context, const sql::Show& show) {
  const Catalog& catalog = context.catalog();
  if (show.container && show.container_kind != Kind::Schema &&
      show.container_kind != Kind::Database)
    return {catalog.get(*show.container, Kind::Table, context.state.path())};
  return by_name(catalog, concatenated(concatenated(catalog.live(Kind::Table),
                                                    catalog.live(Kind::DynamicTable)),
                                       catalog.live(Kind::View)));
}

sql::QueryPtr column_rows(Context& context, const sql::Show& show) {
  query::RowsBuilder rows(
      "table_name schema_name column_name data_type null? default kind expression comment "
      "database_name autoincrement");
  for (const auto& table : relations_for(context, show)) {
    const sql::Exprs path = query::path_of(context.catalog(), *table);
    for (const auto& column : table->shown_columns()) {
      const bool is_virtual = table->has_rows() && column.id == 0;
      const std::string& value = column.default_value.text;
      rows.add({path[2], path[1], string(column.name), string(type_as_json(column)),
                string(column.not_null ? "NOT_NULL" : "true"),
                text_or_null(is_virtual ? "" : value),
                string(is_virtual ? "VIRTUAL_COLUMN" : "COLUMN"),
                text_or_null(is_virtual ? value : ""), text_or_null(column.comment), path[0],
                text_or_null(column.sequence.empty()
                                 ? ""
                                 : fmt::format("IDENTITY START {} INCREMENT {}",
                                               column.identity.start, column.identity.step))});
    }
  }
  return rows.query();
}

sql::QueryPtr key_rows(Context& context, const sql::Show& show) {
  query::RowsBuilder rows(
      "database_name schema_name table_name column_name key_sequence:BIGINT rely:BOOLEAN");
  for (const auto& table : relations_for(context, show)) {
    int64_t position = 0;
    for (const int id : table->table().primary_key)
      rows.add(
          concatenated(query::path_of(context.catalog(), *table),
                       {string(std::ranges::find(table->columns, id, &catalog::Column::id)->name),
                        sql::integer(++position), sql::boolean(table->table().rely_on_key)}));
  }
  return rows.query();
}

sql::QueryPtr partition_rows(Context& context, const sql::Show& show) {
  const ObjectPtr table = relations_for(context, show).at(0);
  sql::Exprs parts{string("/")};
  for (const auto& key : query::partition_columns(*table))
    parts.push_back(
        sql::call("concat", {string(key.name + "="), sql::name(engine::stored_name(key.id))}));
  sql::Query rows = *sql::select({sql::aliased(sql::call("concat_ws", parts), "partitions"),
                                  sql::aliased(sql::call("count_star"), "total_rows")},
                                 storage::live_source(context.transaction.catalog(), table->id));
  rows.group_by = {sql::integer(1)};
  rows.order = {{sql::integer(1)}};
  return sql::share(std::move(rows));
}

sql::QueryPtr parameter_rows(const State& state) {
  query::RowsBuilder rows("key value");
  const catalog::Configs own{{"DIALECT", to_string(state.dialect())},
                             {"TIMEZONE", state.time_zone},
                             {"STATEMENT_TIMEOUT_IN_SECONDS",
                              std::to_string(state.statement_timeout / std::chrono::seconds(1))},
                             {"WEEK_START", std::to_string(state.week.start)},
                             {"WEEK_OF_YEAR_POLICY", std::to_string(state.week.policy)}};
  for (const auto* parameters : {&own, &state.configs}) {
    for (const auto& [key, value] : *parameters) rows.add({string(key), string(value)});
  }
  return rows.query();
}

sql::QueryPtr variable_rows(const State& state) {
  query::RowsBuilder rows("name value");
  for (const auto& [variable, value] : state.variables) rows.add({string(variable), string(value)});
  return rows.query();
}

}  // namespace

bool is_stale(const Catalog& catalog, const Object& stream) {
  const catalog::Progress progress = catalog.progress(stream.id);
  return !catalog.is_live(stream.stream().source) ||
         std::ranges::any_of(progress.frontier, [&](const auto& input) {
           return !catalog.is_live(input.first) ||
                  (progress.last_attempt &&
                   input.second.version < catalog.horizon(input.first).version);
         });
}

sql::QueryPtr listing_of_catalog(Context& context, const sql::Show& show) {
  const std::string& what = show.what;
  if (what == "variables") return variable_rows(context.state);
  if (what == "parameters" && show.container_kind)
    throw unsupported("SHOW PARAMETERS lists only the session's",
                      "GET_DDL shows an object's options.");
  if (what == "parameters") return parameter_rows(context.state);
  if (what.ends_with("streams")) return stream_rows(context.catalog());
  if (what.ends_with("functions")) return routine_rows(context.catalog(), Kind::Function);
  if (what.ends_with("procedures")) return routine_rows(context.catalog(), Kind::Procedure);
  if (what == "columns") return column_rows(context, show);
  if (what == "primary keys") return key_rows(context, show);
  if (what == "partitions") return partition_rows(context, show);
  if (what != "create") return nullptr;
  return sql::select({sql::aliased(string(ddl_of(context, show, Names::Bare)), "sql")});
}

}  // namespace ingot::session
