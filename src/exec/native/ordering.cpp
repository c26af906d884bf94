#include "exec/native/ordering.h"

#include "base/ranges.h"

namespace ingot::exec::native {
namespace {

// For each of `count` places, the longest run around it in which neighbours are alike.
template <typename AreAlike>
std::vector<Span> runs_of(size_t count, const AreAlike& are_alike) {
  std::vector<Span> runs;
  runs.reserve(count);
  for (uint32_t start = 0, end = 1; start < count; start = end++) {
    while (end < count && are_alike(end - 1, end)) ++end;
    runs.insert(runs.end(), end - start, {start, end});
  }
  return runs;
}

}  // namespace

Indexes Sorted::places() const {
  Indexes places(rows.size());
  for (uint32_t place = 0; place < places.size(); ++place) places[rows[place]] = place;
  return places;
}

Sorter::Sorter(const Program& program, const Columns& partition, const sql::Ordering& order,
               const Columns& layout)
    : partition_(engine::positions_in(layout, partition)),
      keys_(mapped(order, std::mem_fn(&sql::OrderTerm::expr)), layout, program.types()),
      orders_(mapped(order, [](const sql::OrderTerm& term) {
        return duck::SortOrder{term.direction == sql::Direction::Descending,
                               term.nulls == sql::Nulls::First};
      })) {}

Sorted Sorter::operator()(const RowBatch& rows, const Scope& scope) const {
  const duck::Groups groups(rows.with_columns(partition_), duck::Equality::Sql);
  const duck::SortKeys keys(keys_(scope.connection(), rows), orders_);
  const Indexes order = keys.sorted(groups.of_rows());
  const auto share_partition = [&](uint32_t a, uint32_t b) {
    return groups.of_rows()[order[a]] == groups.of_rows()[order[b]];
  };
  const auto tie = [&](uint32_t a, uint32_t b) {
    return share_partition(a, b) && keys.compare(order[a], order[b]) == 0;
  };
  return {order, runs_of(order.size(), share_partition), runs_of(order.size(), tie)};
}

}  // namespace ingot::exec::native
