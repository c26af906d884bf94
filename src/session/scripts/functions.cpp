#include "session/scripts/functions.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "access/confinement.h"
#include "access/statement_rules.h"
#include "access/visibility.h"
#include "base/ranges.h"
#include "base/restorer.h"
#include "ingest/runs.h"
#include "lineage/columns.h"
#include "query/access.h"
#include "query/history/history.h"
#include "query/named_arguments.h"
#include "session/admin/ddl_text.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/rewrites/constants.h"

namespace ingot::session {
namespace {

using query::NamedArguments;
using sql::string;

sql::ExprPtr as_value(const duck::Cell& text) {
  return sql::cast(text ? string(*text) : sql::null(), Type("VARCHAR"));
}

sql::Name name_in(const std::string& text) { return query::name_in_string(*string(text)); }

/// The files at a place such as @stage/folder or VOLUME v.
sql::FileQuery files_at(const std::string& place, sql::Dialect dialect) {
  if (!place.starts_with('@') && !sql::Cursor({place}, dialect).sees("VOLUME|USER|TABLE"))
    throw invalid(fmt::format("'{}' is not a stage", place), "Write '@stage/folder'.");
  const std::string written = place.starts_with('@') ? sql::string_literal(place) : place;
  const sql::FileQuery listed =
      std::get<sql::ListFiles>(sql::parse_statement({"LIST " + written}, dialect).action).files;
  return {listed.source};
}

class Functions final : public query::SessionFunctions {
 public:
  explicit Functions(Context& context) : context_(context) {}

  sql::ExprPtr value_of(const sql::Expr& call) override try {
    if (sql::is_call(call, "getvariable")) return variable(arguments(call, "NAME"));
    if (sql::is_call(call, "get_ddl")) return get_ddl(arguments(call, "KIND NAME QUALIFIED"));
    if (sql::is_call(call, "system$pipe_status")) return pipe_status(arguments(call, "PIPE"));
    if (!context_.state.task) throw invalid(upper(call.text) + " works only inside a task");
    return as_value(of_task(*context_.state.task, call));
  } catch (const Error& error) {
    throw error.at(call.offset);
  }

  sql::QueryPtr rows_of(const sql::Expr& call) override try {
    if (call.text == query::kColumnLineage) return column_lineage();
    if (sql::is_call(call, "result_scan")) return result_scan(arguments(call, "QUERY_ID"));
    if (sql::is_call(call, "directory")) return directory(arguments(call, "STAGE"));
    if (sql::is_call(call, "validate")) return validate(call);
    return infer_schema(call);
  } catch (const Error& error) {
    throw error.at(call.offset);
  }

 private:
  NamedArguments arguments(const sql::Expr& call, std::string_view names) const {
    return {context_.transaction, call, context_.environment(), names};
  }

  void authorize(const sql::Statement& equivalent) const {
    if (context_.options.is_confined) access::require_inside(equivalent, context_.dialect);
    const catalog::Catalog& names = context_.catalog();
    access::authorize(context_.rights(), names, context_.state.path(), equivalent,
                      context_.dialect);
  }

  sql::ExprPtr variable(const NamedArguments& given) const {
    const auto found = context_.state.variables.find(lower(given.required_text("NAME")));
    if (found == context_.state.variables.end()) return as_value({});
    return as_value(query::evaluate(context_.transaction,
                                    sql::parse_expr({found->second}, context_.dialect),
                                    Type("VARCHAR"), context_.environment()));
  }

  sql::ExprPtr get_ddl(const NamedArguments& given) const {
    // SHOW CREATE takes the same kinds and names.
    const std::string text =
        fmt::format("SHOW CREATE {} {}", replace_all(given.required_text("KIND"), "_", " "),
                    given.required_text("NAME"));
    const auto show = std::get<sql::Show>(sql::parse_statement({text}, context_.dialect).action);
    authorize({show});
    const Restorer whole(context_.visible, std::nullopt);
    context_.hide_unseen_objects();
    return string(
        ddl_of(context_, show,
               given.text("QUALIFIED", "BOOLEAN") == "true" ? Names::Qualified : Names::Bare));
  }

