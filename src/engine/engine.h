#pragma once

#include <variant>

#include "duck/result.h"
#include "engine/local_connection.h"
#include "plan/plan.h"

/// The one interface to whatever stores and computes a warehouse's rows.
namespace ingot::engine {

class RemoteWorkers;

/// What an engine can do. Callers ask this, and never which engine they have.
struct Capabilities {
  /// Rows can be read and written as a duck::Table, which the native executor needs.
  bool has_direct_storage = false;
  /// Queries can call Ingot's own scalar functions, such as the key filter and the reader of
  /// Debezium's values.
  bool runs_own_functions = false;
  /// The rows are in the warehouse's file, where plain DuckDB can read them.
  bool keeps_rows_in_file = false;
  /// Set if the engine has remote workers, which then read each batch of files that is larger than
  /// this many bytes.
  std::optional<int64_t> most_local_bytes;
};

/// Rows to compute. Ingot's own work is a plan. A user's statement stays a query, as it may use
/// more of SQL than a plan can express.
using Source = std::variant<plan::PlanPtr, sql::QueryPtr>;

/// Rows to add to a physical table.
struct Insertion {
  Strings table;
  /// The target column for each column of `rows`. A row whose stored::kIdentity is NULL gets a new
  /// identity.
  Strings columns;
  Source rows;
  /// Columns of the plan by which later reads will look for these rows. An engine may sort by them.
  plan::Columns clustering;
  /// The table's columns by which refreshes look up its rows. An engine that keeps files may
  /// cluster them by these when it compacts them.
  Strings probed;
};

/// Rows to delete from a physical table.
struct Deletion {
  Strings table;
  /// One column, with the stored::kAddress of each row to delete. Unset for all rows.
  std::optional<Source> addresses;
};

/// Where a table's rows go: all into the warehouse's file, or where their number puts them.
enum class Placement { InFile, BySize };

/// One connection's use of an engine. The catalog and the schema of every table are always in
/// DuckDB, which types all queries.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Opens a transaction and takes its snapshot. Rows and catalog commit together.
  virtual void begin() = 0;
  /// Does any slow work that the commit needs, before the commit lock is taken.
  virtual void prepare_commit() {}
  /// Called under the warehouse's commit lock. Throws only if nothing was committed.
  virtual void commit() = 0;
  virtual void roll_back() = 0;
  /// Frees the space that no table needs. No transaction may be open.
  virtual void checkpoint() = 0;

  /// Computes the rows into a temporary table. `store`, `insert` and `remove` return how many rows
  /// they wrote or deleted.
  virtual int64_t store(const std::string& temporary_table, const Source& rows) = 0;
  virtual int64_t insert(const Insertion& insertion) = 0;
  virtual int64_t remove(const Deletion& deletion) = 0;
  /// Stores a table's rows anew, so that no file that it then needs has a trace of deleted rows.
  /// Addresses change. An engine with one place for rows does nothing.
  virtual void relocate(const Strings& /*table*/, Placement /*placement*/) {}
  /// A lower bound on the identity of every row that is inserted from now on.
  virtual int64_t next_identity() = 0;
  /// Returns the first of `count` new identities, for rows that are written to direct storage.
  virtual int64_t take_identities(int64_t count);

  /// Runs a query, an export, a change of schema, or a write to the catalog's own tables.
  virtual duck::Result run(const sql::Command& command) = 0;
  /// Returns a query that DuckDB can run alone, with the same rows in the same order. A remote
  /// engine computes the rows first.
  virtual sql::QueryPtr collected(const sql::QueryPtr& query) = 0;
  /// Throws, naming the cause, unless the query means the same on this engine as on DuckDB.
  virtual void require_supported(const sql::QueryPtr& query) = 0;
  /// Null unless Capabilities::most_local_bytes is set.
  virtual RemoteWorkers* remote_workers() = 0;
};

/// One warehouse's use of an engine: the state that its connections share.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Capabilities capabilities() const = 0;
  virtual std::unique_ptr<Engine> connect(LocalConnection& local) = 0;

  /// Makes the attached `database`, a copy of the warehouse's file, look for its rows beside
  /// itself.
  virtual void separate_copy(duck::Connection& connection, const std::string& database) const = 0;
  /// Completes a backup: copies any rows that are stored outside the warehouse's file to a folder
  /// beside `warehouse`, the copy of that file.
  virtual void copy_rows_for(const std::string& warehouse, Activity& activity) = 0;
};

/// Rows that are stored outside the warehouse's file are by default in a folder named after the
/// file, with this suffix.
inline constexpr const char* kTablesSuffix = ".tables";

sql::QueryPtr as_query(const Source& rows);
/// The equivalent statement in DuckDB's SQL.
sql::Command as_command(const Insertion& insertion);
sql::Command as_command(const Deletion& deletion);

}  // namespace ingot::engine
