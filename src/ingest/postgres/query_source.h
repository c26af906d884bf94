#pragma once

#include "ingest/postgres/column_types.h"
#include "ingest/sources/source.h"

namespace ingot::ingest {

/// A query of PostgreSQL, perhaps with a column whose values only rise.
struct SourceQuery {
  std::string text;
  std::string watermark_column;
  /// Where an earlier run ended; empty to read all rows.
  std::string watermark;
  /// Whether to read again the rows at that watermark and those that have none, since more such
  /// rows may have come.
  enum class Boundary { Included, Excluded } boundary = Boundary::Included;
};

/// A query's rows, in a scratch table.
struct FetchedRows {
  std::vector<pg::SourceColumn> columns;
  ColumnTypes types;
  /// With the source's names for the columns.
  sql::QueryPtr rows;
  /// The highest watermark so far.
  std::string watermark;
};

FetchedRows fetch_rows(Transaction& transaction, pg::Client& client, const SourceQuery& query,
                       const Widenings& widenings);

/// The reader for COPY INTO with a QUERY. Throws for a wrong option.
std::unique_ptr<Source> query_source_of(SourceJob job);

}  // namespace ingot::ingest
