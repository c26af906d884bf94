#pragma once

#include "engine/local_connection.h"
#include "plan/plan.h"

namespace ingot::engine {

/// The position of each of `columns` in `layout`, the columns of a batch.
duck::RowBatch::Positions positions_in(const plan::Columns& layout, const plan::Columns& columns);

/// Expressions over a batch, in the form that duck/vectors/expressions.h takes.
struct BatchQuery {
  BatchQuery() = default;
  BatchQuery(const sql::Exprs& values, const plan::Columns& layout, const plan::ColumnTypes& types);

  /// Expressions that differ only in their columns' ids have the same text.
  std::string text;
  /// The columns of the batch that the query reads.
  duck::RowBatch::Positions inputs;
};

/// Computes columns from those of a batch. One that is merely passed on is not copied.
class Projection {
 public:
  Projection() = default;
  /// Each value is cast to its type in `results`, if it has a known one.
  Projection(const sql::Exprs& values, const plan::Columns& layout, const plan::ColumnTypes& types,
             const std::vector<Type>& results = {});

  duck::RowBatch operator()(LocalConnection& connection, const duck::RowBatch& rows) const;
  /// Empty if every column is passed on.
  const std::string& text() const { return computed_.text; }

 private:
  BatchQuery computed_;
  /// Positions among the batch's columns, followed by the computed ones.
  duck::RowBatch::Positions outputs_;
};

}  // namespace ingot::engine
