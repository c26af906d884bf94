#include "access/confinement.h"
#include "access/secrets.h"
#include "access/statement_rules.h"
#include "base/limits.h"
#include "base/restorer.h"
#include "session/statements.h"

// The members of Session that authorize each statement and put it in the query history.

namespace ingot::session {

bool Session::authorize(const Parsed& parsed, const catalog::Catalog& names,
                        const access::Rights& rights) const {
  const auto& action = parsed.statement.action;
  const auto* control = std::get_if<sql::TransactionControl>(&action);
  if (control && *control == sql::TransactionControl::Rollback) return false;
  rights.require_valid_login(instance_.warehouse.options().clock->now());
  access::authorize(rights, names, state_.path(), parsed.statement, parsed.dialect);
  const auto* pipe = std::get_if<sql::RunPipe>(&action);
  const auto* task = std::get_if<sql::ExecuteTask>(&action);
  const ObjectPtr run = task                 ? names.find(task->task, Kind::Task, state_.path())
                        : pipe && pipe->pipe ? names.find(*pipe->pipe, Kind::Pipe, state_.path())
                                             : nullptr;
  return run && !rights.acts_for(run->definition);
}

std::optional<Rows> Session::run_authorized(const Parsed& parsed) {
  if (options_.is_confined) access::require_inside(parsed.statement, parsed.dialect);
  const bool is_free =
      options_.is_authorized || (state_.actor.is_owner() && state_.actor.token.empty());
  if (is_free && !state_.search_path) return run(parsed);
  const storage::CatalogPtr names = explicit_ ? explicit_->peek() : instance_.warehouse.catalog();
  state_.follow_search_path(*names);
  checked_epoch_ = names->epoch();
  if (is_free || !authorize(parsed, *names,
                            explicit_ ? access::Rights(*explicit_, state_.actor)
                                      : access::Rights(names, state_.actor)))
    return run(parsed);
  const Restorer quiet(options_.listener, nullptr);
  try {
    run(parsed);
    return std::nullopt;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled || error.condition() == Condition::ActiveTransaction)
      throw;
    throw Error(error.kind(), "it failed", "Only its owner gets the cause.");
  }
}

std::optional<Rows> Session::logged(const Parsed* parsed,
                                    const std::function<std::optional<Rows>()>& work) {
  const Time start = SystemClock().now();
  try {
    std::optional<Rows> rows = guarded(work);
    if (!parsed || !wants_columns_only(parsed->statement)) log(start, nullptr);
    return rows;
  } catch (const Error& error) {
    log(start, &error);
    throw;
  }
}

void Session::log(Time start, const Error* error) {
  if (text_.empty() || options_.is_rehearsal || options_.only_defines ||
      instance_.warehouse.options().is_scratch)
    return;
  const storage::CatalogPtr catalog = instance_.warehouse.catalog();
  if (catalog->get(catalog::kAccount).retention == Duration::zero()) return;
  const access::Rights rights(catalog, state_.actor);
  const ObjectPtr schema = rights.catalog().find(state_.schema);
  const std::string text = text_.substr(0, limits::kLoggedBytes);
  logged_ = {.session = state_.id,
             .number = logged_.number + 1,
             .query_id = error || state_.statement_ids.empty() ? "" : state_.statement_ids.back(),
             .user = state_.actor.caller == 0 ? state_.actor.user : 0,
             .user_name = state_.task ? "SYSTEM" : rights.user_name(),
             .role_name = rights.role_name(),
             .database = schema && rights.catalog().find(schema->parent)
                             ? rights.catalog().get(schema->parent).name
                             : "",
             .schema = schema ? schema->name : "",
             .text = access::without_secrets(text, state_.dialect()),
             .start = start,
             .end = SystemClock().now()};
  if (!error) return write_log();
  logged_.error_code = error->sqlstate();
  // The error may quote a secret that has been blanked in the text.
  logged_.error =
      logged_.text == text || error->kind() == ErrorKind::Denied ? error->message() : "(withheld)";
  write_log();
}

void Session::write_log() {
  if (!audit_log_.append(logged_) && !std::exchange(has_lost_entries_, true))
    diagnostic({sql::Diagnostic::Level::Warning,
                "the query history cannot be written, so statements are missing from it"});
}

void Session::log_failure(const std::string& text, const Error& error) {
  text_ = text;
  log(SystemClock().now(), &error);
}

void Session::log_late_failure(const Error& error) {
  if (logged_.number == 0) return;
  logged_.error_code = error.sqlstate();
  logged_.error = logged_.text == text_ ? error.message() : "(withheld)";
  logged_.end = SystemClock().now();
  write_log();
}

}  // namespace ingot::session
