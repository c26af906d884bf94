#include "scripting/host.h"

#include <fmt/format.h>

#include <thread>

#include "base/limits.h"
#include "base/ranges.h"
#include "base/restorer.h"
#include "query/history/history.h"
#include "scripting/scopes.h"
#include "session/statements.h"
#include "session/variables.h"
#include "sql/build.h"

namespace ingot::session {
namespace {

using scripting::Value;

Table whole_result(Rows& rows) {
  Table table{mapped(rows.fields, [](const Field& field) {
    return Field{field.name, field.type.is_nested() ? Type("JSON") : field.type};
  })};
  size_t bytes = 0;
  for (auto batch = rows.values.next_rows(); !batch.empty(); batch = rows.values.next_rows()) {
    bytes += bytes_of(batch);
    if (bytes > limits::kResultSetBytes)
      throw unsupported(limits::exceeded("this result", limits::kResultSetBytes, "byte"),
                        "A block holds each result in memory. Put the rows in a table.");
    std::ranges::move(batch, std::back_inserter(table.rows));
  }
  return table;
}

// The offsets of an inner statement's notices are not into the statement that the caller knows.
SessionOptions for_inner_statements(const SessionOptions& outer) {
  SessionOptions options = reading_texts(outer);
  if (!outer.listener) return options;
  options.listener = [listener = outer.listener](sql::Diagnostic diagnostic) {
    diagnostic.offset = kNoOffset;
    listener(diagnostic);
  };
  return options;
}

}  // namespace

/// Lends a session to a block for as long as it lives.
class ScriptHost final : public scripting::Host {
 public:
  explicit ScriptHost(Session& session)
      : session_(session),
        state_(session.state_),
        options_(session.options_, for_inner_statements(session.options_)),
        text_(session.text_, session.text_) {}

  Outcome execute(const std::string& statement) override {
    const Parsed parsed = parsed_statement(statement);
    const auto& action = parsed.statement.action;
    if (is_in_callers_transaction_ && std::holds_alternative<sql::TransactionControl>(action))
      throw invalid("a procedure cannot begin or end a transaction while its caller has one open",
                    "COMMIT before the CALL, or turn the client's autocommit on.")
          .with(Condition::ActiveTransaction);
    std::optional<Rows> rows = session_.execute(parsed);
    const bool is_dml = std::holds_alternative<sql::Write>(action) ||
                        std::holds_alternative<sql::MultiInsert>(action);
    return {rows ? std::optional(whole_result(*rows)) : std::nullopt,
            is_dml ? std::optional(state_.rows_affected) : std::nullopt,
            state_.statement_ids.empty() ? "" : state_.statement_ids.back()};
  }

  Table evaluate(const std::string& query) override {
    Parsed parsed = parsed_statement(query);
    parsed.is_expression = true;
    if (!std::holds_alternative<sql::Select>(parsed.statement.action))
      throw unsupported("an expression cannot read files", "Use SELECT ... INTO.");
    std::optional<Rows> rows = session_.guarded([&] { return session_.run_and_commit(parsed); });
    return rows ? whole_result(*rows) : Table();
  }

  std::optional<Value> call_builtin(const sql::Name& name,
                                    const std::vector<Value>& arguments) override {
    const std::string procedure = lower(name.text());
    if (!procedure.starts_with("system$") ||
        procedure.find_first_not_of("abcdefghijklmnopqrstuvwxyz$_") != std::string::npos)
      return std::nullopt;
    if (procedure == "system$wait") return wait(arguments);
    if (procedure.starts_with("system$log") && !arguments.empty()) return log(arguments.back());
    if (procedure == "system$task_dependents_enable" && arguments.size() == 1)
      return resume_dependents(arguments[0].text.value_or(""));
    const Table result = evaluate(fmt::format(
        "SELECT {}({})", procedure, join(mapped(arguments, scripting::constant_of), ", ")));
    return Value{result.fields.at(0).type, result.rows.at(0).at(0)};
  }

  std::vector<ObjectPtr> overloads_of(const sql::Name& name) override {
    const storage::CatalogPtr catalog = latest_catalog();
    const ObjectPtr found = rights().find(*catalog, name, Kind::Procedure, state_.path());
    return catalog->overloads_of(
        found ? *found : *rights().get(*catalog, name, Kind::Procedure, state_.path()));
  }

  void within(const Object& procedure, const std::function<void()>& body) override {
    const catalog::Definition& definition = procedure.definition;
    rights().require(procedure, "USAGE");
    const Restorer dialect(state_.chosen_dialect, definition.dialect);
    const Restorer confinement(session_.options_.is_confined,
                               session_.options_.is_confined || definition.is_confined);
    const Restorer transaction(is_in_callers_transaction_, session_.in_transaction());
    const auto rolls_back = [&] {
      const bool is_left_open = !is_in_callers_transaction_ && session_.in_transaction();
      if (is_left_open) session_.abandon();
      return is_left_open;
    };
    try {
      procedure.routine().runs_as_caller ? body() : in_own_schema(procedure, body);
    } catch (const Error&) {
      rolls_back();
      throw;
    }
    if (rolls_back())
      throw invalid(procedure.name + " left a transaction open, which has been rolled back",
                    "End it with COMMIT or ROLLBACK.");
  }

