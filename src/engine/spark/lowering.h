#pragma once

#include "engine/engine.h"
#include "engine/query_plans.h"
#include "engine/spark/remote_reads.h"

namespace ingot::engine::spark {

/// A query in Spark's SQL.
struct Statement {
  std::string text;
  /// The location and the columns of each view that the query reads, by name.
  Json views = Json::object();
};

/// The column names in the files of an intermediate result: v0, v1 and so on.
Strings plain_names(size_t count);
Fields with_plain_names(Fields fields);
/// The rows under the names of `fields`, in types that Parquet and Spark have.
sql::QueryPtr for_files(const sql::QueryPtr& rows, const Fields& fields);

/// What the rows need from Spark. With RemoteNeed::Nothing, DuckDB can compute them alone.
RemoteNeed remote_need(LocalConnection& connection, RowLocator& places, const Source& source);
/// A query of Parquet files whose columns have the `plain_names`.
Statement reading_files(const Json& place, const Fields& fields);

/// Translates the rows' query to Spark's SQL, with its columns under `names`. Parts that read no
/// remote rows are run by DuckDB, and shipped as files.
Statement lower_query(LocalConnection& connection, RowLocator& places, const Source& source,
                      const Strings& names);

/// Throws what `lower_query` would throw if every table had rows on Spark. Runs nothing on Spark.
void check_query(LocalConnection& connection, const sql::QueryPtr& query);

}  // namespace ingot::engine::spark
