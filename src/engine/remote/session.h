#pragma once

#include <set>

#include "engine/remote/client.h"
#include "engine/remote/print_plan.h"

namespace ingot::engine::remote {

/// Gives a table's description, from the warehouse or by assumption.
using Catalog = std::function<Description(const Strings& name)>;

/// Whether a key may be NULL, and then matches NULL.
enum class NullKeys { Absent, Match };

/// Translates queries and writes, and runs them in a warehouse. Queries must be prepared, and read
/// only tables that came from this session.
class Session {
 public:
  /// A null `client` makes a dry run: nothing runs, and each query gives no rows.
  Session(const Dialect& dialect, LocalConnection& connection, Catalog catalog, Client* client);

  const Dialect& dialect() const { return dialect_; }
  /// Every statement so far.
  const Strings& script() const { return script_; }
  /// The name with its database and schema, as they are stored.
  Strings whole_name(const Strings& name) const { return catalog_(name).name; }

  /// Unset if there is no such table.
  std::optional<Table> find(const Strings& name);
  /// Creates the table unless it exists, and adds the columns that it lacks.
  Table prepare_table(const Strings& name, const Fields& fields);
  void drop_if_present(const Strings& name);

  /// Runs the query into a temporary table.
  Table store(const sql::QueryPtr& query);
  /// Brings the query's rows into DuckDB, and returns a query of them there.
  sql::QueryPtr fetch(const sql::QueryPtr& query);

  /// These add a write to those that `commit` runs. Columns are matched by name, and must have the
  /// table's types.
  void insert(const Table& table, const sql::QueryPtr& rows);
  /// Deletes the rows that equal one of `keys` in its columns; all rows if it is null.
  void remove(const Table& table, const sql::QueryPtr& keys, NullKeys nulls = NullKeys::Absent);
  /// Sets columns in all rows. `values` gets a reference to each of the table's columns.
  void update(
      const Table& table,
      const std::function<std::vector<std::pair<std::string, sql::ExprPtr>>(const sql::Exprs&)>&
          values);
  /// Runs the writes in one transaction.
  void commit();
  /// Forgets the writes that a failure has left uncommitted.
  void discard_writes() { writes_.clear(); }

 private:
  Table registered(std::string name, std::vector<Column> columns);
  std::string sql_name(const Strings& name) const;
  std::string print(const sql::QueryPtr& query, const Strings& patterns = {});
  /// Makes a statement of the text, and defines what it calls.
  Statement prepared(const std::string& printed);
  void run(const std::string& printed);
  /// Adds statements to the script, and traces them with the time that `send` takes.
  void record(const Strings& texts, const std::function<void()>& send);

  const Dialect& dialect_;
  LocalConnection& connection_;
  Catalog catalog_;
  Client* client_;
  /// Makes the names of temporary tables unique.
  std::string prefix_;
  Tables tables_;
  std::set<Strings> dropped_;
  std::vector<Statement> writes_;
  Strings script_;
  bool has_aes_ = false;
};

}  // namespace ingot::engine::remote
