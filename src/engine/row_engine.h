#pragma once

#include "duck/result.h"
#include "engine/executors.h"
#include "sql/command.h"

namespace ingot::engine {

/// What stores and runs the rows, for one connection. The catalog is always in DuckDB, and so is
/// every table's shape, which is how queries are typed.
class RowEngine {
 public:
  virtual ~RowEngine() = default;

  virtual duck::Result run(const sql::Command& command) = 0;
  /// A query for DuckDB alone that gives the same rows, in the same order.
  virtual sql::QueryPtr gathered(const sql::QueryPtr& query) = 0;
  /// Throws, naming the cause, unless the query means the same here as on DuckDB.
  virtual void require_faithful(const sql::QueryPtr& query) = 0;
  /// Gives back the room of what no table needs. No transaction is open.
  virtual void tidy() = 0;
  /// Null unless it has a cluster.
  virtual Executors* executors() = 0;
};

}  // namespace ingot::engine
