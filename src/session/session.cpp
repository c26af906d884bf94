#include "session/session.h"

#include <utility>

#include "access/audit_table.h"
#include "access/statement_rules.h"
#include "exchange/publishing.h"
#include "lineage/open_lineage.h"
#include "query/history/history.h"
#include "session/sources/live_pipes.h"
#include "session/statements.h"
#include "session/variables.h"
#include "sql/rewrites/constants.h"
#include "storage/plain_views.h"
#include "storage/purge.h"
#include "storage/writes.h"

namespace ingot::session {
namespace {

// Such a statement's few rows are always read as text, so that RESULT_SCAN has them.
bool is_listing(const sql::Statement& statement) {
  return std::visit(
      []<class Action>(const Action& /*action*/) {
        return std::is_same_v<Action, sql::Show> || std::is_same_v<Action, sql::ShowAccess> ||
               std::is_same_v<Action, sql::Describe> || std::is_same_v<Action, sql::ListFiles> ||
               std::is_same_v<Action, sql::CopyInto> || std::is_same_v<Action, sql::Unload> ||
               std::is_same_v<Action, sql::RemoveFiles>;
      },
      statement.action);
}

bool may_drop_pipes(const sql::Statement& statement) {
  const auto* create = std::get_if<sql::Create>(&statement.action);
  return create ? create->if_exists != sql::IfExists::Fail &&
                      (create->kind == Kind::Pipe || create->kind == Kind::Schema ||
                       create->kind == Kind::Database)
                : std::holds_alternative<sql::Drop>(statement.action) ||
                      std::holds_alternative<sql::RunPipe>(statement.action) ||
                      std::holds_alternative<sql::TransactionControl>(statement.action);
}

}  // namespace

bool wants_columns_only(const sql::Statement& statement) {
  const auto* select = std::get_if<sql::Select>(&statement.action);
  const auto* write = std::get_if<sql::Write>(&statement.action);
  return (select && select->wants_columns_only) || (write && write->wants_columns_only);
}

bool changes_the_warehouse(const sql::Statement& statement) {
  return !wants_columns_only(statement) && !std::holds_alternative<sql::Select>(statement.action) &&
         !std::holds_alternative<sql::Show>(statement.action) &&
         !std::holds_alternative<sql::ShowAccess>(statement.action) &&
         !std::holds_alternative<sql::Describe>(statement.action) &&
         !std::holds_alternative<sql::Subscribe>(statement.action) &&
         !std::holds_alternative<sql::Trace>(statement.action) &&
         !std::holds_alternative<sql::Verify>(statement.action);
}

State State::first(const SessionOptions& options) {
  State state{.chosen_dialect = options.dialect, .folder = options.folder, .actor = options.actor};
  for (const auto& [name, value] : options.variables)
    state.variables[lower(name)] = sql::string_literal(value);
  return state;
}

bool State::follow_search_path(const catalog::Catalog& catalog) {
  if (!search_path) return true;
  std::vector<ObjectId> found;
  for (const auto& name : *search_path) {
    if (const ObjectPtr named = catalog.find({{name}}, Kind::Schema, schema))
      found.push_back(named->id);
  }
  other_schemas.assign(found.begin() + (found.empty() ? 0 : 1), found.end());
  if (!found.empty()) schema = found[0];
  return !found.empty();
}

Session::Session(Instance& instance, SessionOptions options)
    : instance_(instance),
      options_(std::move(options)),
      state_(State::first(options_)),
      connection_(instance.warehouse, activity_) {
  state_.id = instance.warehouse.activities().new_session_id();
  const storage::CatalogPtr catalog = instance.warehouse.catalog();
  const ObjectPtr user = catalog->find(state_.actor.user);
  if (!user || user->principal().default_namespace.empty()) return;
  Strings home = split(user->principal().default_namespace, '.');
  if (home.size() == 1 && catalog->find({home}, Kind::Database, 0))
    home.emplace_back(catalog::kPublic);
  if (const ObjectPtr schema = catalog->find({home}, Kind::Schema, state_.schema))
    state_.schema = schema->id;
}

Session::~Session() {
  storage::Warehouse& warehouse = instance_.warehouse;
  // A command that has only read leaves the warehouse's file as it is.
  const bool stores_log = logged_.number > 0 && !state_.task &&
                          warehouse.shared<storage::Writes>().has_any &&
                          warehouse.options().path != ":memory:" &&
                          instance_.refresher.server() == refresh::Refresher::Server::None;
  const bool has_temporary_objects = std::exchange(state_.key, nullptr) != nullptr;
  if (!stores_log && !has_temporary_objects) return;
  explicit_.reset();
  activity_.reset();
  try {
    if (has_temporary_objects) storage::purge_expired(connection_);
    if (stores_log && last_registration_.expired()) access::store_audit_log(connection_);
  } catch (const std::exception&) {
    // The next purge takes the objects, which no session sees, and the log stays in its files.
    return;
  }
}

std::optional<Rows> Session::execute(const std::string& statement) {
  activity_.reset();
  text_ = statement;
  return logged(nullptr, [&] {
    text_ = with_variables(statement, state_.variables, state_.dialect());
    return run_authorized(parse(text_, state_.chosen_dialect));
  });
}

std::optional<Rows> Session::execute(const Parsed& parsed) {
  text_ = parsed.text;
  return logged(&parsed, [&] { return run_authorized(parsed); });
}

std::optional<Rows> Session::guarded(const std::function<std::optional<Rows>()>& work) {
  try {
    try {
      return work();
    } catch (const Error&) {
      throw;
    } catch (const std::bad_alloc&) {
      throw invalid("there is not enough memory", "Give the process more, or split the statement.");
    } catch (const std::exception& fault) {
      throw internal_error(fault.what());
    }
  } catch (const Error& error) {
    abort();
    if (error.kind() == ErrorKind::Cancelled) throw activity_.explained(error);
    throw;
  }
}

Instance::Instance(storage::WarehouseOptions options)
    : warehouse(std::move(options)), lineage_events(lineage::send_events_of(warehouse)) {}

Parsed parse(const std::string& text, std::optional<sql::Dialect> chosen) {
  const sql::Dialect dialect = chosen.value_or(sql::Dialect::Snowflake);
  Parsed parsed{text, sql::parse_statement({text, 0}, dialect), dialect};
  const auto* create = std::get_if<sql::Create>(&parsed.statement.action);
  return chosen || !create || !has_singdata_clauses(*create) ? parsed
                                                             : parse(text, sql::Dialect::Singdata);
}

std::optional<Rows> Session::run(const Parsed& parsed) {
  const sql::Statement& statement = parsed.statement;
  if (const auto* command = std::get_if<sql::TransactionControl>(&statement.action)) {
    const std::optional<Time> committed = control(*command);
    note_statement(committed);
    if (committed) publish(statement);
    return std::nullopt;
  }
  if (const auto* savepoint = std::get_if<sql::Savepoint>(&statement.action)) {
    control(*savepoint);
    return std::nullopt;
  }
  require_not_aborted();
  connection_.use_time_zone(state_.time_zone);
  for (const auto& said : statement.diagnostics) diagnostic(said);
  if (const auto* script = std::get_if<sql::Scripted>(&statement.action))
    return run_script(*script);
  std::optional<Rows> rows = kept(parsed, run_and_commit(parsed));
  if (explicit_ || !changes_the_warehouse(statement)) return rows;
  publish(statement);
  try {
    storage::purge_expired(connection_);
  } catch (const Error& error) {
    diagnostic({sql::Diagnostic::Level::Warning,
                "the statement is done, but old history could not be purged: " + error.message()});
  }
  return rows;
}

std::optional<Rows> Session::kept(const Parsed& parsed, std::optional<Rows> rows) {
  auto counts = std::exchange(state_.counts, std::nullopt);
  if (wants_columns_only(parsed.statement)) return rows;
  const std::string& id = state_.statement_ids.back();
  if (rows && is_listing(parsed.statement)) {
    Rows listing = kept({rows->fields, rows->values.all_rows()});
    state_.results.mark_as_listing(id);
    return listing;
  }
  const int64_t erasures = instance_.warehouse.erasures;
  if (!rows && counts) state_.results.keep(id, std::move(*counts), erasures);
  if (rows && !options_.keeps_types && !rows->subscription)
    state_.results.watch(id, rows->fields, rows->values, options_.nested_style, erasures);
  return rows;
}

Rows Session::kept(Table table) {
  state_.results.keep(state_.statement_ids.back(), table, instance_.warehouse.erasures);
  const auto is_nested = [](const Field& field) { return field.type.is_nested(); };
  if (!options_.keeps_types && std::ranges::none_of(table.fields, is_nested))
    return {table.fields, duck::Result(std::move(table.rows))};
  const TextRows texts(table, NestedStyle::Json);
  return {table.fields, connection_.local().run(as_texts(texts.query(), table.fields, options_))};
}

void Session::require_not_aborted() const {
  if (is_aborted_)
    throw invalid("the transaction was aborted by an earlier error", "End it with ROLLBACK.")
        .with(Condition::FailedTransaction);
}

std::optional<Rows> Session::run_and_commit(const Parsed& parsed) {
  using Registry = engine::ActivityRegistry;
  if (const auto unread = last_registration_.lock()) unread->end();
  const auto registration =
      std::make_shared<Registry::Registration>(instance_.warehouse.activities(), activity_,
                                               Registry::Work{.session = state_.id,
                                                              .text = text_,
                                                              .timeout = state_.statement_timeout,
                                                              .user = state_.actor.user});
  last_registration_ = registration;
  std::optional<Rows> rows;
  std::function<void()> after_commit;
  const std::optional<SessionOptions> for_listing =
      is_listing(parsed.statement) ? std::optional(reading_texts(options_)) : std::nullopt;
  // A snapshot that was taken to describe a write would make that write conflict with others.
  const bool joins =
      explicit_ && (explicit_->has_snapshot() || !wants_columns_only(parsed.statement));
  const bool had_snapshot = explicit_ && explicit_->has_snapshot();
  const access::Actor actor = state_.actor;
  const catalog::SearchPath path = state_.path();
  refresh::until_not_overtaken(explicit_ ? 1 : refresh::kMostAttempts, [&] {
    // A lease must outlast the transaction's commit.
    std::shared_ptr<storage::Lease> lease;
    const auto implicit = std::make_shared<storage::Transaction>(connection_);
    Context context{instance_,
                    connection_,
                    joins ? *explicit_ : *implicit,
                    state_,
                    for_listing ? *for_listing : options_,
                    parsed.dialect,
                    text_,
                    explicit_ != nullptr,
                    lease};
    context.is_postgres = parsed.is_postgres;
    context.parameter_types = parsed.parameter_types;
    rows = run_statement(context, parsed.statement);
    // Another session may have moved the names between the check and the snapshot.
    if (!options_.is_authorized && !state_.actor.is_owner() && !had_snapshot &&
        context.transaction.has_snapshot() &&
        context.transaction.snapshot().epoch() != checked_epoch_) {
      const storage::CatalogPtr snapshot(storage::CatalogPtr(), &context.transaction.snapshot());
      access::authorize({snapshot, actor}, *snapshot, path, parsed.statement, parsed.dialect);
    }
    if (rows && options_.streams && std::holds_alternative<sql::Select>(parsed.statement.action) &&
        !implicit->has_side_effect() && !wants_columns_only(parsed.statement)) {
      rows->transaction = implicit;
      rows->registration = registration;
    } else {
      joins ? explicit_->drop_scratch() : implicit->commit();
    }
    if (!wants_columns_only(parsed.statement) && !parsed.is_expression)
      note_statement(context.committed ? context.committed : implicit->commit_time());
    after_commit = std::move(context.after_commit);
  });
  if (after_commit && !explicit_) after_commit();
  return rows;
}

// A server publishes in the background, and a project after its refresh.
void Session::publish(const sql::Statement& statement) {
  if (options_.only_defines || options_.is_rehearsal) return;
  if (may_drop_pipes(statement)) release_slots(connection_, options_.listener);
  if (options_.is_confined) return;
  const auto warn = [&](const std::string& warning) {
    diagnostic({sql::Diagnostic::Level::Warning, warning});
  };
  for (const Error& failure : exchange::publish_pending(connection_, warn)) {
    if (std::holds_alternative<sql::Refresh>(statement.action))
      throw failure.within("the refresh is done");
    diagnostic({sql::Diagnostic::Level::Warning, "the statement is done, but " + failure.message(),
                kNoOffset, "", failure.hint()});
  }
}

std::optional<Time> Session::control(sql::TransactionControl control) {
  if (control == sql::TransactionControl::Begin) {
    if (in_transaction())
      throw invalid("a transaction is already open", "End it with COMMIT or ROLLBACK first.");
    if (!options_.only_defines && !options_.is_rehearsal)
      storage::create_plain_schemas_once(connection_);
    explicit_ = std::make_unique<storage::Transaction>(connection_);
    return std::nullopt;
  }
  if (!in_transaction()) {
    diagnostic({sql::Diagnostic::Level::Notice, "no transaction is open"});
    return std::nullopt;
  }
  const std::unique_ptr<storage::Transaction> transaction = std::move(explicit_);
  const bool was_aborted = std::exchange(is_aborted_, false);
  if (control == sql::TransactionControl::Rollback) return std::nullopt;
  if (was_aborted)
    throw invalid("the transaction was aborted by an earlier error, so nothing was committed")
        .with(Condition::FailedTransaction);
  transaction->commit();
  return transaction->commit_time();
}

void Session::control(const sql::Savepoint& savepoint) {
  using Verb = sql::Savepoint::Verb;
  if (!in_transaction())
    throw invalid("a savepoint needs a transaction", "BEGIN one first.")
        .with(Condition::NoActiveTransaction);
  if (savepoint.verb != Verb::RollBack) require_not_aborted();
  if (!explicit_)
    throw invalid("there is no savepoint " + savepoint.name).with(Condition::UndefinedSavepoint);
  storage::Savepoints& savepoints = explicit_->savepoints();
  if (savepoint.verb == Verb::Set) return savepoints.set(savepoint.name);
  if (savepoint.verb == Verb::Release) return savepoints.release(savepoint.name);
  if (!savepoints.roll_back_to(savepoint.name)) {
    const Strings names = savepoints.names();
    explicit_ = std::make_unique<storage::Transaction>(connection_);
    for (const auto& name : names) explicit_->savepoints().set(name);
  }
  is_aborted_ = false;
}

void Session::note_statement(std::optional<Time> committed) {
  if (!committed && !in_transaction()) committed = instance_.warehouse.now();
  // The list is bounded, as a connection may live for months. Its first and its latest ids are
  // kept.
  constexpr ptrdiff_t kIdsKept = 10'000;
  if (std::ssize(state_.statement_ids) == 2 * kIdsKept)
    state_.statement_ids.erase(state_.statement_ids.begin() + kIdsKept / 2,
                               state_.statement_ids.end() - kIdsKept / 2);
  state_.statement_ids.push_back(query::statement_id(committed));
}

void Session::diagnostic(const sql::Diagnostic& diagnostic) const {
  if (options_.listener) options_.listener(diagnostic);
}

}  // namespace ingot::session
