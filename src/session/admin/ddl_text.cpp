#include "session/admin/ddl_text.h"

#include <fmt/format.h>

#include "base/ranges.h"
#include "catalog/tasks.h"
#include "exchange/task.h"
#include "query/write/partitions.h"
#include "sql/parse.h"
#include "sql/rewrites/constants.h"

namespace ingot::session {
namespace {

using catalog::Column;
using sql::string_literal;

std::string clause(const char* keyword, const std::string& value) {
  return value.empty() ? "" : keyword + value;
}

std::string text_clause(const char* keyword, const std::string& value) {
  return value.empty() ? "" : keyword + string_literal(value);
}

bool is_plain_name(const std::string& name, sql::Dialect dialect) try {
  const sql::Tokens tokens = sql::tokenize(name, dialect);
  return tokens.size() == 2 && tokens[0].kind == sql::TokenKind::Word && tokens[0].text == name &&
         sql::parse_expr({name}, dialect)->kind == sql::ExprKind::Name;
} catch (const Error&) {
  // The parser reserves the word.
  return false;
}

/// Writes the CREATE statement of an object from its catalog entry.
class DdlWriter {
 public:
  DdlWriter(const catalog::Catalog& catalog, sql::Dialect dialect, Names names)
      : catalog_(catalog), dialect_(dialect), names_(names) {}

  std::string statement(const Object& object) const {
    if (object.kind == Kind::DynamicTable && !object.dynamic().contract.empty())
      return fmt::format("-- {} belongs to a contract.", replace_all(name_of(object), "\n", " "));
    if (object.kind == Kind::DynamicTable) return dynamic_table(object);
    const bool is_container = object.kind == Kind::Schema || object.kind == Kind::Database;
    const std::string kind = object.kind == Kind::Volume       ? "stage"
                             : object.stream().is_table_stream ? "table stream"
                                                               : to_string(object.kind);
    return fmt::format(fmt::runtime(is_container ? "create {}{} if not exists {}{};"
                                                 : "create or replace {}{} {}{};"),
                       object.transient ? "transient " : "", kind, name_of(object), body(object)) +
           contents(object);
  }

 private:
  std::string name(const std::string& part) const { return name_as_written(part, dialect_); }

  std::string full_name(const Object& object) const {
    return (object.parent == 0 ? "" : full_name(catalog_.get(object.parent)) + ".") +
           name(object.name);
  }

  std::string name_of(const Object& object) const {
    return names_ == Names::Qualified ? full_name(object) : name(object.name);
  }

  std::string reference(ObjectId id) const {
    return catalog_.find(id) ? full_name(catalog_.get(id)) : "";
  }

  // Ids rise with creation, and most objects come after those that they read.
  std::string contents(const Object& container) const {
    std::string text;
    for (const auto& [id, object] : catalog_.objects()) {
      if (object->parent == container.id && object->session == 0 && catalog_.is_live(id))
        text += "\n\n" + statement(*object);
    }
    return text;
  }

  std::string body(const Object& object) const {
    std::string comment = text_clause(" comment = ", object.comment);
    switch (object.kind) {
      case Kind::Table: return table(object) + comment;
      case Kind::View:
        return column_names(object.view().declared_columns) + comment + " as\n" +
               object.definition.text;
      case Kind::Stream: return stream(object) + comment;
      case Kind::Task: return comment + task(object);
      case Kind::Pipe: return comment + " as\n" + object.definition.text;
      case Kind::Function:
      case Kind::Procedure: return routine(object);
      case Kind::MaskingPolicy:
      case Kind::RowAccessPolicy:
        return fmt::format(
            " as {} returns {} ->\n{}{}", parameters_as_written(object),
            object.kind == Kind::MaskingPolicy ? object.columns.at(0).type.name() : "BOOLEAN",
            object.definition.text, comment);
      case Kind::Volume:
      case Kind::Connection:
      case Kind::FileFormat: return file_options(object) + comment;
      case Kind::Sequence:
        return fmt::format(" start with {} increment by {}", object.columns.at(0).identity.start,
                           object.columns.at(0).identity.step) +
               comment;
      default: return comment;
    }
  }

  std::string column_names(const Fields& fields) const {
    return fields.empty()
               ? ""
               : " (" +
                     join(mapped(fields, [&](const Field& field) { return name(field.name); }),
                          ", ") +
                     ")";
  }

