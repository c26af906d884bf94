#include "session/dml/pipes.h"

#include "base/ranges.h"
#include "session/ddl/creation.h"
#include "session/ddl/options.h"
#include "session/sources/live_pipes.h"

namespace ingot::session {
namespace {

using ingest::LoadState;
using Level = sql::Diagnostic::Level;

constexpr int64_t kMostFilesReported = 10;

using Topic = sql::Diagnostic::Topic;

void tell(const Listener& listener, Level level, const Strings& messages,
          Topic topic = Topic::Other) {
  if (!listener) return;
  for (int64_t i = 0; i < std::min(kMostFilesReported, std::ssize(messages)); ++i)
    listener({.level = level, .message = messages[i], .topic = topic});
  if (std::ssize(messages) > kMostFilesReported)
    listener({level, "and so for " +
                         counted(std::ssize(messages) - kMostFilesReported, "more file") +
                         "; see sys.load_history"});
}

ingest::Job pipe_job(Context& context, const catalog::Catalog& catalog, const Object& pipe) {
  return with_listener(ingest::job_of(context.connection, catalog, pipe), context.options.listener);
}

ingest::Loads load_pipe(Context& context, const catalog::Catalog& catalog, const Object& pipe,
                        const std::string& prefix = "") {
  if (pipe.pipe().live_source)
    return load_live_pipe(context.connection, pipe, context.options.listener);
  return run_pipe(context.connection, pipe_job(context, catalog, pipe), context.options.listener,
                  prefix)
      .loads;
}

query::RowsBuilder as_load_rows(const ingest::Loads& loads) {
  query::RowsBuilder rows(
      "pipe_name file state rows_loaded:BIGINT rows_rejected:BIGINT error note");
  for (const auto& load : loads) {
    rows.add({sql::string(load.pipe), sql::string(load.file), sql::string(to_string(load.state)),
              sql::integer(load.rows_loaded), sql::integer(load.rows_rejected),
              sql::text_or_null(load.error), sql::text_or_null(load.note)});
  }
  return rows;
}

ingest::Loads perform(Context& context, const sql::RunPipe& statement, const sql::Name& name) {
  const auto catalog = context.transaction.peek();
  const ObjectPtr pipe = catalog->get(name, Kind::Pipe, context.state.path());
  if (pipe->pipe().live_source &&
      (statement.task != sql::RunPipe::Task::Load || !statement.prefix.empty()))
    throw invalid(fmt::format("the pipe {} reads no files", name.text()), {}, name.offset);
  if (statement.task == sql::RunPipe::Task::Retract)
    return ingest::retract(context.transaction, pipe_job(context, *catalog, *pipe),
                           statement.files);
  if (statement.task == sql::RunPipe::Task::Reload)
    return ingest::reload(context.transaction, pipe_job(context, *catalog, *pipe), statement.files);
  if (pipe->pipe().is_paused)
    throw invalid(fmt::format("the pipe {} is paused", name.text()),
                  fmt::format("Run ALTER PIPE {} SET PIPE_EXECUTION_PAUSED = FALSE.", name.text()),
                  name.offset);
  if (!context.options.is_rehearsal) return load_pipe(context, *catalog, *pipe, statement.prefix);
  if (!pipe->pipe().live_source)
    ingest::shape_table(context.transaction, pipe_job(context, *catalog, *pipe));
  return {};
}

}  // namespace

ingest::Job with_listener(ingest::Job job, const Listener& listener) {
  if (listener)
    job.notice = [listener](const std::string& message) { listener({Level::Notice, message}); };
  return job;
}

void report(const ingest::Loads& loads, const Listener& listener) {
  Strings failures;
  Strings warnings;
  Strings notices;
  for (const auto& load : loads) {
    if (load.is_stuck()) failures.push_back("not loaded: " + load.fault());
    if (load.state == LoadState::PartiallyLoaded)
      warnings.push_back(counted(load.rows_rejected, "bad row") +
                         " kept in sys.load_errors, the first at " + load.fault());
    if (load.state == LoadState::Duplicate)
      notices.push_back("skipped " + load.file + ", which has " + load.note);
    if (load.has_rows() && !load.note.empty()) notices.push_back(load.file + ": " + load.note);
  }
  tell(listener, Level::Notice, notices);
  tell(listener, Level::Warning, failures, Topic::FileNotLoaded);
  tell(listener, Level::Warning, warnings);
}

ingest::PipeRun run_pipe(storage::Connection& connection, const ingest::Job& job,
                         const Listener& listener, const std::string& prefix) {
  if (job.location.is_missing())
    tell(listener, Level::Warning,
         {"there is no file or folder " + job.location.name() + " yet, for " +
          job.copy.table.text()});
  ingest::PipeRun pipe_run = ingest::run_pipe(connection, job, prefix);
  report(
      concatenated(filtered(pipe_run.loads, std::not_fn(&ingest::Load::is_stuck)), pipe_run.stuck),
      listener);
  tell(listener, Level::Notice, mapped(pipe_run.unfinished, [](const std::string& file) {
         return file + " is still being written, and waits for the next load";
       }));
  if (!pipe_run.overlapping_pipe.empty())
    tell(listener, Level::Warning,
         {job.pipe + " skips the files that " + pipe_run.overlapping_pipe +
          " has loaded, as a table takes each file once; give each pipe its own table or folder"});
  return pipe_run;
}

ingest::Loads load_running_pipes(Context& context) {
  const auto catalog = context.transaction.peek();
  ingest::Loads loads;
  std::optional<Error> failure;
  for (const auto& pipe :
       context.options.is_rehearsal ? std::vector<ObjectPtr>() : catalog->live(Kind::Pipe)) {
    try {
      if (!pipe->pipe().is_paused) append(loads, load_pipe(context, *catalog, *pipe));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Cancelled) throw;
      if (failure) context.warn({failure->message()});
      failure = error.within(fmt::format("the pipe {} failed", catalog->display_name(pipe->id)))
                    .at(kNoOffset);
    }
  }
  context.connection.use_time_zone(context.state.time_zone);
  // The failure is deferred, so that the other pipes and the refreshes still run.
  if (failure) context.after_commit = [failure] { throw Error(*failure); };
  return loads;
}

