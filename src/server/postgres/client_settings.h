#pragma once

#include "server/postgres/answer.h"
#include "server/postgres/wire.h"

namespace ingot::server::postgres {

/// One client's settings: those of Postgres, and the session's own. A rollback undoes their
/// changes.
class ClientSettings {
 public:
  /// How long a change lasts, if its transaction commits.
  enum class Scope { Session, Transaction };

  ClientSettings(session::Session& session, Wire& wire);
  ClientSettings(const ClientSettings&) = delete;
  ClientSettings& operator=(const ClientSettings&) = delete;
  ~ClientSettings() { session_.state().client_settings = nullptr; }

  /// Applies the parameters of the start-up message. RESET returns to the values after it.
  void start(const std::map<std::string, std::string>& parameters);
  /// Whether `set` takes the name, which is in lower case.
  bool has(const std::string& name) const;
  bool is_on(const std::string& name) const { return values_.at(name) == "on"; }
  void set(const std::string& name, const std::string& value, Scope scope = Scope::Session);
  void reset_all();
  /// Runs SET or RESET of a setting; unset for any other statement.
  std::optional<Answer> change(sql::Cursor in);
  /// Unset for any other statement than the SHOW of a setting.
  std::optional<Answer> show(sql::Cursor in) const;
  /// Takes in what the session's own statements have changed.
  void follow_session();
  /// Tells the client of the settings that have changed.
  void report();

  /// Remembers the values, at the start of a transaction and at each savepoint. Levels count from
  /// 0.
  void push_level() { levels_.push_back(snapshot()); }
  void return_to_level(size_t level);
  void keep_levels(size_t count) { levels_.resize(std::min(count, levels_.size())); }
  /// Ends the levels, and undoes what was set for the transaction alone.
  void end_transaction();

 private:
  using Values = std::map<std::string, std::string>;

  struct Snapshot {
    Values values;
    Values after_transaction;
    session::State state;
  };

  Snapshot snapshot() const;
  void restore(const Snapshot& snapshot);
  void reset(const std::string& name, Scope scope);
  std::string applied(const std::string& name, const std::string& value);

  session::Session& session_;
  Wire& wire_;
  Values values_;
  /// For each setting that is set for the transaction alone, the value that comes back.
  Values after_transaction_;
  Values reported_;
  Snapshot first_;
  std::vector<Snapshot> levels_;
};

/// One call of set_config.
struct Assignment {
  std::string name;
  std::string value;
  ClientSettings::Scope scope;
};
/// The calls of set_config in a statement. Throws unless each is sure to run exactly once.
std::vector<Assignment> assignments_in(const session::Parsed& parsed);

}  // namespace ingot::server::postgres
