#include "cli/runner.h"

#include <iomanip>
#include <iostream>

#include "base/ranges.h"
#include "cli/messages.h"

namespace ingot::cli {

Runner::Runner(session::Instance& instance, session::SessionOptions session, RunOptions options,
               const Console& console)
    : options_(options),
      console_(console),
      session_(instance, listening(std::move(session))),
      watcher_(session_.activity(), console) {
  if (console.shows_progress) session_.connection().track_progress();
}

session::SessionOptions Runner::listening(session::SessionOptions options) {
  options.subscribes = true;
  options.listener = [this](const sql::Diagnostic& diagnostic) {
    watcher_.write(format_diagnostic(diagnostic, diagnostic.offset == kNoOffset
                                                     ? std::nullopt
                                                     : std::optional(place(diagnostic.offset))));
  };
  return options;
}

project::Place Runner::place(Offset offset) const {
  return project::Place::in(source_, session_.statement_text(), line_, offset);
}

Interpreter::InputState Runner::feed(const std::string& text, const std::string& source,
                                     Piece piece) {
  source_ = source;
  script_.append(text);
  if (piece == Piece::Last) script_.close();
  bool wants_more = true;
  for (std::optional<sql::ScriptStatement> statement;
       wants_more && (statement = script_.next(session_.state().dialect()));)
    wants_more = run(*statement);
  if (piece == Piece::Last || !wants_more) discard();
  return {wants_more, script_.is_unfinished(session_.state().dialect()), session_.in_transaction()};
}

Strings Runner::names() {
  Strings names;
  const auto catalog = session_.instance().warehouse.catalog();
  for (const auto& [id, object] : catalog->objects()) {
    if (!catalog->is_live(id) || object->kind == catalog::Kind::Database ||
        object->kind == catalog::Kind::Schema)
      continue;
    append(names, concatenated({object->name, catalog->display_name(id)},
                               mapped(object->columns, std::mem_fn(&catalog::Column::name))));
  }
  return names;
}

bool Runner::run(const sql::ScriptStatement& statement) {
  line_ = statement.line;
  const Stopwatch watch;
  watcher_.start();
  try {
    std::optional<session::Rows> rows = session_.execute(statement.text);
    if (rows && rows->subscription)
      write_stream(console_.out, *rows->subscription, options_.format);
    const bool was_interrupted = watcher_.stop();
    if (rows && !rows->subscription) write_rows(console_.out, *rows, options_.format);
    if (options_.timing)
      console_.err << "Time: " << std::fixed << std::setprecision(1) << watch.milliseconds()
                   << " ms\n";
    if (was_interrupted) console_.err << format_cancellation();
    has_failed_ = has_failed_ || was_interrupted;
    return !was_interrupted;
  } catch (const Error& error) {
    const bool was_interrupted = watcher_.stop();
    console_.err << format_message("Error", error.message(), error.hint(), place(error.offset()));
    has_failed_ = true;
    return options_.keep_going && !was_interrupted;
  }
}

bool Runner::finish() {
  if (session_.in_transaction())
    console_.err << format_message("Warning",
                                   "a transaction was still open, and has been rolled back",
                                   "End it with COMMIT to keep its changes.");
  return !has_failed_;
}

}  // namespace ingot::cli