Rows run(Context& context, const sql::RunPipe& statement) {
  if (statement.task == sql::RunPipe::Task::Load) context.refuse_in_transaction("a pipe's load");
  const ingest::Loads loads =
      statement.pipe ? perform(context, statement, *statement.pipe) : load_running_pipes(context);
  if (statement.task == sql::RunPipe::Task::Reload) report(loads, context.options.listener);
  context.connection.use_time_zone(context.state.time_zone);
  return context.rows_of(as_load_rows(loads));
}

void create_pipe(Context& context, Creation& creation) {
  const sql::Create& statement = creation.statement;
  Object& pipe = creation.object;
  if (creation.existing)
    std::tie(pipe.id, pipe.created) = std::tie(creation.existing->id, creation.existing->created);
  apply_options(context, pipe, statement.options, Occasion::Create);
  pipe.definition = context.definition(statement.body.text, context.state.schema);
  pipe.definition.folder = absolute_folder(context.state);
  const sql::Statement body = sql::parse_statement(statement.body, context.dialect);
  if (const auto* source = std::get_if<sql::LiveSource>(&body.action))
    return create_live_pipe(context, creation, *source);
  const auto& copy = std::get<sql::CopyInto>(body.action);
  ingest::check_settings(context.catalog(), copy.files.options, context.environment(),
                         copy.files.source.path);
  const ingest::Job job = with_listener(
      {context.connection, context.catalog(), copy, query::Environment::of(pipe.definition), &pipe},
      context.options.listener);
  for (const auto& key : job.options().idle) context.notice(key + " has no effect");
  if (const ObjectPtr table = job.table(context.catalog())) {
    for (const auto& column : copy.columns) table->column(column);
  }
  creation.commit_name(context);
  if (context.options.only_defines || pipe.pipe().is_paused) return;
  if (context.in_explicit_transaction || context.options.is_rehearsal)
    return static_cast<void>(ingest::shape_table(context.transaction, job));
  context.after_commit = [&connection = context.connection, listener = context.options.listener,
                          job, name = statement.name] {
    try {
      run_pipe(connection, job, listener);
    } catch (const Error& error) {
      throw error.within(
          fmt::format("the pipe {} is created, and its first load failed", name.text()));
    }
  };
}

}  // namespace ingot::session
