#include "exec/native/pairs.h"

#include <numeric>

#include "base/ranges.h"

namespace ingot::exec::native {

// A counting sort puts each group's right rows side by side.
Pairs pairs_by_group(Run& run, const Indexes& left, const Indexes& right, size_t groups,
                     size_t width) {
  Indexes starts(groups + 2);
  for (const uint32_t group : right) {
    if (group != duck::kNoRow) ++starts[group + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Indexes sorted(starts.back());
  for (uint32_t row = 0; row < right.size(); ++row) {
    if (right[row] != duck::kNoRow) sorted[starts[right[row] + 1]++] = row;
  }
  size_t count = 0;
  for (const uint32_t group : left)
    count += group == duck::kNoRow ? 0 : starts[group + 1] - starts[group];
  run.require_room(count, width);

  Pairs pairs;
  pairs.left.reserve(count);
  pairs.right.reserve(count);
  for (uint32_t row = 0; row < left.size(); ++row) {
    if (left[row] == duck::kNoRow) continue;
    for (uint32_t i = starts[left[row]]; i < starts[left[row] + 1]; ++i) {
      pairs.left.push_back(row);
      pairs.right.push_back(sorted[i]);
    }
  }
  return pairs;
}

duck::Column as_column(const Indexes& rows) {
  return duck::Column::of_numbers(std::vector<int64_t>(rows.begin(), rows.end()));
}

Indexes as_indexes(const duck::Column& column) {
  const std::span<const int64_t> numbers = column.numbers();
  return {numbers.begin(), numbers.end()};
}

Indexes composed(const Indexes& values, const Indexes& rows) {
  return mapped(rows, [&](uint32_t row) { return values[row]; });
}

}  // namespace ingot::exec::native