  sql::ExprPtr pipe_status(const NamedArguments& given) const {
    const ObjectPtr pipe =
        context_.rights().get(context_.catalog(), name_in(given.required_text("PIPE")), Kind::Pipe,
                              context_.state.path());
    context_.rights().require(*pipe, "MONITOR OPERATE");
    nlohmann::ordered_json status{
        {"executionState", pipe->pipe().is_paused ? "PAUSED" : "RUNNING"}};
    if (pipe->pipe().live_source) {
      const auto state =
          context_.catalog().progress(pipe->id).source.value_or(catalog::SourceState());
      if (state.backlog) status["backlog"] = *state.backlog;
      if (!state.fault.empty() && context_.rights().acts_for(pipe->definition))
        status["error"] = state.fault;
      return string(status.dump());
    }
    try {
      const ingest::Job job = ingest::job_of(context_.connection, context_.catalog(), *pipe);
      status["pendingFileCount"] = ingest::count_pending(context_.transaction, job);
      const ObjectPtr table = job.table(context_.catalog());
      const sql::ExprPtr is_own = sql::all_of(
          {sql::equal(sql::name("table_id"), sql::integer(table ? table->id : pipe->id)),
           sql::equal(sql::name("pipe_name"), string(pipe->name)),
           sql::infix(sql::name("rows_loaded"), ">", sql::integer(0))});
      sql::Query last = *sql::select(
          {sql::name("file"),
           sql::call("strftime", {sql::name("load_time"), string("%Y-%m-%dT%H:%M:%S.%gZ")})},
          sql::table({catalog::kInternalSchema, "loads"}), is_own);
      last.order = {{sql::name("load_id"), sql::Direction::Descending}};
      last.limit = sql::integer(1);
      for (const auto& row : context_.transaction.run(sql::share(last)).all_rows()) {
        status["lastIngestedFilePath"] = row[0].value_or("");
        status["lastIngestedTimestamp"] = row[1].value_or("");
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Invalid) throw;
      status["executionState"] = "STALLED_EXECUTION_ERROR";
      status["error"] = error.message();
    }
    context_.connection.use_time_zone(context_.state.time_zone);
    return string(status.dump());
  }

  duck::Cell predecessor_value(const RunningTask& task, const duck::Cell& wanted) const {
    const catalog::Catalog& catalog = context_.catalog();
    const auto earlier = filtered(catalog::predecessors_of(catalog, *task.task), [&](ObjectId id) {
      return !wanted || same_name(catalog.get(id).name, name_in(*wanted).parts.back());
    });
    if (earlier.size() != 1)
      throw invalid(
          fmt::format("{} has {} predecessor{}", task.task->name,
                      earlier.empty() ? "no" : "more than one", wanted ? " " + *wanted : ""),
          "Name a task of its AFTER clause.");
    const auto value = task.run->return_values.find(earlier[0]);
    return value == task.run->return_values.end() ? duck::Cell() : value->second;
  }

  duck::Cell runtime_info(const RunningTask& task, const std::string& key) const {
    const std::map<std::string, std::string> known{
        {"CURRENT_TASK_NAME", full_name(*task.task)},
        {"CURRENT_ROOT_TASK_NAME", full_name(*task.root)},
        {"CURRENT_ROOT_TASK_UUID", std::to_string(task.root->id)},
        {"CURRENT_TASK_GRAPH_RUN_GROUP_ID", std::to_string(task.run->id)},
        {"CURRENT_TASK_GRAPH_ORIGINAL_SCHEDULED_TIMESTAMP",
         format_time(task.run->scheduled) + "+00:00"}};
    if (known.contains(upper(key))) return known.at(upper(key));
    throw unsupported(
        fmt::format("SYSTEM$TASK_RUNTIME_INFO has no '{}'", key),
        "It has " + join(mapped(known, [](const auto& entry) { return entry.first; }), ", ") + ".");
  }

  std::string full_name(const Object& task) const {
    return join({context_.catalog().database_of(task.id).name,
                 context_.catalog().schema_of(task.id).name, task.name},
                ".");
  }

  duck::Cell of_task(const RunningTask& task, const sql::Expr& call) const {
    const NamedArguments given = arguments(call, "VALUE");
    if (sql::is_call(call, "system$current_user_task_name")) return full_name(*task.task);
    if (sql::is_call(call, "system$task_runtime_info"))
      return runtime_info(task, given.required_text("VALUE"));
    if (sql::is_call(call, "system$get_predecessor_return_value"))
      return predecessor_value(task, given.text("VALUE"));
    if (sql::is_call(call, "system$set_return_value"))
      return task.run->return_values[task.task->id] = given.required_text("VALUE");
    const std::string& config = task.root->task().config;
    const duck::Cell path = given.text("VALUE");
    if (config.empty() || !path) return config.empty() ? duck::Cell() : config;
    const sql::ExprPtr member =
        sql::call("_variant_text", {sql::call("_variant_at", {string(config), string(*path)})});
    return context_.transaction.run(sql::select({member})).all_rows().at(0).at(0);
  }

  sql::QueryPtr column_lineage() const {
    const access::Rights rights = context_.rights();
    return lineage::column_lineage_rows(
        context_.transaction, query::visible_part(context_.transaction, context_.environment()),
        [&](const Object& object) { return !object.access.is_secure || rights.owns(object); },
        [&](const std::string& message) {
          context_.warn(
              {rights.is_admin() ? message : "the lineage of a definition that fails is left out"});
        });
  }