  std::string column(const Column& column) const {
    const std::string& value = column.default_value.text;
    return name(column.name) + " " + type_as_written(column, dialect_) +
           (column.not_null ? " not null" : "") +
           (column.id == 0 ? " as " + value : clause(" default ", value)) +
           (column.sequence.empty() ? ""
                                    : fmt::format(" autoincrement start {} increment {}",
                                                  column.identity.start, column.identity.step)) +
           text_clause(" comment ", column.comment);
  }

  std::string table(const Object& table) const {
    Strings lines = mapped(table.shown_columns(), [&](const Column& own) { return column(own); });
    Fields key;
    for (const int id : table.table().primary_key)
      key.push_back({std::ranges::find(table.columns, id, &Column::id)->name});
    if (!key.empty())
      lines.push_back("primary key" + column_names(key) +
                      (table.table().rely_on_key ? " rely" : ""));
    const std::string& keys = table.table().cluster_by;
    return " (\n  " + join(lines, ",\n  ") + "\n)" +
           (keys.empty()
                ? ""
                : (query::has_partition_keys(table) ? " partitioned by (" : " cluster by (") +
                      keys + ")");
  }

  std::string dynamic_table(const Object& table) const {
    const catalog::DynamicOptions& options = table.dynamic();
    const bool has_interval = options.schedule.timing == catalog::Timing::Interval;
    const std::string lag = query::target_lag_of(table);
    if (!options.task.empty() && options.contract.empty()) {
      const exchange::Json task = exchange::Json::parse(options.task);
      return fmt::format("create or replace external table {} using {}", name_of(table),
                         task.value("format", "")) +
             text_clause(" location ", task.value("path", "")) +
             (has_interval ? " refresh interval " + lag : text_clause(" target_lag = ", lag)) +
             text_clause(" comment = ", table.comment) + ";";
    }
    std::string columns = column_names(options.declared_columns);
    if (std::ranges::any_of(options.declared_columns,
                            [](const Field& field) { return field.type.is_known(); }))
      columns =
          " (" +
          join(mapped(table.visible_columns(), [&](const Column& own) { return column(own); }),
               ", ") +
          ")";
    const bool is_custom = options.mode == catalog::RefreshMode::Custom;
    return fmt::format("create or replace {} {}",
                       options.is_materialized_view ? "materialized view" : "dynamic table",
                       name_of(table)) +
           columns +
           clause(options.parameters.empty() ? " cluster by " : " partitioned by ",
                  table.table().cluster_by.empty() ? "" : "(" + table.table().cluster_by + ")") +
           (has_interval ? " refresh interval " + lag : text_clause(" target_lag = ", lag)) +
           clause(" warehouse = ", options.warehouse.empty() ? "" : name(options.warehouse)) +
           clause(" refresh_mode = ",
                  options.mode == catalog::RefreshMode::Auto ? "" : to_string(options.mode)) +
           (options.schedule.is_disabled() ? " scheduler = disable" : "") +
           (options.frozen_where.empty() ? "" : " frozen where (" + options.frozen_where + ")") +
           text_clause(" comment = ", table.comment) +
           (is_custom ? "\nrefresh using (" + table.definition.text + ");"
                      : " as\n" + table.definition.text + ";");
  }

  std::string stream(const Object& stream) const {
    const ObjectPtr source = catalog_.find(stream.stream().source);
    return fmt::format(" on {} {}{}", source ? to_string(source->kind) : "table",
                       reference(stream.stream().source),
                       stream.stream().append_only ? " append_only = true" : "");
  }

  std::string task(const Object& task) const {
    const catalog::TaskDetails& details = task.task();
    const catalog::TaskDetails usual;
    const auto number = [](const char* option, int64_t value, int64_t otherwise) {
      return value == otherwise ? "" : fmt::format("\n  {} = {}", option, value);
    };
    const std::chrono::milliseconds millisecond(1);
    const std::chrono::seconds second(1);
    return clause("\n  warehouse = ", details.warehouse.empty() ? "" : name(details.warehouse)) +
           text_clause("\n  schedule = ", details.schedule) +
           text_clause("\n  config = ", details.config) +
           text_clause("\n  timezone = ",
                       task.definition.time_zone == "UTC" ? "" : task.definition.time_zone) +
           number("user_task_timeout_ms", details.timeout / millisecond,
                  usual.timeout / millisecond) +
           number("task_auto_retry_attempts", details.retries, usual.retries) +
           number("suspend_task_after_num_failures", details.failures_before_suspension,
                  usual.failures_before_suspension) +
           number("user_task_minimum_trigger_interval_in_seconds",
                  details.trigger_interval / second, usual.trigger_interval / second) +
           clause("\n  finalize = ", reference(details.finalizes)) +
           clause("\n  after ", join(mapped(catalog::predecessors_of(catalog_, task),
                                            [&](ObjectId id) { return reference(id); }),
                                     ", ")) +
           clause("\n  when ", details.condition) + "\n  as " + task.definition.text;
  }

