#pragma once

#include "engine/engine.h"
#include "worker/worker.h"

namespace ingot::engine::spark {

using worker::Json;

/// Tells where a table's rows are stored, in the JSON that the Spark worker takes.
class RowLocator {
 public:
  virtual ~RowLocator() = default;
  /// Null if DuckDB has all of the table's rows. Its member "bounds", if there is one, has the
  /// least and the greatest value of integer columns.
  virtual Json location_of(const Strings& table) = 0;
  /// Runs the query in DuckDB, writes its rows to files that Spark can read, and returns their
  /// location, with the count in "rows".
  virtual Json ship(const sql::QueryPtr& rows) = 0;
};

/// What a query needs of the rows that DuckDB does not have.
enum class RemoteNeed {
  Nothing,
  /// A table, whole or by key.
  Tables,
  /// A change or an intermediate result that was too large for DuckDB.
  LargeChange,
};

/// Finds which parts of a plan need Spark. A table's Delta part is not needed if the plan's
/// conditions exclude all values within its bounds, as they do for a recent change or a new key.
class RemoteReads {
 public:
  explicit RemoteReads(RowLocator& places) : places_(places) {}

  RemoteNeed of(const plan::PlanPtr& node) { return of(node, {}); }

 private:
  /// The least and the greatest value that a column may have in a row that counts.
  using Ranges = std::map<plan::ColumnId, std::pair<int64_t, int64_t>>;

  RemoteNeed of(const plan::PlanPtr& node, const Ranges& ranges);
  RemoteNeed of_inputs(const plan::Plan& node, Ranges ranges);
  RemoteNeed of_relation(const plan::Plan& node, const Ranges& ranges);

  RowLocator& places_;
  std::map<std::pair<plan::PlanPtr, Ranges>, RemoteNeed> known_;
};

/// Whether the query names a table that has rows on Spark.
bool names_remote_table(RowLocator& places, const sql::QueryPtr& query);

}  // namespace ingot::engine::spark
