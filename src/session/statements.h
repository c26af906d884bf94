#pragma once

#include "query/prepare.h"
#include "query/system_views.h"
#include "session/session.h"

/// One function for each kind of statement.
namespace ingot::session {

using catalog::Kind;
using catalog::Object;
using catalog::ObjectId;
using catalog::ObjectPtr;

/// The context of one running statement.
struct Context {
  Instance& instance;
  storage::Connection& connection;
  storage::Transaction& transaction;
  State& state;
  const SessionOptions& options;
  sql::Dialect dialect;
  const std::string& text;
  bool in_explicit_transaction;
  /// The lease from which CREATE fills a dynamic table. It is released after the commit.
  std::shared_ptr<storage::Lease>& lease;
  /// Runs after the statement's own commit, and not at all inside an explicit transaction.
  std::function<void()> after_commit;
  bool is_postgres = false;
  /// Set by a statement that has committed outside `transaction`.
  std::optional<Time> committed;
  /// See query::Environment.
  std::map<int, Type>* parameter_types = nullptr;
  catalog::Frontier pins;

  /// Set while a listing is made for a login that may not see everything.
  std::optional<catalog::Catalog> visible;

  const catalog::Catalog& catalog() { return visible ? *visible : transaction.catalog(); }
  /// From now on, `catalog` has only what the session may see.
  void hide_unseen_objects();
  access::Rights rights() const { return {transaction, state.actor}; }
  query::Environment environment();
  catalog::Definition definition(std::string sql, ObjectId home) const;
  query::Prepared prepare(const sql::QueryPtr& parsed);
  /// The tables that a query reads, by its names alone, which takes no snapshot.
  std::set<ObjectId> tables_in(const catalog::Catalog& catalog, const sql::Fragment& query) const;
  Rows rows_of(const sql::QueryPtr& prepared);
  Rows rows_of(const sql::QueryPtr& prepared, Fields fields);
  Rows rows_of(const query::RowsBuilder& rows);

  /// Takes the write lock of the named object, and then looks the object up. Null if there is none.
  ObjectPtr lock_if_exists(const sql::Name& name, Kind kind);
  /// Like `lock_if_exists`, but throws as Catalog::get does if there is no such object.
  ObjectPtr lock(const sql::Name& name, Kind kind);

  /// Locks the named object, if there is one, without taking the snapshot. If `statement` is given,
  /// a running refresh of the object is cancelled in its name.
  void lock_object(const sql::Name& name, Kind kind, const std::string& statement = "");

  /// Takes the lock on all names, or in a client's own transaction leaves that to its commit.
  void lock_names();
  /// Like `lock_object`, and then takes the lock on all names.
  void lock_for_ddl(const sql::Name& name, Kind kind, const std::string& statement);
  void lock_for_ddl(const std::function<ObjectPtr(const catalog::Catalog&)>& find, Kind kind,
                    const std::string& statement);

