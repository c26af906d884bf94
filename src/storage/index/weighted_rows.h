#pragma once

#include "duck/vectors/row_batch.h"

/// A change in memory is a batch whose last column has each row's weight. An empty one may have no
/// columns.
namespace ingot::storage {

duck::RowBatch weighted(const duck::RowBatch& rows, int64_t weight);
duck::RowBatch weighted(const duck::RowBatch& rows, std::span<const int64_t> weights);
duck::RowBatch unweighted(const duck::RowBatch& change);
std::span<const int64_t> weights_of(const duck::RowBatch& change);
duck::RowBatch negated(const duck::RowBatch& change);

/// Sums the weights of identical rows, and drops those that cancel. A change of inserts only is
/// returned as it is.
duck::RowBatch consolidated(const duck::RowBatch& change);
/// The rows with a negative weight.
duck::Indexes removals_in(const duck::RowBatch& change);
/// The rows with a positive weight, each as often as its weight says. Throws `needs_statements` if
/// that makes more than `most_rows`.
duck::Indexes additions_in(const duck::RowBatch& change, size_t most_rows);

}  // namespace ingot::storage
