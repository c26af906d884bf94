#include <fmt/format.h>

#include "base/ranges.h"
#include "query/history/task_views.h"
#include "session/admin/ddl_text.h"
#include "session/admin/listings.h"
#include "sql/build.h"

namespace ingot::session {
namespace {

using query::text_or_null;
using sql::string;

sql::QueryPtr properties_of(const Object& object) {
  query::RowsBuilder rows("property value");
  rows.add({string("name"), string(object.name)});
  for (const auto& [key, values] : object.settings)
    rows.add({string(lower(key)), string(join(values, ", "))});
  if (object.kind == Kind::Sequence) rows.add({string("options"), string(object.definition.text)});
  if (sql::is_routine(object.kind)) {
    rows.add({string("signature"), string(parameters_as_written(object))});
    rows.add({string("returns"), string(result_as_written(object))});
    rows.add({string("language"), string(object.routine().handler.empty() ? "SQL" : "PYTHON")});
    rows.add({string("body"), string(object.definition.text)});
  }
  if (sql::is_policy(object.kind)) {
    rows.add({string("signature"), string(parameters_as_written(object))});
    rows.add({string("body"), string(object.definition.text)});
  }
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

// The row that SHOW has for the object.
Rows own_row(Context& context, const std::string& what, const Object& object) {
  const sql::Exprs path = query::path_of(context.catalog(), object);
  const sql::QueryPtr all = what == "tasks" ? query::task_rows(context.catalog(), 0)
                                            : listing_of_catalog(context, {what});
  return context.rows_of(sql::select({sql::star()}, sql::subquery(all),
                                     sql::all_of({sql::equal(sql::name("database_name"), path[0]),
                                                  sql::equal(sql::name("schema_name"), path[1]),
                                                  sql::equal(sql::name("name"), path[2])})));
}

sql::QueryPtr table_stream_properties(const catalog::Catalog& catalog, const Object& stream) {
  const catalog::TableState offset = catalog.progress(stream.id).frontier.begin()->second;
  const ObjectId source = stream.stream().source;
  query::RowsBuilder rows("info_name info_value");
  for (const auto& [property, value] : std::vector<std::pair<const char*, std::string>>{
           {"name", stream.name},
           {"created_time", format_time(stream.created)},
           {"comment", stream.comment},
           {"properties", fmt::format("((table_stream_mode,{}))",
                                      stream.stream().append_only ? "APPEND_ONLY" : "STANDARD")},
           {"workspace", catalog.database_of(stream.id).name},
           {"base_tables", catalog.find(source) ? catalog.display_name(source) : ""},
           {"stale", is_stale(catalog, stream) ? "true" : "false"},
           {"current_offset_time", format_time(offset.time)},
           {"current_offset_version", std::to_string(offset.version)}})
    rows.add({string(property), text_or_null(value)});
  return rows.query();
}

sql::QueryPtr contents_of(const catalog::Catalog& catalog, const Object& container) {
  query::RowsBuilder rows("created_on:TIMESTAMP name kind");
  for (const auto& [id, object] : catalog.objects()) {
    if (object->parent == container.id && object->session == 0 && catalog.is_live(id))
      rows.add({sql::timestamp(object->created), string(object->name),
                string(upper(to_string(object->kind)))});
  }
  return rows.query();
}

// DESC of anything but a table or a view.
Rows describe_object(Context& context, const Object& object) {
  if (sql::is_principal(object.kind))
    return run(context, sql::ShowAccess{.kind = object.kind, .filter = {object.name}});
  if (object.kind == Kind::Task) return own_row(context, "tasks", object);
  if (object.kind == Kind::Stream)
    return object.stream().is_table_stream
               ? context.rows_of(table_stream_properties(context.catalog(), object))
               : own_row(context, "streams", object);
  const bool is_container = object.kind == Kind::Schema || object.kind == Kind::Database;
  return context.rows_of(is_container ? contents_of(context.catalog(), object)
                                      : properties_of(object));
}

}  // namespace

Rows run(Context& context, const sql::Describe& describe) {
  context.hide_unseen_objects();
  if (describe.kind != Kind::Table && describe.kind != Kind::DynamicTable &&
      describe.kind != Kind::View)
    return describe_object(
        context, *context.catalog().get(describe.name, describe.kind, context.state.path()));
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
       is_table ? object->shown_columns() : mapped(fields, [](const Field& field) {
         return catalog::Column{0, field.name, field.type};
       })) {
    const std::string type = column.is_variant ? "VARIANT"
                             : column.max_length > 0
                                 ? "VARCHAR(" + std::to_string(column.max_length) + ")"
                                 : column.type.name();
    rows.add({string(column.name), string(type),
              string(is_table && column.id == 0 ? "VIRTUAL" : "COLUMN"),
              string(column.not_null ? "N" : "Y"),
              text_or_null(column.sequence.empty() ? column.default_value.text : "AUTOINCREMENT"),
              string(is_table && contains(object->table().primary_key, column.id) ? "Y" : "N"),
              text_or_null(column.comment)});
  }
  return context.rows_of(rows);
}

}  // namespace ingot::session