  static std::string routine(const Object& routine) {
    const catalog::RoutineDetails& details = routine.routine();
    const std::string& body = routine.definition.text;
    return parameters_as_written(routine) + clause("\n  returns ", result_as_written(routine)) +
           (details.handler.empty()
                ? "\n  language sql"
                : "\n  language python handler = " + string_literal(details.handler)) +
           (details.is_strict ? " strict" : "") + (details.is_immutable ? " immutable" : "") +
           text_clause(" comment = ", routine.comment) +
           (details.runs_as_caller ? " execute as caller" : "") + "\nas " +
           ((body + "$").find("$$") == std::string::npos ? "$$" + body + "$$"
                                                         : string_literal(body));
  }

  static std::string file_options(const Object& object) {
    std::string text;
    for (const auto& [key, values] : object.settings) {
      const std::string list = key == "FORMAT_NAME" ? string_literal(join(values, "."))
                                                    : join(mapped(values, string_literal), ", ");
      text += fmt::format(
          fmt::runtime(values.size() == 1 || key == "FORMAT_NAME" ? " {} = {}" : " {} = ({})"),
          lower(key), list);
    }
    return text;
  }

  const catalog::Catalog& catalog_;
  sql::Dialect dialect_;
  Names names_;
};

}  // namespace

std::string name_as_written(const std::string& name, sql::Dialect dialect) {
  if (is_plain_name(name, dialect)) return name;
  const std::string quote = dialect == sql::Dialect::Singdata ? "`" : "\"";
  return quote + replace_all(name, quote, quote + quote) + quote;
}

std::string type_as_written(const Column& column, sql::Dialect dialect) {
  const std::string& type = column.type.name();
  if (column.max_length > 0) return fmt::format("VARCHAR({})", column.max_length);
  if (!sql::is_warehouse(dialect)) return type;
  if (type == "TIMESTAMP") return "TIMESTAMP_NTZ";
  if (type == "TIMESTAMP WITH TIME ZONE") return "TIMESTAMP_LTZ";
  if (type == "BLOB") return "BINARY";
  if (dialect == sql::Dialect::Singdata) return column.type.is_text() ? "STRING" : type;
  if (column.type.is_json() || column.type.is_nested())
    return column.type.is_list() ? "ARRAY" : "VARIANT";
  return column.type.is_decimal() ? "NUMBER" + type.substr(type.find('(')) : type;
}

std::string parameters_as_written(const Object& routine) {
  const Strings& types = routine.routine().parameter_types;
  Strings parameters;
  for (const auto& parameter : routine.columns) {
    const sql::Dialect dialect = routine.definition.dialect;
    parameters.push_back(
        name_as_written(parameter.name, dialect) + " " +
        (types.empty() ? type_as_written(parameter, dialect) : types[parameters.size()]) +
        clause(" default ", parameter.default_value.text));
  }
  return "(" + join(parameters, ", ") + ")";
}

std::string result_as_written(const Object& routine) {
  const catalog::RoutineDetails& details = routine.routine();
  const auto written = [&](const Type& type) {
    return type_as_written({.type = type.name().starts_with('_') ? Type("JSON") : type},
                           routine.definition.dialect);
  };
  if (!details.returns_table)
    return details.returns_text.empty() ? written(details.returns) : details.returns_text;
  return "TABLE (" +
         join(mapped(details.result_columns,
                     [&](const Field& column) {
                       return name_as_written(column.name, routine.definition.dialect) + " " +
                              written(column.type);
                     }),
              ", ") +
         ")";
}

std::string ddl_of(Context& context, const sql::Show& show, Names names) {
  const Kind kind = show.container_kind.value_or(Kind::Table);
  const bool is_relation = kind == Kind::View || kind == Kind::DynamicTable;
  const ObjectPtr object = context.catalog().get(
      show.container.value_or(sql::Name()), is_relation ? Kind::Table : kind, context.state.path());
  return DdlWriter(context.catalog(), context.dialect,
                   object->kind == Kind::Database ? Names::Qualified : names)
      .statement(*object);
}

}  // namespace ingot::session
