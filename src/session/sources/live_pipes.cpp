#include "session/sources/live_pipes.h"

#include "base/ranges.h"

namespace ingot::session {
namespace {

// A client could otherwise have the server send its files, or its own secrets, to any host.
void require_no_local_secrets(const Context& context, const connectors::Settings& settings) {
  if (context.options.is_confined && settings.reads_local_secrets())
    throw Error(ErrorKind::Denied,
                "permission denied: a client cannot have a connection read the server's files, or "
                "Ingot's own variables",
                "Create it with ingot sql, on the server's machine.");
}

}  // namespace

ingest::Notice notices_to(const Listener& listener) {
  return [listener](const std::string& message) {
    if (listener) listener({sql::Diagnostic::Level::Notice, message});
  };
}

void create_connection(Context& context, Creation& creation) {
  Object& object = creation.object;
  const auto is_comment = [](const sql::FileOption& option) { return option.key == "COMMENT"; };
  for (const auto& comment : filtered(creation.statement.file_options, is_comment))
    object.comment = join(comment.values, "");
  const connectors::Settings settings =
      ingest::checked_settings(filtered(creation.statement.file_options, std::not_fn(is_comment)),
                               absolute_folder(context.state));
  require_no_local_secrets(context, settings);
  if (creation.existing && creation.statement.if_exists == sql::IfExists::Alter)
    object.id = creation.existing->id;
  Strings shown;
  for (const auto& [key, value] : settings.written) {
    object.settings[key] = {value};
    shown.push_back(join({key, value}, " = "));
  }
  object.definition = context.definition(join(shown, "; "), 0);
  object.definition.folder = settings.folder;
  creation.commit_name(context);
}

void create_live_pipe(Context& context, Creation& creation, const sql::LiveSource& source) {
  Object& pipe = creation.object;
  pipe.edit<catalog::PipeDetails>().live_source = source.kind;
  if (!source.settings.empty())
    require_no_local_secrets(context,
                             ingest::checked_settings(source.settings, pipe.definition.folder));
  creation.commit_name(context);
  const ObjectPtr defined = context.catalog().find(pipe.id);
  try {
    ingest::check_definition(context.connection, context.catalog(), defined);
  } catch (const Error& error) {
    throw error.at(creation.statement.name.offset);
  }
  if (context.options.only_defines || pipe.pipe().is_paused) return;
  // A source that is not set up leaves no pipe behind.
  if (source.kind != sql::LiveSource::Kind::Topic || context.in_explicit_transaction ||
      context.options.is_rehearsal)
    ingest::shape_tables(context.transaction, defined, notices_to(context.options.listener));
  if (context.options.is_rehearsal) return;
  context.after_commit = [&connection = context.connection, listener = context.options.listener,
                          id = pipe.id, name = creation.statement.name] {
    try {
      run_live_pipe(connection, id, listener);
    } catch (const Error& error) {
      throw error.within(
          fmt::format("the pipe {} is created, and its first load failed", name.text()));
    }
  };
}

ingest::SourceRun run_live_pipe(storage::Connection& connection, ObjectId pipe,
                                const Listener& listener) {
  ingest::SourceRun outcome = ingest::catch_up(connection, pipe, notices_to(listener));
  if (listener && !outcome.fault.empty())
    listener({sql::Diagnostic::Level::Warning, outcome.fault});
  return outcome;
}

ingest::Loads load_live_pipe(storage::Connection& connection, const Object& pipe,
                             const Listener& listener) {
  const ingest::SourceRun outcome = run_live_pipe(connection, pipe.id, listener);
  ingest::Loads loads;
  for (const auto& [id, source, counts] : outcome.tables) {
    if (counts.inserted == 0 && counts.deleted == 0 && outcome.rejected == 0) continue;
    loads.push_back(
        {.file = source,
         .state =
             outcome.rejected > 0 ? ingest::LoadState::PartiallyLoaded : ingest::LoadState::Loaded,
         .rows_loaded = counts.inserted,
         .rows_rejected = outcome.rejected,
         .note = counts.deleted > 0 ? counted(counts.deleted, "row") + " replaced or deleted" : "",
         .pipe = pipe.name});
  }
  return loads;
}

void release_slots(storage::Connection& connection, const Listener& listener) {
  for (const Error& failure : ingest::drop_abandoned_slots(connection, ingest::Attempts::First)) {
    if (listener)
      listener({sql::Diagnostic::Level::Warning, failure.message(), kNoOffset, "", failure.hint()});
  }
}

void run(Context& /*context*/, const sql::LiveSource& source) {
  throw invalid("only a pipe reads from a connection, as it keeps the position",
                "Write CREATE PIPE name AS before this statement.", source.target.offset);
}

}  // namespace ingot::session