  // A number counts statements as LAST_QUERY_ID does.
  sql::QueryPtr result_scan(const NamedArguments& given) const {
    std::string id = given.text("QUERY_ID").value_or("-1");
    if (const auto number = parse_integer(id))
      id =
          query::evaluate(context_.transaction, sql::call("last_query_id", {sql::integer(*number)}),
                          Type("VARCHAR"), context_.environment())
              .value_or("NULL");
    return context_.state.results.rows_of(id, context_.instance.warehouse.erasures);
  }

  sql::QueryPtr directory(const NamedArguments& given) const {
    const sql::FileQuery files = files_at(given.required_text("STAGE"), context_.dialect);
    authorize({files});
    const ingest::Location location(context_.connection, context_.catalog(), files,
                                    context_.environment());
    query::RowsBuilder rows(
        "relative_path url size:BIGINT last_modified_time:TIMESTAMP last_modified:TIMESTAMP "
        "file_url");
    for (const auto& file : location.list_stored()) {
      const std::string name = location.name_of(file);
      const std::string relative = name.substr(location.base().rfind('/') + 1);
      rows.add({string(relative), string(name), sql::integer(file.size),
                sql::timestamp(file.modified), sql::timestamp(file.modified), string(name)});
    }
    return rows.query();
  }

  sql::QueryPtr validate(const sql::Expr& call) const {
    if (call.args.size() != 2 || call.args[0]->kind != sql::ExprKind::Name ||
        !same_name(call.args[1]->text, "_last"))
      throw unsupported("VALIDATE takes a table and JOB_ID => '_last'",
                        "sys.load_errors has the bad rows of every load.");
    const ObjectId table =
        context_.rights()
            .get(context_.catalog(), {call.args[0]->path}, Kind::Table, context_.state.path())
            ->id;
    const sql::QueryPtr last = sql::select({sql::call("max", {sql::name("load_time")})},
                                           sql::table({catalog::kInternalSchema, "loads"}),
                                           sql::equal(sql::name("table_id"), sql::integer(table)));
    return query::with_visible_history(
        load_errors_of(table, sql::in_query(sql::name("load_time"), last)), context_.rights());
  }

  sql::FileQuery files_to_infer(const sql::Expr& call, const NamedArguments& given) const {
    sql::FileQuery files = files_at(given.required_text("LOCATION"), context_.dialect);
    // A SELECT in Singdata's form infers names and types.
    files.source.form = sql::FileSource::Form::Volume;
    files.select = {fmt::format("SELECT * FROM {}", sql::kFiles)};
    if (const auto format = given.text("FILE_FORMAT"))
      files.options.push_back({"FORMAT_NAME", name_in(*format).parts});
    for (const auto& argument : call.args) {
      if (!same_name(argument->alias, "FILES")) continue;
      const sql::Exprs names = argument->args.empty() ? sql::Exprs{argument} : argument->args;
      files.options.push_back({"FILES", mapped(names, std::mem_fn(&sql::Expr::text))});
    }
    return files;
  }

  sql::QueryPtr infer_schema(const sql::Expr& call) const {
    const NamedArguments given = arguments(
        call, "LOCATION FILE_FORMAT FILES IGNORE_CASE MAX_FILE_COUNT MAX_RECORDS_PER_FILE KIND");
    const sql::FileQuery files = files_to_infer(call, given);
    authorize({files});
    const bool has_positions =
        ingest::Location(context_.connection, context_.catalog(), files, context_.environment())
            .options()
            .format.type == files::FileType::Csv;
    const bool ignores_case = given.text("IGNORE_CASE", "BOOLEAN") == "true";
    query::RowsBuilder rows(
        "COLUMN_NAME TYPE NULLABLE:BOOLEAN EXPRESSION FILENAMES ORDER_ID:BIGINT");
    select_from_files(context_, files, [&](const sql::QueryPtr& selected, const Strings& names) {
      int64_t position = 0;
      for (const auto& [name, type] : context_.connection.describe(selected)) {
        const std::string written = type_as_written({.type = type}, sql::Dialect::Snowflake);
        const std::string value = has_positions
                                      ? fmt::format("${}", position + 1)
                                      : "$1:" + name_as_written(name, sql::Dialect::Snowflake);
        rows.add({string(ignores_case ? upper(name) : name), string(written), sql::boolean(true),
                  string(fmt::format("{}::{}", value, written)), string(join(names, ", ")),
                  sql::integer(position++)});
      }
    });
    return rows.query();
  }

  Context& context_;
};

}  // namespace

std::shared_ptr<query::SessionFunctions> session_functions_of(Context& context) {
  return std::make_shared<Functions>(context);
}

}  // namespace ingot::session
