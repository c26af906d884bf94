#include "storage/index/column_copy.h"

namespace ingot::storage {

std::optional<duck::Column> ColumnCopy::read(const TableAccess& access, size_t position,
                                             const duck::Indexes& addresses) {
  constexpr int64_t kScansPerFetchCost = 4;
  const std::scoped_lock lock(mutex_);
  values_.truncate(coverage_.still_valid(access, values_.size()));
  if (addresses.back() < values_.size()) return values_.take(addresses);
  if (!is_wanted_again(access) ||
      (values_.size() == 0 && fetch_cost_ * kScansPerFetchCost < access.end))
    return std::nullopt;
  if (try_catch_up(access, position)) return values_.take(addresses);
  values_ = {};
  fetch_cost_ = 0;
  access.cache.try_resize(access, *this, 0, 0);
  return std::nullopt;
}

void ColumnCopy::note_fetch(const duck::Column& values, int64_t cost) {
  const std::scoped_lock lock(mutex_);
  fetch_cost_ += cost;
  bytes_per_value_ = values.bytes() / values.size();
}

// Long texts can make the estimate wrong, so the size is checked again after each step.
bool ColumnCopy::try_catch_up(const TableAccess& access, size_t position) {
  constexpr duck::Address kRowsPerStep = 1 << 16;
  const auto rows = static_cast<size_t>(access.end);
  const auto has_room = [&] {
    const size_t bytes = values_.bytes() + (rows - values_.size()) * bytes_per_value_;
    return access.cache.try_resize(access, *this, rows, bytes);
  };
  while (has_room()) {
    const auto start = static_cast<duck::Address>(values_.size());
    if (start == access.end) {
      coverage_.extend(access);
      return true;
    }
    access.connection.activity().throw_if_cancelled();
    access.table.scan({position}, {start, std::min(access.end, start + kRowsPerStep)},
                      [&](const duck::RowBatch& chunk, duck::Address /*first*/) {
                        values_.append(chunk.column(0), rows + rows / 8);
                      });
  }
  return false;
}

}  // namespace ingot::storage
