#include "exec/native/window_functions.h"

#include <utility>

#include "base/ranges.h"
#include "exec/native/aggregate.h"
#include "sql/functions.h"

namespace ingot::exec::native {
namespace {

using duck::Column;
using sql::BoundKind;

std::optional<int64_t> small_count(const ExprPtr& value) {
  const std::optional<int64_t> count = value ? sql::integer_value(*value) : std::nullopt;
  return count >= 0 && count <= INT32_MAX ? count : std::nullopt;
}

/// A function whose value follows from a row's place alone.
template <typename Value, typename At>
WindowFunction by_place(Column (*make)(std::span<const Value>), At at) {
  return [make, at](const RowBatch& /*rows*/, const Sorted& sorted, const Scope& /*scope*/) {
    std::vector<Value> values;
    for (uint32_t place = 0; place < sorted.rows.size(); ++place) {
      const Value before = values.empty() ? 0 : values.back();
      values.push_back(at(place, sorted.partitions[place], sorted.peers[place], before));
    }
    return make(values);
  };
}

// The first tiles each have one row more than the others.
int64_t tile_of(int64_t index, int64_t rows, int64_t tiles) {
  const int64_t size = rows / tiles;
  const int64_t in_larger = rows % tiles * (size + 1);
  return 1 + (index < in_larger ? index / (size + 1) : rows % tiles + (index - in_larger) / size);
}

WindowFunction ranking(const sql::Expr& call) {
  const auto number = [](auto at) { return by_place(Column::of_numbers, at); };
  const auto fraction = [](auto at) { return by_place(Column::of_doubles, at); };
  if (sql::is_call(call, "row_number"))
    return number([](uint32_t place, Span all, Span, int64_t) { return place - all.start + 1; });
  if (sql::is_call(call, "rank"))
    return number(
        [](uint32_t, Span all, Span peers, int64_t) { return peers.start - all.start + 1; });
  if (sql::is_call(call, "dense_rank rank_dense")) {
    return number([](uint32_t place, Span all, Span peers, int64_t before) {
      return place == all.start ? 1 : before + (place == peers.start ? 1 : 0);
    });
  }
  if (sql::is_call(call, "percent_rank")) {
    return fraction([](uint32_t, Span all, Span peers, double) {
      return static_cast<double>(peers.start - all.start) / std::max(all.size() - 1, 1U);
    });
  }
  if (sql::is_call(call, "cume_dist")) {
    return fraction([](uint32_t, Span all, Span peers, double) {
      return static_cast<double>(peers.end - all.start) / all.size();
    });
  }
  const int64_t tiles = sql::is_call(call, "ntile") ? small_count(call.args.at(0)).value_or(0) : 0;
  if (tiles == 0) return nullptr;
  return number([tiles](uint32_t place, Span all, Span, int64_t) {
    return tile_of(place - all.start, all.size(), tiles);
  });
}

// `operands` gives the value and the default.
WindowFunction neighbour(const engine::Projection& operands, int64_t offset) {
  return [operands, offset](const RowBatch& rows, const Sorted& sorted, const Scope& scope) {
    const auto count = static_cast<uint32_t>(rows.rows());
    const Indexes sources = mapped(duck::first_indexes(count), [&](uint32_t place) {
      const int64_t other = place + offset;
      const bool is_inside =
          other >= sorted.partitions[place].start && other < sorted.partitions[place].end;
      return is_inside ? sorted.rows[other] : count + sorted.rows[place];
    });
    return Column::concatenated(operands(scope.connection(), rows).columns()).take(sources);
  };
}

/// A ROWS frame with constant bounds, or a RANGE frame that ends at peers or partitions.
class Frame {
 public:
  static std::optional<Frame> of(const sql::WindowSpec& window) {
    const std::optional<Bound> start = bound_of(window.start, window.unit);
    const std::optional<Bound> end = bound_of(window.end, window.unit);
    if (!start || !end || !window.exclude.empty()) return std::nullopt;
    return Frame(*start, *end);
  }

  Span at(const Sorted& sorted, uint32_t place) const {
    const Span all = sorted.partitions[place];
    const auto clamped = [&](int64_t edge) {
      return static_cast<uint32_t>(std::clamp<int64_t>(edge, all.start, all.end));
    };
    const uint32_t start = start_ ? clamped(place + *start_) : sorted.peers[place].start;
    return {start, std::max(start, end_ ? clamped(place + *end_ + 1) : sorted.peers[place].end)};
  }

 private:
  /// An offset from the current row; unset for the edge of its peers.
  using Bound = std::optional<int64_t>;

  Frame(Bound start, Bound end) : start_(start), end_(end) {}

  static std::optional<Bound> bound_of(const sql::FrameBound& bound, sql::FrameUnit unit) {
    constexpr int64_t kUnbounded = int64_t{1} << 40;
    if (bound.kind == BoundKind::UnboundedPreceding) return Bound(-kUnbounded);
    if (bound.kind == BoundKind::UnboundedFollowing) return Bound(kUnbounded);
    if (bound.kind == BoundKind::CurrentRow)
      return unit == sql::FrameUnit::Rows ? Bound(0) : Bound();
    const std::optional<int64_t> rows = small_count(bound.distance);
    if (!rows || unit != sql::FrameUnit::Rows) return std::nullopt;
    return Bound(bound.kind == BoundKind::Preceding ? -*rows : *rows);
  }