  Table converted(const Table& table, const Fields& fields) override {
    const TextRows texts({fields, table.rows}, NestedStyle::Json);
    Rows rows{fields,
              session_.connection_.local().run(as_texts(texts.query(), fields, session_.options_))};
    return whole_result(rows);
  }

  void keep_result(const Table& result) override {
    session_.note_statement(std::nullopt);
    state_.results.keep(state_.statement_ids.back(), result, session_.instance_.warehouse.erasures);
  }

  sql::Dialect dialect() const override { return state_.dialect(); }
  void throw_if_cancelled() const override { session_.activity_.throw_if_cancelled(); }

 private:
  Parsed parsed_statement(const std::string& text) const {
    return parse(with_variables(text, state_.variables, state_.dialect()), state_.chosen_dialect);
  }

  storage::CatalogPtr latest_catalog() const {
    return session_.explicit_ ? session_.explicit_->peek() : session_.instance_.warehouse.catalog();
  }

  access::Rights rights() const {
    return session_.explicit_
               ? access::Rights(*session_.explicit_, state_.actor)
               : access::Rights(session_.instance_.warehouse.catalog(), state_.actor);
  }

  // The caller must not find what the procedure has read with its own rights in RESULT_SCAN.
  void with_owners_rights(const Object& procedure, const std::function<void()>& body) {
    if (procedure.definition.role == 0 && state_.actor.is_owner()) return body();
    access::Actor owner = access::Actor::of(procedure.definition);
    owner.caller = state_.actor.caller != 0 ? state_.actor.caller
                   : state_.actor.user != 0 ? state_.actor.user
                                            : state_.actor.role;
    const Restorer actor(state_.actor, owner);
    const Restorer results(state_.results, state_.results);
    // The caller's temporary tables must not hide the tables that the procedure names.
    const Restorer temporary(state_.key, nullptr);
    body();
  }

  // Runs a procedure that has its owner's rights. Its changes to these settings end with the call.
  void in_own_schema(const Object& procedure, const std::function<void()>& body) {
    const Restorer schema(state_.schema, procedure.parent);
    const Restorer search_path(state_.search_path, std::nullopt);
    const Restorer others(state_.other_schemas, procedure.definition.path().others);
    const Restorer variables(state_.variables, state_.variables);
    const Restorer zone(state_.time_zone, state_.time_zone);
    const Restorer week(state_.week, state_.week);
    with_owners_rights(procedure, body);
  }

  Value log(const Value& message) const {
    if (const auto& listener = session_.options_.listener)
      listener({sql::Diagnostic::Level::Notice, message.text.value_or("NULL")});
    return {};
  }

  Value wait(const std::vector<Value>& arguments) const {
    const std::string amount = arguments.empty() ? "" : arguments[0].text.value_or("");
    const std::string unit =
        arguments.size() > 1 ? lower(arguments[1].text.value_or("")) : "seconds";
    const auto duration = parse_duration(amount + " " + unit);
    if (!duration)
      throw invalid("SYSTEM$WAIT takes a whole number, and perhaps a unit such as 'MILLISECONDS'");
    for (const Stopwatch watch;
         watch.milliseconds() * 1000 < static_cast<double>(duration->count());) {
      throw_if_cancelled();
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return {Type("VARCHAR"), fmt::format("waited {} {}", amount, unit)};
  }

  // The root comes last, so that its first run finds the others started.
  Value resume_dependents(const std::string& root) {
    const storage::CatalogPtr catalog = latest_catalog();
    const ObjectPtr first = rights().get(*catalog, query::name_in_string(*sql::string(root)),
                                         Kind::Task, state_.path());
    const std::vector<ObjectPtr> tasks = catalog::task_graph(*catalog, *first);
    for (auto task = tasks.rbegin(); task != tasks.rend(); ++task) {
      const ObjectId id = (*task)->id;
      const sql::Name name{
          {catalog->database_of(id).name, catalog->schema_of(id).name, (*task)->name}};
      session_.execute({"", {sql::Alter{Kind::Task, name, false, {sql::alter::Resume{}}}}});
    }
    return {Type("VARCHAR"), "resumed " + counted(std::ssize(tasks), "task")};
  }

  Session& session_;
  State& state_;
  Restorer<SessionOptions> options_;
  Restorer<std::string> text_;
  bool is_in_callers_transaction_ = false;
};

std::optional<Rows> Session::run_script(const sql::Scripted& script) {
  if (const auto unread = last_registration_.lock()) unread->end();
  const engine::ActivityRegistry::Registration listed(instance_.warehouse.activities(), activity_,
                                                      {.session = state_.id,
                                                       .text = text_,
                                                       .timeout = state_.statement_timeout,
                                                       .user = state_.actor.user});
  const bool was_in_transaction = in_transaction();
  std::optional<Table> result;
  try {
    ScriptHost host(*this);
    result = scripting::run(host, script.text);
  } catch (const Error&) {
    // Nobody outside the block knows of its transaction.
    if (!was_in_transaction) abandon();
    throw;
  }
  if (!result) return std::nullopt;
  note_statement(std::nullopt);
  return kept(std::move(*result));
}

}  // namespace ingot::session
