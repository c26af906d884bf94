#include "server/postgres/statements.h"
#include "sql/blocks.h"

// The members of Statements that begin and end transactions and savepoints.
namespace ingot::server::postgres {
namespace {

using sql::TransactionControl;

// "on" for READ ONLY, and "off" for READ WRITE.
std::optional<std::string> access_mode_in(sql::Cursor& in) {
  in.until({"READ ONLY|WRITE"});
  return in.at_end() ? std::nullopt : std::optional(in.sees("READ ONLY") ? "on" : "off");
}

}  // namespace

bool ends_transaction(const sql::Cursor& in) {
  return in.sees("COMMIT|END|ROLLBACK|ABORT") && !sql::sees_savepoint(in);
}

char Statements::status() const {
  return session_.is_aborted() ? 'E' : session_.in_transaction() || was_begun_ ? 'T' : 'I';
}

void Statements::begin_batch() {
  is_batch_ = was_begun_ = true;
  settings_.push_level();
}

void Statements::end_batch() {
  if (!is_batch_) return;
  const bool has_written = has_written_;
  end_transaction(Ending::Commit);
  has_committed_ = has_committed_ || has_written;
}

void Statements::fail() {
  if (is_batch_) return end_transaction(Ending::Rollback);
  begin_if_asked();
  cursors_.roll_back(savepoints_.size());
  session_.abort();
}

void Statements::begin_if_asked() {
  if (!std::exchange(was_begun_, false)) return;
  free_session();
  session_.execute({"", {TransactionControl::Begin}});
  for (const auto& name : savepoints_) session_.execute({"", {sql::Savepoint{.name = name}}});
}

void Statements::end_transaction(Ending ending) {
  was_begun_ = is_batch_ = has_written_ = false;
  savepoints_.clear();
  try {
    if (ending == Ending::Commit) {
      cursors_.commit();
      if (session_.in_transaction()) session_.execute({"", {TransactionControl::Commit}});
      return settings_.end_transaction();
    }
  } catch (const Error&) {
    end_transaction(Ending::Rollback);
    throw;
  }
  cursors_.roll_back(0);
  session_.abandon();
  settings_.return_to_level(0);
  settings_.end_transaction();
}

std::optional<Answer> Statements::control(sql::Cursor in) {
  if ((sql::begins_transaction(in.peek(1)) && in.accept("BEGIN")) || in.accept("START TRANSACTION"))
    return begin(in);
  return ends_transaction(in) ? std::optional(end(in)) : std::nullopt;
}

Answer Statements::begin(sql::Cursor& in) {
  const std::string tag = in.previous().is("BEGIN") ? "BEGIN" : "START TRANSACTION";
  session_.require_not_aborted();
  // As in Postgres, the batch so far becomes part of the transaction.
  const bool was_batch = std::exchange(is_batch_, false);
  if (status() == 'I') {
    was_begun_ = true;
    settings_.push_level();
  } else if (!was_batch) {
    wire_.send_report("WARNING", "25001", "a transaction is already open");
  }
  if (const auto mode = access_mode_in(in)) settings_.set("transaction_read_only", *mode);
  return {tag};
}

Answer Statements::end(sql::Cursor& in) {
  const bool commits = in.next().is("COMMIT END") && !session_.is_aborted();
  in.accept("WORK|TRANSACTION");
  const bool chains = in.accept("AND CHAIN");
  in.accept("AND NO CHAIN");
  in.accept(";");
  in.expect_end();
  if (chains && (status() == 'I' || is_batch_))
    throw invalid("AND CHAIN needs a transaction").with(Condition::NoActiveTransaction);
  const bool was_read_only = settings_.is_on("transaction_read_only");
  end_transaction(commits ? Ending::Commit : Ending::Rollback);
  if (chains) {
    was_begun_ = true;
    settings_.push_level();
    settings_.set("transaction_read_only", was_read_only ? "on" : "off");
  }
  return {commits ? "COMMIT" : "ROLLBACK"};
}

Answer Statements::savepoint(const std::string& text) {
  using Verb = sql::Savepoint::Verb;
  const session::Parsed statement = session::parse(text, dialect());
  const auto& [verb, name] = std::get<sql::Savepoint>(statement.statement.action);
  if (status() == 'I' || is_batch_)
    throw invalid("a savepoint needs a transaction", "BEGIN one first.")
        .with(Condition::NoActiveTransaction);
  if (verb != Verb::RollBack) session_.require_not_aborted();
  if (verb == Verb::Set) savepoints_.push_back(name);
  const auto latest = std::ranges::find(savepoints_.rbegin(), savepoints_.rend(), name);
  if (latest == savepoints_.rend())
    throw invalid("there is no savepoint " + name).with(Condition::UndefinedSavepoint);
  const auto depth = static_cast<size_t>(savepoints_.rend() - latest);
  if (verb == Verb::RollBack) {
    cursors_.roll_back(depth);
    free_session();
  }
  if (session_.in_transaction()) session_.execute(statement);
  savepoints_.resize(verb == Verb::Release ? depth - 1 : depth);
  switch (verb) {
    case Verb::Set: settings_.push_level(); return {"SAVEPOINT"};
    case Verb::RollBack: settings_.return_to_level(depth); return {"ROLLBACK"};
    case Verb::Release: break;
  }
  settings_.keep_levels(depth);
  cursors_.release(depth - 1);
  return {"RELEASE"};
}

std::optional<Answer> Statements::set_transaction(sql::Cursor in) {
  const bool lasts = in.accept("SET SESSION CHARACTERISTICS");
  if (!lasts && !in.accept("SET TRANSACTION")) return std::nullopt;
  if (const auto mode = access_mode_in(in); mode && (lasts || status() != 'I'))
    settings_.set(lasts ? "default_transaction_read_only" : "transaction_read_only", *mode);
  return Answer{"SET"};
}

}  // namespace ingot::server::postgres
