#pragma once

#include "engine/connection.h"
#include "engine/spark/cluster.h"

namespace ingot::engine::spark {

/// Where rows are, as the worker is told.
class Places {
 public:
  virtual ~Places() = default;
  /// Null if DuckDB has all its rows.
  virtual Json place_of(const Strings& table) = 0;
  /// Has DuckDB run the query, into files.
  virtual Json ship(const sql::QueryPtr& rows) = 0;
};

struct Statement {
  std::string text;
  /// What it reads, by name: a place, with its columns.
  Json views = Json::object();
};

/// What the files of an intermediate result call its columns.
Strings plain_names(size_t count);
/// The rows under the names of `fields`, in types that Parquet and Spark have.
sql::QueryPtr for_files(const sql::QueryPtr& rows, const Fields& fields);

/// Whether this is a table of live rows, of removed rows, or of a stage.
bool holds_rows(const Strings& table);

bool reads_remote_rows(Places& places, const sql::QueryPtr& query);

/// The query in Spark's SQL, with its columns under `names`. What reads no remote rows stays
/// DuckDB's.
Statement lower_query(Connection& connection, Places& places, const sql::QueryPtr& query,
                      const Strings& names);

/// Throws what `lower_query` would if no table were empty.
void check_query(Connection& connection, const sql::QueryPtr& query);

}  // namespace ingot::engine::spark