  void say(const sql::Diagnostic& diagnostic) const;
  void notice(std::string message, Offset offset = kNoOffset) const;
  void warn(const Strings& messages) const;
  void refuse_in_transaction(const std::string& what) const;
};

/// Casts each column of the query to text, unless the session keeps types.
sql::QueryPtr as_texts(const sql::QueryPtr& prepared, const Fields& fields,
                       const SessionOptions& options);
/// The options under which a statement's rows can be read into a Table.
SessionOptions reading_texts(SessionOptions options);

std::optional<Rows> run_statement(Context& context, const sql::Statement& statement);

// select.cpp and data_statements.cpp
Rows run(Context& context, const sql::Select& select);
Rows run(Context& context, const sql::Explain& explain);
std::optional<Rows> run(Context& context, const sql::Write& write);
void run(Context& context, const sql::Restore& restore);
void run(Context& context, const sql::CopyTo& copy);
void run(Context& context, const sql::Checkpoint& checkpoint);

/// Throws unless DML may write the table, which the statement calls `name`.
void require_writable(const catalog::Catalog& catalog, const Object& table, const sql::Name& name);

// multi_insert.cpp
void run(Context& context, const sql::MultiInsert& insert);

// erase.cpp and backup.cpp
Rows run(Context& context, const sql::Erase& statement);
void run(Context& context, const sql::Backup& backup);

// create.cpp, drop.cpp and alter.cpp
void run(Context& context, const sql::Create& create);
void run(Context& context, const sql::Drop& drop);
void run(Context& context, const sql::Undrop& undrop);
void run(Context& context, const sql::Alter& alter);

// refresh_statements.cpp
Rows run(Context& context, const sql::Refresh& refresh);
Rows run(Context& context, const sql::ExplainRefresh& explain);
Rows run(Context& context, const sql::Verify& verify);

// trace.cpp
Rows run(Context& context, const sql::Trace& trace);

// materialized_views.cpp
void run(Context& context, const sql::RefreshView& refresh);
/// Refreshes the materialized views that the query reads, if their inputs have changed and the
/// transaction has no snapshot yet.
void refresh_views_in(Context& context, const sql::Fragment& query);

// file_statements.cpp
Rows run(Context& context, const sql::CopyInto& copy);
Rows run(Context& context, const sql::FileQuery& query);
Rows run(Context& context, const sql::ListFiles& list);
Rows run(Context& context, const sql::PutFiles& put);

Rows run(Context& context, const sql::RemoveFiles& remove);
/// Calls `use` with the SELECT over the files as a prepared query, and the files' names.
void select_from_files(Context& context, const sql::FileQuery& query,
                       const std::function<void(const sql::QueryPtr&, const Strings&)>& use);

// unload.cpp and validation.cpp
Rows run(Context& context, const sql::Unload& unload);
/// Unset unless the COPY has a VALIDATION_MODE.
std::optional<Rows> validate(Context& context, const sql::CopyInto& copy);
/// The bad rows of a table's loads that meet a condition on the load history.
sql::QueryPtr load_errors_of(ObjectId table, const sql::ExprPtr& condition);

// access/
void run(Context& context, const sql::Grant& grant);
void run(Context& context, const sql::Attach& attach);
void run(Context& context, const sql::UseRole& use);
std::optional<Rows> run(Context& context, const sql::ChangeToken& change);
Rows run(Context& context, const sql::ShowAccess& show);

// task_statements.cpp
void run(Context& context, const sql::ExecuteTask& execute);

// pipes.cpp
Rows run(Context& context, const sql::RunPipe& statement);

// sources/
void run(Context& context, const sql::LiveSource& source);
Rows run(Context& context, const sql::Subscribe& subscribe);

// show.cpp and describe.cpp
Rows run(Context& context, const sql::Show& show);
/// `title` is the column that LIKE matches.
Rows filtered_listing(Context& context, const sql::QueryPtr& all, const sql::ListingFilter& filter,
                      sql::Exprs conditions = {}, const char* title = "name");
Rows run(Context& context, const sql::Describe& describe);

// settings.cpp
void run(Context& context, const sql::SetSettings& set);
void run(Context& context, const sql::SetVariables& set);
void run(Context& context, const sql::Use& use);
/// Applies WEEK_START or WEEK_OF_YEAR_POLICY. Returns false for any other setting.
bool set_week_rule(sql::WeekRules& week, const std::string& name, const std::string& value,
                   Offset offset);
/// Throws unless a format such as DATE_INPUT_FORMAT reads text as AUTO does.
void require_automatic_format(const std::string& name, const std::string& value, Offset offset);
/// Reads a value of STATEMENT_TIMEOUT_IN_SECONDS.
Duration timeout_in_seconds(const std::string& value, Offset offset);

/// Whether the statement has a clause that only Singdata has, such as REFRESH INTERVAL, START WITH
/// or VCLUSTER.
bool has_singdata_clauses(const sql::Create& create);
}  // namespace ingot::session
