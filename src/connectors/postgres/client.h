#pragma once

#include <memory>

#include "base/clock.h"
#include "connectors/settings.h"

struct pg_conn;
struct pg_result;

namespace ingot::connectors::postgres {

/// Whether a URL sets one of the space-separated parameters. Throws if it is not valid.
bool has_parameter(const std::string& url, std::string_view names);

/// An error that the server reported.
class ServerError : public Error {
 public:
  ServerError(const Error& error, std::string state) : Error(error), state_(std::move(state)) {}
  /// PostgreSQL's SQLSTATE.
  const std::string& state() const { return state_; }

 private:
  std::string state_;
};

/// Each value as text, and NULL as empty text.
using Rows = std::vector<Strings>;

struct ResultColumn {
  std::string name;
  int64_t type = 0;
  int modifier = -1;
};

/// One connection, through libpq. Values are spelt the same whatever the server's settings are.
class Client {
 public:
  enum class Mode { Queries, Replication };

  Client(const Settings& settings, Mode mode, Interrupt interrupt);

  /// Returns the rows of the last statement.
  Rows run(const std::string& statements);
  std::vector<ResultColumn> describe(const std::string& query);
  int server_version() const;
  /// The host, the port and the database.
  std::string address() const;
  /// The decimals of the server's currency. This session prints every `money` with two decimals,
  /// whatever the currency has.
  int money_scale() const { return money_scale_; }
  std::string quoted_name(const std::string& name) const;
  std::string quoted_text(const std::string& text) const;

  /// Runs a COPY TO STDOUT or a START_REPLICATION.
  void start_copy(const std::string& statement);
  /// The copy's next row or message, which is valid until the next call. Empty if none comes within
  /// `wait`, and unset at the copy's end.
  std::optional<std::string_view> read_copy(Duration wait);
  void write_copy(std::string_view message);

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  void await_connection();
  bool await_socket(int16_t events, Duration wait);
  void receive(Duration wait);
  Result execute(const std::string& statements);
  Result last_result();
  Error lost() const;

  Interrupt interrupt_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::unique_ptr<char, void (*)(void*)> copied_;
  int money_scale_ = 2;
};

}  // namespace ingot::connectors::postgres
