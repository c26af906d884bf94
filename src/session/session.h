#pragma once

#include <functional>

#include "access/audit_log.h"
#include "access/rights.h"
#include "refresh/schedule/refresher.h"
#include "session/results.h"
#include "session/tasks/task_runs.h"
#include "storage/temporary_objects.h"

namespace ingot::session {

/// An open warehouse, and what its sessions share.
struct Instance {
  explicit Instance(storage::WarehouseOptions options);

  storage::Warehouse warehouse;
  refresh::Refresher refresher;
  TaskRuns tasks;
  /// Sends OpenLineage events for as long as it lives; null if no address is set.
  std::shared_ptr<void> lineage_events;
};

/// A value as text; unset for NULL.
using duck::Cell;

struct SessionOptions {
  /// If unset, the dialect is Snowflake's, or Singdata's for a definition that has Singdata's
  /// clauses.
  std::optional<sql::Dialect> dialect;
  /// The initial value of each $name, as a string.
  std::map<std::string, std::string> variables;
  NestedStyle nested_style = NestedStyle::Sql;
  /// Gets notices and warnings, whose offsets are into Session::statement_text().
  std::function<void(const sql::Diagnostic&)> listener;
  /// For checks and dry runs: statements write no files outside the warehouse, pipes load nothing,
  /// and checks report no findings.
  bool is_rehearsal = false;
  /// CREATE neither refreshes, loads nor checks. The caller does those once all definitions are in
  /// place.
  bool only_defines = false;
  /// For a client of the server: no files outside volumes, and no engine settings.
  bool is_confined = false;
  /// The caller has checked the actor's privileges for each statement.
  bool is_authorized = false;
  /// Who has logged in.
  access::Actor actor;
  /// A SELECT's rows are computed as they are read. They must be read or dropped before the next
  /// statement.
  bool streams = false;
  /// The caller reads Rows::subscription, and so can take a SUBSCRIBE.
  bool subscribes = false;
  /// Values are not turned into text, and are read as Arrow.
  bool keeps_types = false;
  /// Where relative paths start; empty for the working directory.
  std::string folder;
  /// Set in a project's run; see catalog::Grant.
  std::string project;
  /// The database of a project's names that have none; empty for the default one.
  std::string database;
};

class Subscription;

/// A statement's rows, with every value as text unless the session keeps types.
struct Rows {
  Fields fields;
  duck::Result values;
  /// Keeps the snapshot open for rows that are still to be computed.
  std::shared_ptr<storage::Transaction> transaction;
  /// Keeps the statement in sys.activity, and under its timeout, meanwhile.
  std::shared_ptr<engine::ActivityRegistry::Registration> registration;
  /// Set for a SUBSCRIBE, all of whose rows come from here.
  std::shared_ptr<Subscription> subscription;
};

/// What statements can change about their session.
struct State {
  std::optional<sql::Dialect> chosen_dialect;
  std::string time_zone = "UTC";
  catalog::ObjectId schema = catalog::kDefaultSchema;
  /// Each variable's value as SQL, by its name in lower case.
  std::map<std::string, std::string> variables;

  Strings statement_ids;
  /// The count of the last INSERT, UPDATE, DELETE or MERGE.
  int64_t rows_affected = 0;
  /// The last write's counts as Snowflake returns them, until its end puts them in `results`.
  std::optional<Table> counts;
  KeptResults results;
  sql::WeekRules week;
  /// The values of SET dt.args.name.
  catalog::Configs configs;
  /// Set in the session of a task.
  const RunningTask* task = nullptr;
  /// Where relative paths start; empty for the working directory.
  std::string folder;
  /// The session's number in sys.activity.
  int64_t id = 0;
  /// Zero for no limit.
  Duration statement_timeout{};
  /// If set, `schema` and `other_schemas` are those of these names that exist.
  std::optional<Strings> search_path;
  std::vector<catalog::ObjectId> other_schemas;
  /// Null until the session makes a temporary object.
  storage::SessionKeys::Key key;
  /// A Postgres client's settings; null for any other session.
  const std::map<std::string, std::string>* client_settings = nullptr;

  access::Actor actor;
  /// See query::Environment.
  int64_t feed = 0;

