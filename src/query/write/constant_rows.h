#pragma once

#include "duck/vectors/row_batch.h"
#include "sql/dialect.h"
#include "sql/parse.h"

namespace ingot::query {

/// A long VALUES list of plain constants. DuckDB takes about 50 microseconds to parse and bind each
/// one, so they are handed to it as rows.
class ConstantRows {
 public:
  /// Null unless the text is such a list, and each column has one type that keeps every value
  /// exact.
  static std::unique_ptr<ConstantRows> read(const sql::Fragment& text, sql::Dialect dialect,
                                            const std::vector<Type>& targets);

  ConstantRows(const std::vector<duck::Row>& rows, std::vector<Type> types)
      : texts_(duck::RowBatch::of_texts(rows, types.size())), types_(std::move(types)) {}

  /// A query for the rows, valid while this object lives.
  sql::QueryPtr query() const;

 private:
  duck::RegisteredBatch texts_;
  std::vector<Type> types_;
};

}  // namespace ingot::query
