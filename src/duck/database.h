#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/type.h"
#include "duck/result.h"
#include "duck/vectors/row_batch.h"

namespace ingot::duck {

using Settings = std::map<std::string, std::string>;

/// A volatile SQL function of one BIGINT that has a side effect, such as cancelling a session, and
/// returns whether it had it.
struct Action {
  const char* name;
  std::function<bool(int64_t)> run;
};

/// An in-memory DuckDB instance, to which files are attached. It loads no extensions.
class Database {
 public:
  explicit Database(const Settings& settings = {}, std::vector<Action> actions = {});
  ~Database();

  /// The next number that `_next_number()` will return.
  std::atomic<int64_t>& counter() { return counter_; }

 private:
  friend class Connection;
  struct Handle;
  std::atomic<int64_t> counter_ = 0;
  std::vector<Action> actions_;
  std::unique_ptr<Handle> handle_;
};

/// `_next_number()` draws from Database::counter. Unlike `nextval`, it does not confine its
/// statement to one thread.
inline constexpr const char* kNextNumber = "_next_number";
/// `_type_probe(id, typeof(a), ...)` is always true, and reports the types when DuckDB binds it.
inline constexpr const char* kTypeProbe = "_type_probe";
/// `_fail(message)` raises an error. Unlike DuckDB's `error` it is not volatile, so an expression
/// that uses it can still be grouped by and reused through its alias.
inline constexpr const char* kFail = "_fail";

struct ProbedTypes {
  /// Each probe's id and types, in the order of binding. A probe that is bound twice is listed
  /// twice.
  std::vector<std::pair<int, std::vector<Type>>> reports;
  /// Set if binding failed, in which case `reports` may be incomplete.
  std::optional<Error> error;
};

/// Called after each statement, with its text and the milliseconds that it took.
using Trace = std::function<void(const std::string&, double)>;

/// A connection to a Database, for one thread at a time. Failures are thrown as Error, with offsets
/// into the SQL that was sent.
class Connection {
 public:
  struct Handle;

  explicit Connection(Database& database, Trace trace = {});
  ~Connection();

  Result run(const std::string& sql);
  /// Opens a transaction, and takes its snapshot of the default database.
  void begin();
  /// Throws only if nothing was committed. When the checkpoint after a commit fails, the commit
  /// stands, and the file must be attached again before it is used.
  void commit();
  /// Runs a query lazily: rows are computed as they are fetched. The result is valid until the
  /// connection runs another statement.
  Result stream(const std::string& query);
  /// Reads a query's result into memory. Unset if it has more than `most_rows` rows.
  std::optional<RowBatch> read_batch(const std::string& query, size_t most_rows);
  /// Binds `sql` without running it, and collects the reports of its type probes.
  ProbedTypes probe(const std::string& sql);

  /// `interrupt` and `fraction_done` may be called from any thread.
  void interrupt();
  std::optional<double> fraction_done() const;

  /// The instance's limit, in bytes.
  size_t memory_limit();
  Handle& handle() { return *handle_; }

 private:
  std::unique_ptr<Handle> handle_;
  Trace trace_;
};

/// Lends the process's one connection to an empty database, for parsing.
void with_parser(const std::function<void(Connection&)>& use);
/// DuckDB's own parse tree of a SELECT, as JSON.
std::string serialize_query(const std::string& sql);

}  // namespace ingot::duck