  static State first(const SessionOptions& options);
  catalog::SearchPath path() const { return {schema, other_schemas, key ? *key : 0}; }
  /// Applies `search_path`. Returns false if none of its schemas exists.
  bool follow_search_path(const catalog::Catalog& catalog);
  void use_schema(catalog::ObjectId id) {
    schema = id;
    search_path.reset();
    other_schemas.clear();
  }
  sql::Dialect dialect() const { return chosen_dialect.value_or(sql::Dialect::Snowflake); }
};

/// A parsed statement, with the text and the dialect that it was parsed from.
struct Parsed {
  std::string text;
  sql::Statement statement;
  sql::Dialect dialect = sql::Dialect::Snowflake;
  /// See query::Environment.
  bool is_postgres = false;
  std::map<int, Type>* parameter_types = nullptr;
  /// Set for a query that computes a block's expression, which gets no id and keeps no result.
  bool is_expression = false;
};

bool wants_columns_only(const sql::Statement& statement);
bool changes_the_warehouse(const sql::Statement& statement);

/// Parses one statement, whose variables must already be filled in. If no dialect is chosen, a
/// CREATE with Singdata's clauses is parsed in that dialect.
Parsed parse(const std::string& text, std::optional<sql::Dialect> chosen);

/// Runs one user's statements, one at a time. A transaction that is still open when the session is
/// destroyed is rolled back, and its temporary objects are dropped.
class Session {
 public:
  explicit Session(Instance& instance, SessionOptions options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Runs one statement. An error's offset is into statement_text().
  std::optional<Rows> execute(const std::string& statement);
  /// Runs a statement as one step of a larger piece of work, so an earlier cancellation still
  /// applies.
  std::optional<Rows> execute(const Parsed& parsed);
  /// The last statement, with its variables filled in.
  const std::string& statement_text() const { return text_; }

  const SessionOptions& options() const { return options_; }
  const State& state() const { return state_; }
  State& state() { return state_; }
  /// The transaction that BEGIN opened; null if there is none.
  storage::Transaction* transaction() { return explicit_.get(); }
  /// Has the effect of an error: any open transaction is rolled back, and must still be ended.
  /// One with a savepoint is kept, as it may go on from there.
  void abort() {
    is_aborted_ = in_transaction();
    if (explicit_ && explicit_->savepoints().empty()) explicit_.reset();
  }
  bool is_aborted() const { return is_aborted_; }
  void require_not_aborted() const;
  /// Rolls back any open transaction.
  void abandon() {
    explicit_.reset();
    is_aborted_ = false;
  }
  Instance& instance() { return instance_; }
  bool in_transaction() const { return explicit_ != nullptr || is_aborted_; }
  /// The only part of a session that other threads may use.
  engine::Activity& activity() { return activity_; }
  storage::Connection& connection() { return connection_; }
  /// Logs a statement that failed before it reached `execute`.
  void log_failure(const std::string& text, const Error& error);
  /// Corrects the last statement's entry in the history, when its rows have failed after it.
  void log_late_failure(const Error& error);

 private:
  friend class ScriptHost;

  std::optional<Rows> guarded(const std::function<std::optional<Rows>()>& work);
  std::optional<Rows> run(const Parsed& parsed);
  // session/access/auditing.cpp
  /// Runs `work` and puts `text_` in the query history. A mere description is logged only if it
  /// fails.
  std::optional<Rows> logged(const Parsed* parsed,
                             const std::function<std::optional<Rows>()>& work);
  void log(Time start, const Error* error);
  void write_log();
  /// Throws unless the session's user may run the statement. Returns whether it runs a definition
  /// whose errors and notices that user may not read.
  bool authorize(const Parsed& parsed, const catalog::Catalog& names,
                 const access::Rights& rights) const;
  std::optional<Rows> run_authorized(const Parsed& parsed);
  std::optional<Rows> run_and_commit(const Parsed& parsed);
  std::optional<Rows> run_script(const sql::Scripted& script);
  /// Keeps the result of the statement that has just run, and returns it in the caller's form.
  std::optional<Rows> kept(const Parsed& parsed, std::optional<Rows> rows);
  Rows kept(Table table);
  /// Runs BEGIN, COMMIT or ROLLBACK. Returns the time of the commit, if there was one.
  std::optional<Time> control(sql::TransactionControl control);
  void control(const sql::Savepoint& savepoint);
  void publish(const sql::Statement& statement);
  void note_statement(std::optional<Time> committed);
  void diagnostic(const sql::Diagnostic& diagnostic) const;

  Instance& instance_;
  SessionOptions options_;
  State state_;
  engine::Activity activity_;
  storage::Connection connection_;
  std::unique_ptr<storage::Transaction> explicit_;
  /// An error has rolled the transaction back, and the user has not yet ended it.
  bool is_aborted_ = false;
  std::string text_;
  access::AuditLog& audit_log_ = access::AuditLog::of(instance_.warehouse);
  access::QueryEntry logged_;
  bool has_lost_entries_ = false;
  /// The epoch of the catalog in which the running statement was authorized.
  int64_t checked_epoch_ = 0;
  std::weak_ptr<engine::ActivityRegistry::Registration> last_registration_;
};

}  // namespace ingot::session
