#include "storage/index/weighted_rows.h"

#include "base/error.h"
#include "base/ranges.h"
#include "duck/vectors/keys.h"

namespace ingot::storage {

using duck::Indexes;
using duck::RowBatch;

RowBatch weighted(const RowBatch& rows, int64_t weight) {
  return weighted(rows, std::vector(rows.rows(), weight));
}

RowBatch weighted(const RowBatch& rows, std::span<const int64_t> weights) {
  return rows.beside(duck::Column::of_numbers(weights));
}

RowBatch unweighted(const RowBatch& change) { return change.with_columns(0, change.width() - 1); }

std::span<const int64_t> weights_of(const RowBatch& change) {
  return change.rows() == 0 ? std::span<const int64_t>() : change.columns().back().numbers();
}

RowBatch negated(const RowBatch& change) {
  if (change.rows() == 0) return change;
  return weighted(unweighted(change), mapped(weights_of(change), std::negate()));
}

RowBatch consolidated(const RowBatch& change) {
  const std::span<const int64_t> weights = weights_of(change);
  if (std::ranges::all_of(weights, [](int64_t weight) { return weight > 0; })) return change;
  const RowBatch rows = unweighted(change);
  const duck::Groups groups(rows, duck::Equality::Exact);
  std::vector<int64_t> totals(groups.size());
  for (size_t row = 0; row < weights.size(); ++row) totals[groups.of_rows()[row]] += weights[row];
  Indexes kept;
  for (size_t group = 0; group < totals.size(); ++group) {
    if (totals[group] != 0) kept.push_back(groups.first_rows()[group]);
  }
  std::erase(totals, 0);
  return weighted(rows.with_rows(kept), totals);
}

Indexes removals_in(const RowBatch& change) {
  const std::span<const int64_t> weights = weights_of(change);
  return filtered(duck::first_indexes(weights.size()),
                  [&](uint32_t row) { return weights[row] < 0; });
}

Indexes additions_in(const RowBatch& change, size_t most_rows) {
  Indexes rows;
  uint32_t row = 0;
  for (const int64_t weight : weights_of(change)) {
    const auto copies = static_cast<size_t>(std::max<int64_t>(weight, 0));
    if (rows.size() + copies > most_rows) throw needs_statements("it adds too many rows");
    rows.insert(rows.end(), copies, row++);
  }
  return rows;
}

}  // namespace ingot::storage