  Bound start_;
  Bound end_;
};

/// The distinct frames of some sorted rows, as groups.
struct FrameGroups {
  /// Each frame's rows, one frame after another, and the frame of each.
  Indexes members;
  Indexes groups;
  Indexes group_of_place;
  uint32_t count = 0;

  /// Unset if the frames are so wide that DuckDB's segment trees would be faster.
  static std::optional<FrameGroups> of(const Frame& frame, const Sorted& sorted) {
    const size_t most_members = 100'000 + 8 * sorted.rows.size();
    FrameGroups all;
    std::optional<Span> last;
    for (uint32_t place = 0; place < sorted.rows.size(); ++place) {
      if (const Span span = frame.at(sorted, place); std::exchange(last, span) != span) {
        if (all.members.size() + span.size() > most_members) return std::nullopt;
        const auto rows = std::span(sorted.rows).subspan(span.start, span.size());
        all.members.insert(all.members.end(), rows.begin(), rows.end());
        all.groups.insert(all.groups.end(), span.size(), all.count++);
      }
      all.group_of_place.push_back(all.count - 1);
    }
    return all;
  }
};

// `number` counts from one at the first row, and is zero for the last.
uint32_t numbered_row(std::span<const uint32_t> rows, int64_t number) {
  if (std::ssize(rows) < std::max<int64_t>(number, 1)) return duck::kNoRow;
  return number == 0 ? rows.back() : rows[number - 1];
}

WindowFunction value_in_frame(const engine::Projection& value, Frame frame, int64_t number) {
  return [value, frame, number](const RowBatch& rows, const Sorted& sorted, const Scope& scope) {
    const Indexes sources = mapped(duck::first_indexes(rows.rows()), [&](uint32_t place) {
      const Span span = frame.at(sorted, place);
      return numbered_row(std::span(sorted.rows).subspan(span.start, span.size()), number);
    });
    return value(scope.connection(), rows).column(0).take(sources);
  };
}

// Like `value_in_frame`, for a call with an ORDER BY of its own, by which each frame is sorted.
WindowFunction value_in_sorted_frame(const engine::Projection& value, Frame frame, int64_t number,
                                     const Sorter& sorter) {
  return [=](const RowBatch& rows, const Sorted& sorted,
             const Scope& scope) -> std::optional<Column> {
    std::optional<FrameGroups> frames = FrameGroups::of(frame, sorted);
    if (!frames) return std::nullopt;
    const Indexes places = sorter(rows, scope).places();
    const Indexes chosen = mapped(duck::first_indexes(frames->count), [&](uint32_t group) {
      const auto own = std::ranges::equal_range(frames->groups, group);
      const auto members =
          std::span(frames->members).subspan(own.begin() - frames->groups.begin(), own.size());
      std::ranges::sort(members, {}, [&](uint32_t row) { return places[row]; });
      return numbered_row(members, number);
    });
    return value(scope.connection(), rows).column(0).take(composed(chosen, frames->group_of_place));
  };
}

WindowFunction aggregate_in_frame(const AggregateCalls& call, Frame frame) {
  return [call, frame](const RowBatch& rows, const Sorted& sorted,
                       const Scope& scope) -> std::optional<Column> {
    const std::optional<FrameGroups> frames = FrameGroups::of(frame, sorted);
    if (!frames) return std::nullopt;
    return call(scope, rows, frames->members, frames->groups, frames->count)
        .column(0)
        .take(frames->group_of_place);
  };
}

}  // namespace

WindowFunction window_function(const Program& program, const ExprPtr& call, ColumnId result,
                               const Columns& layout) {
  if (call->window->ignore_nulls) return nullptr;
  const bool has_own_order = !call->order.empty();
  if (WindowFunction rank = has_own_order ? nullptr : ranking(*call)) return rank;
  const Exprs& args = call->args;
  const auto values = [&](const Exprs& operands) {
    return engine::Projection(operands, layout, program.types(),
                              program.stored_types(Columns(operands.size(), result)));
  };
  const std::optional<int64_t> count = args.size() > 1 ? small_count(args[1]) : 1;
  if (sql::is_call(*call, "lag lead") && count && !has_own_order && call->window->exclude.empty()) {
    return neighbour(values({args[0], args.size() > 2 ? args[2] : sql::null()}),
                     sql::is_call(*call, "lag") ? -*count : *count);
  }
  const std::optional<Frame> frame = Frame::of(*call->window);
  if (!frame) return nullptr;
  if (sql::is_call(*call, "first_value last_value nth_value") && count > 0) {
    const int64_t number = sql::is_call(*call, "last_value") ? 0 : count.value_or(1);
    if (!has_own_order) return value_in_frame(values({args[0]}), *frame, number);
    return value_in_sorted_frame(values({args[0]}), *frame, number,
                                 {program, {}, call->order, layout});
  }
  sql::Expr plain = *call;
  plain.window = nullptr;
  // Other aggregates that depend on order may break ties differently as window functions.
  if (!sql::is_aggregate(plain) || (plain.distinct && !plain.order.empty()) ||
      (sql::is_order_sensitive(plain) && !sql::is_call(plain, "list array_agg string_agg listagg")))
    return nullptr;
  return aggregate_in_frame({program, {sql::share(std::move(plain))}, {result}, layout}, *frame);
}

}  // namespace ingot::exec::native
