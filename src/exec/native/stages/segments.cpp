#include "exec/native/stages/segments.h"

#include "base/ranges.h"
#include "exec/native/probe.h"
#include "plan/walk.h"

namespace ingot::exec::native {
namespace {

/// No column's key begins with this byte, so after a partition's key it follows all its rows.
constexpr const char* kAfterAll = "\xff";

}  // namespace

Zone Segment::zone_of(std::string_view key) const {
  if (anchor && key <= *anchor) return key == *anchor ? Zone::Anchor : Zone::Context;
  if (check && key >= *check) return key == *check ? Zone::Check : Zone::Context;
  return Zone::Core;
}

std::optional<SegmentKeys> SegmentKeys::of(Run& run, size_t stage, const SegmentedWindow& window) {
  SegmentKeys keys;
  keys.stage_ = &run.job.plan.stages[stage];
  const Columns& layout = keys.stage_->input->columns;
  keys.values_ = plan::references(keys.stage_->keys);
  keys.index.orders.resize(keys.values_.size());
  for (const auto& [value, direction, nulls] : window.order) {
    keys.values_.push_back(value);
    keys.index.orders.push_back(
        {direction == sql::Direction::Descending, nulls == sql::Nulls::First});
  }
  const Type& type = keys.ordered_type_ = type_of(run, keys.values_.back(), layout);
  const bool has_distances = !window.before.distances.empty() || !window.after.distances.empty();
  if (has_distances && !type.is_number() && !type.is_date() && !type.is_timestamp())
    return std::nullopt;
  const plan::ColumnSet read = plan::columns_in(keys.values_);
  const Columns columns = filtered(layout, [&](ColumnId column) { return read.contains(column); });
  if (columns.empty()) return std::nullopt;
  keys.projection_ = {keys.values_, layout, run.program.types()};
  keys.index.key = {mapped(engine::positions_in(layout, columns),
                           [&](size_t position) { return run.job.stage_columns[stage][position]; }),
                    engine::Projection(keys.values_, columns, run.program.types())};
  return keys;
}

duck::SortKeys SegmentKeys::of_rows(Run& run, const RowBatch& rows) const {
  return {projection_(run.connection(), rows.with_columns(0, stage_->input->columns.size())),
          index.orders};
}

duck::SortKeys SegmentKeys::of_partitions(const RowBatch& rows) const {
  return {rows.with_columns(engine::positions_in(stage_->input->columns, stage_->keys)),
          std::vector<duck::SortOrder>(stage_->keys.size())};
}

// Each distance is taken twice, which covers months and days of unequal lengths, and rounding.
Strings SegmentKeys::beyond(Run& run, const RowBatch& rows, const Reach& reach,
                            storage::OrderedIndex::Direction direction) const {
  const bool is_forward = direction == storage::OrderedIndex::Direction::Forward;
  const char* op = is_forward != index.orders.back().descending ? "+" : "-";
  const Columns& layout = stage_->input->columns;
  const duck::SortKeys own = of_rows(run, rows);
  Strings keys = mapped(duck::first_indexes(rows.rows()),
                        [&](uint32_t row) { return std::string(own.bytes(row)); });
  for (const ExprPtr& distance : reach.distances) {
    Exprs values = values_;
    values.back() =
        sql::cast(sql::infix(sql::infix(values.back(), op, distance), op, distance), ordered_type_);
    const duck::SortKeys moved(engine::Projection(values, layout, run.program.types())(
                                   run.connection(), rows.with_columns(0, layout.size())),
                               index.orders);
    for (size_t row = 0; row < keys.size(); ++row) {
      if (is_forward ? moved.bytes(row) > keys[row] : moved.bytes(row) < keys[row])
        keys[row] = moved.bytes(row);
    }
  }
  return keys;
}

SegmentFinder::SegmentFinder(Run& run, size_t stage, const SegmentedWindow& window,
                             const SegmentKeys& keys, storage::OrderedIndex& index, RowBatch change)
    : run_(run),
      stage_(stage),
      window_(window),
      keys_(keys),
      index_(index),
      reader_(run.stage_reader(stage)),
      change_(std::move(change)),
      ranges_(change_.rows()) {
  run.require_room(change_.rows() * (window.before.rows + window.after.rows + 1), 1);
  for (const Direction direction : {Direction::Backward, Direction::Forward})
    find_ends(duck::first_indexes(change_.rows()), std::vector<int64_t>(change_.rows()), direction);
}

void SegmentFinder::lengthen(const Indexes& changes, const std::vector<int64_t>& rows) {
  find_ends(changes, rows, Direction::Forward);
}

void SegmentFinder::lengthen_to_next(uint32_t change) {
  const std::string partition(keys_.of_partitions(change_.with_rows({change})).bytes(0));
  const bool has_next =
      change + 1 < ranges_.size() && ranges_[change + 1].low.starts_with(partition);
  ranges_[change].check = has_next ? ranges_[change + 1].check : std::nullopt;
  ranges_[change].high = has_next ? ranges_[change + 1].high : partition + kAfterAll;
}

// For each row, the nearest stored row that lies beyond its reach along with all its peers.
SegmentFinder::Edges SegmentFinder::past(const RowBatch& rows, const Reach& reach,
                                         const std::vector<int64_t>& more_rows,
                                         Direction direction) {
  const Strings starts = keys_.beyond(run_, rows, reach, direction);
  const duck::SortKeys partitions = keys_.of_partitions(rows);
  return mapped(duck::first_indexes(rows.rows()), [&](uint32_t row) {
    std::optional<storage::OrderedIndex::Row> edge{{starts[row]}};
    for (const int64_t count : {reach.rows + more_rows[row], int64_t{1}}) {
      if (edge && count > 0)
        edge = index_.step(reader_.access(), edge->key, direction, count, partitions.bytes(row));
    }
    return edge;
  });
}

// A change alters the earlier rows that read forward to it, and the later ones that read back.
// Those need the rows that they read in turn.
void SegmentFinder::find_ends(const Indexes& changes, const std::vector<int64_t>& more_rows,
                              Direction direction) {
  const bool is_forward = direction == Direction::Forward;
  const RowBatch rows = change_.with_rows(changes);
  const Edges cores = past(rows, is_forward ? window_.before : window_.after, more_rows, direction);
  std::set<duck::Address> edges;
  for (const auto& core : cores) {
    if (core) edges.insert(core->address);
  }
  const duck::Addresses addresses(edges.begin(), edges.end());
  const Edges contexts = addresses.empty()
                             ? Edges()
                             : past(reader_.read(run_.job.stage_columns[stage_], addresses),
                                    is_forward ? window_.after : window_.before,
                                    std::vector<int64_t>(addresses.size()), direction);
  const duck::SortKeys partitions = keys_.of_partitions(rows);
  for (size_t i = 0; i < changes.size(); ++i) {
    Segment& range = ranges_[changes[i]];
    std::string& end = is_forward ? range.high : range.low;
    std::optional<std::string>& zone = is_forward ? range.check : range.anchor;
    end = std::string(partitions.bytes(i)) + (is_forward ? kAfterAll : "");
    zone.reset();
    const auto& core = cores[i];
    if (!core) continue;
    zone = core->key;
    const auto& context =
        contexts[std::ranges::lower_bound(addresses, core->address) - addresses.begin()];
    if (context) end = context->key;
  }
}

std::vector<Segment> SegmentFinder::segments() const {
  std::vector<Segment> all;
  for (uint32_t change = 0; change < ranges_.size(); ++change) {
    const Segment& range = ranges_[change];
    if (all.empty() || range.low > all.back().high) all.push_back(range);
    Segment& segment = all.back();
    segment.high = std::max(segment.high, range.high);
    if (segment.check && (!range.check || range.check > segment.check)) segment.check = range.check;
    segment.last_change = change;
  }
  return all;
}

}  // namespace ingot::exec::native
