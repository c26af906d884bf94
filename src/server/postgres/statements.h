#pragma once

#include <utility>

#include "server/postgres/client_settings.h"
#include "server/postgres/copy.h"
#include "server/postgres/cursors.h"

namespace ingot::server::postgres {

/// Runs one client's statements: Ingot's, and those that only Postgres has.
class Statements {
 public:
  Statements(session::Instance& instance, const session::SessionOptions& options, Wire& wire);

  /// Applies the parameters of the start-up message.
  void start(const std::map<std::string, std::string>& parameters);
  Answer run(const std::string& text);
  /// The columns of a statement's result, without changing anything. Unset if it returns no rows,
  /// or its columns are not known before it runs.
  std::optional<Fields> describe(const std::string& text);
  /// Gives each parameter whose OID is 0 the type that its place implies, if there is one.
  std::vector<int> inferred_types(const std::string& text, std::vector<int> types);

  /// I when idle, T in a transaction, and E in one that has failed.
  char status() const;
  /// Outside a transaction, the statements of one message, and the writes that a client sends
  /// before one Sync, commit together. A statement that needs committed rows, such as REFRESH, ends
  /// the batch early.
  void begin_batch();
  void end_batch();
  bool is_in_batch() const { return is_batch_; }
  /// Whether a write has committed without a COMMIT, since the last call.
  bool take_has_committed() { return std::exchange(has_committed_, false); }
  /// After an error: rolls back a batch, or aborts the open transaction.
  void fail();
  session::Session& session() { return session_; }
  sql::Dialect dialect() const { return session_.state().dialect(); }
  ClientSettings& settings() { return settings_; }
  Cursors& cursors() { return cursors_; }

 private:
  enum class Ending { Commit, Rollback };

  // transactions.cpp
  std::optional<Answer> control(sql::Cursor in);
  Answer begin(sql::Cursor& in);
  Answer end(sql::Cursor& in);
  Answer savepoint(const std::string& text);
  std::optional<Answer> set_transaction(sql::Cursor in);
  void begin_if_asked();
  void end_transaction(Ending ending);

  // statements.cpp
  session::Parsed parsed(const std::string& written);
  std::optional<Fields> describe(session::Parsed statement);
  /// Spools the rows of the last query, if they are still wanted.
  void free_session();
  std::optional<Answer> discard(sql::Cursor in);
  Answer declare(const Declaration& declaration);
  Fields columns_to_fill(const Copy& copy);
  Answer copy(const Copy& copy);
  Answer execute(const session::Parsed& statement);
  void apply(const Assignment& assignment);

  session::Session session_;
  Wire& wire_;
  ClientSettings settings_{session_, wire_};
  Cursors cursors_;
  /// The rows that the session is still computing.
  std::weak_ptr<RowStream> streaming_;
  /// A BEGIN is pending: the transaction starts only with the first statement that needs one. So
  /// REFRESH, which cannot run in a transaction, works for clients that always send BEGIN.
  bool was_begun_ = false;
  bool is_batch_ = false;
  bool has_committed_ = false;
  bool has_written_ = false;
  Strings savepoints_;
};

/// Whether a COMMIT or a ROLLBACK comes next, other than one to a savepoint.
bool ends_transaction(const sql::Cursor& in);

}  // namespace ingot::server::postgres
