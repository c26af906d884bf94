#include "exec/native/stages/window_reach.h"

#include "base/ranges.h"
#include "delta/change.h"
#include "plan/walk.h"
#include "sql/functions.h"
#include "sql/print.h"

namespace ingot::exec::native {
namespace {

using sql::BoundKind;
using sql::FrameUnit;

bool begins_with(const sql::Ordering& order, const sql::Ordering& start) {
  const auto text_of = [](const sql::OrderTerm& term) {
    return std::tuple(sql::to_sql(term.expr), term.direction, term.nulls);
  };
  return order.size() >= start.size() &&
         std::ranges::equal(std::span(order).first(start.size()), start, {}, text_of, text_of);
}

bool covers_partition(const sql::WindowSpec& frame) {
  const bool ends_at_last_peer =
      frame.end.kind == BoundKind::CurrentRow && frame.unit != FrameUnit::Rows;
  return frame.start.kind == BoundKind::UnboundedPreceding && frame.exclude.empty() &&
         (frame.end.kind == BoundKind::UnboundedFollowing ||
          (frame.order.empty() && ends_at_last_peer));
}

bool is_partition_extreme(const ExprPtr& call) {
  return sql::is_call(*call, "min max bool_and bool_or") && call->args.size() == 1 &&
         covers_partition(*call->window);
}

// Where no call needs an order, any one serves to cut a partition into segments.
sql::Ordering any_order(const Program& program, const Plan& window) {
  sql::Ordering order;
  for (const ColumnId column : window.input()->columns) {
    const Type& type = program.types().at(column);
    if (!contains(window.as<plan::Window>()->partition, column) && !type.is_nested() &&
        !type.is_null())
      order.push_back({sql::column(column), sql::Direction::Ascending, sql::Nulls::Last});
  }
  return order;
}

// Every further term lengthens the keys of the index, and few orders need more to tell rows apart.
sql::Ordering shared_order(const Program& program, const Plan& window) {
  constexpr size_t kMostTerms = 4;
  const Exprs calls = filtered(window.as<plan::Window>()->calls, std::not_fn(is_partition_extreme));
  sql::Ordering order = calls.empty() ? any_order(program, window) : calls[0]->window->order;
  order.resize(std::min(order.size(), kMostTerms));
  for (const ExprPtr& call : calls) {
    while (!begins_with(call->window->order, order)) order.pop_back();
  }
  return order;
}

bool add_rows(Reach& reach, const ExprPtr& distance) {
  const std::optional<int64_t> rows = sql::integer_value(*distance);
  if (!rows || *rows < 0 || *rows > INT32_MAX) return false;
  reach.rows = std::max(reach.rows, *rows);
  return true;
}

ExprPtr or_zero(const ExprPtr& value) { return sql::call("coalesce", {value, sql::integer(0)}); }

/// Adds one call to a SegmentedWindow. Each member returns null, or false, if it cannot.
class CallSplitter {
 public:
  CallSplitter(Program& program, SegmentedWindow& window, ExprPtr call, ColumnId stored)
      : program_(program),
        window_(window),
        call_(std::move(call)),
        frame_(*call_->window),
        type_(program.types().at(stored).storable()),
        stored_(sql::column(stored)),
        local_(sql::column(program.new_column(type_))) {}

  bool add() {
    const bool is_shared = is_shared_by_partition();
    ExprPtr result = is_shared ? partition_value() : is_bounded() ? local_ : continued();
    if (!result) return false;
    if (result != local_ && !is_shared) window_.running.push_back(stored_->id);
    window_.local_calls.emplace_back(local_->id, call_);
    window_.results.push_back(std::move(result));
    return true;
  }

 private:
  bool add_bound(const sql::FrameBound& bound) {
    if (bound.kind == BoundKind::CurrentRow) return frame_.unit != FrameUnit::Groups;
    if (!bound.distance || frame_.unit == FrameUnit::Groups) return false;
    Reach& reach = bound.kind == BoundKind::Preceding ? window_.before : window_.after;
    if (frame_.unit == FrameUnit::Rows) return add_rows(reach, bound.distance);
    reach.distances.push_back(bound.distance);
    // An interval may have parts of both signs.
    return plan::is_constant(bound.distance) && !contains(sql::to_sql(bound.distance), '-');
  }

  bool is_bounded() {
    if (sql::is_call(*call_, "lag lead")) {
      return !frame_.ignore_nulls && call_->order.empty() &&
             add_rows(sql::is_call(*call_, "lag") ? window_.before : window_.after,
                      call_->args.size() > 1 ? call_->args[1] : sql::integer(1));
    }
    sql::Expr plain = *call_;
    plain.window = nullptr;
    if (!sql::is_aggregate(plain) && !sql::is_call(plain, "first_value last_value nth_value"))
      return false;
    if (frame_.start.kind != BoundKind::UnboundedPreceding)
      return add_bound(frame_.start) && add_bound(frame_.end);
    return sql::is_call(plain, "last_value") && !frame_.ignore_nulls && is_plain() &&
           (frame_.unit == FrameUnit::Rows || !frame_.end.distance) && add_bound(frame_.end);
  }

  bool is_plain() const {
    return frame_.exclude.empty() && !call_->distinct &&
           (call_->order.empty() || begins_with(call_->order, frame_.order));
  }

  ExprPtr seed(plan::Assignments& seeds, const ExprPtr& aggregate, const Type& type) {
    return sql::column(seeds.emplace_back(program_.new_column(type), aggregate).first);
  }
  ExprPtr stored_seed(const char* function) {
    return seed(window_.stored_seeds, sql::call(function, {stored_}), type_);
  }

  bool is_shared_by_partition() const {
    return !type_.is_nested() &&
           (is_partition_extreme(call_) || (sql::is_call(*call_, "last_value") && is_plain() &&
                                            covers_partition(frame_) && !frame_.ignore_nulls));
  }

  ExprPtr has_zone(Zone zone) {
    const ExprPtr is_in =
        sql::equal(sql::column(window_.zone), sql::integer(static_cast<int64_t>(zone)));
    return sql::same(seed(window_.new_summary, sql::call("bool_or", {is_in}), Type("BOOLEAN")),
                     sql::boolean(true));
  }

  ExprPtr are_identical(const ExprPtr& left, const ExprPtr& right) const {
    const Exprs lefts = delta::exact_values({left->id}, program_.types());
    const Exprs rights = delta::exact_values({right->id}, program_.types());
    Exprs tests;
    std::ranges::transform(lefts, rights, std::back_inserter(tests), sql::same);
    return sql::all_of(tests);
  }

  // For a value that a whole partition shares. A segment that is only part of the partition keeps
  // the stored value. That is right if it lacks the last row, for LAST_VALUE, or neither had the
  // extreme nor has a better one.
  ExprPtr partition_value() {
    const ExprPtr has_later_rows = has_zone(Zone::Check);
    const ExprPtr is_part = sql::any_of({has_zone(Zone::Anchor), has_later_rows});
    const ExprPtr stored = seed(window_.old_summary, sql::call("first", {stored_}), type_);
    const ExprPtr local = seed(window_.new_summary, sql::call("first", {local_}), type_);
    const auto falls_short = [&](const ExprPtr& value) {
      return sql::any_of(
          {sql::is_null(value),
           sql::infix(value, sql::is_call(*call_, "min bool_and") ? ">" : "<", stored)});
    };
    sql::Expr plain = *call_;
    plain.window = nullptr;
    const ExprPtr is_elsewhere =
        sql::is_call(*call_, "last_value")
            ? has_later_rows
            : sql::all_of({falls_short(local),
                           falls_short(seed(window_.old_summary, sql::share(plain), type_))});
    window_.assumptions.push_back(
        sql::any_of({sql::negation(is_part), are_identical(local, stored), is_elsewhere}));
    return sql::case_when({is_part, stored, local_});
  }

  ExprPtr continued() {
    if (sql::is_call(*call_, "row_number rank dense_rank rank_dense"))
      return call_->order.empty() ? shifted() : nullptr;
    if (frame_.start.kind != BoundKind::UnboundedPreceding || !is_plain() ||
        frame_.unit == FrameUnit::Groups)
      return nullptr;
    const bool ends_here = frame_.end.kind == BoundKind::CurrentRow;
    if (sql::is_call(*call_, "first_value") && !frame_.ignore_nulls)
      return frame_.end.kind == BoundKind::Preceding ? nullptr : first_value();
    if (ends_here && frame_.ignore_nulls && sql::is_call(*call_, "first_value last_value")) {
      const ExprPtr earlier = stored_seed("any_value");
      return sql::call("coalesce", sql::is_call(*call_, "first_value") ? Exprs{earlier, local_}
                                                                       : Exprs{local_, earlier});
    }
    if (ends_here && sql::is_call(*call_, "sum") && type_.is_float()) return float_sum();
    const bool ends_before =
        frame_.end.kind == BoundKind::Preceding && frame_.unit == FrameUnit::Rows;
    if (!ends_here && !(ends_before && add_bound(frame_.end))) return nullptr;
    if (sql::is_call(*call_, "count count_star count_if countif sum") && type_.digits())
      return shifted();
    return sql::is_call(*call_, "min max bool_and bool_or") && call_->args.size() == 1 &&
                   !type_.is_nested()
               ? extreme()
               : nullptr;
  }

  // The rows before a segment add the same amount to each of its values. Copies of one row may
  // have their values in any order, so that amount is read from the anchor's greatest.
  ExprPtr shifted() {
    window_.has_totals = true;
    const ExprPtr stored = seed(window_.stored_seeds, sql::call("max", {or_zero(stored_)}), type_);
    const ExprPtr local = seed(window_.local_seeds, sql::call("max", {or_zero(local_)}), type_);
    return sql::case_when({sql::is_null(local_), stored_seed("max"),
                           sql::infix(local_, "+", or_zero(sql::infix(stored, "-", local)))});
  }

  // Subtracting floats would leave a residue, so the anchor's last sum is added to that of the
  // core.
  ExprPtr float_sum() {
    window_.has_totals = true;
    const ExprPtr in_core =
        sql::infix(sql::column(window_.zone), ">=", sql::integer(static_cast<int64_t>(Zone::Core)));
    sql::Expr last = *sql::call("last", {stored_});
    last.order = concatenated(frame_.order,
                              {{sql::infix(stored_, "*", sql::call("sign", {call_->args[0]}))}});
    call_ = sql::with_args(call_, {sql::case_when({in_core, call_->args[0], sql::null()})});
    const ExprPtr earlier = seed(window_.stored_seeds, sql::share(std::move(last)), type_);
    return sql::call("coalesce", {sql::infix(earlier, "+", local_), earlier, local_});
  }

  ExprPtr extreme() {
    const bool is_least = sql::is_call(*call_, "min bool_and");
    const ExprPtr earlier = stored_seed(is_least ? "min" : "max");
    return sql::case_when(
        {sql::any_of({sql::is_null(local_), sql::infix(earlier, is_least ? "<" : ">", local_)}),
         earlier, local_});
  }

  ExprPtr first_value() {
    const ExprPtr rows = seed(window_.stored_seeds, sql::call("count_star"), Type("BIGINT"));
    return sql::case_when({sql::infix(rows, ">", sql::integer(0)), stored_seed("first"), local_});
  }

  Program& program_;
  SegmentedWindow& window_;
  ExprPtr call_;
  sql::WindowSpec frame_;
  Type type_;
  ExprPtr stored_;
  ExprPtr local_;
};

}  // namespace

std::optional<SegmentedWindow> SegmentedWindow::of(Program& program, const Plan& window) {
  const Exprs& calls = window.as<plan::Window>()->calls;
  const Columns own = plan::own_columns(window);
  SegmentedWindow result{.order = shared_order(program, window),
                         .segment = program.new_column(Type("BIGINT")),
                         .zone = program.new_column(Type("BIGINT"))};
  if (result.order.empty()) return std::nullopt;
  for (size_t i = 0; i < calls.size(); ++i) {
    if (!CallSplitter(program, result, calls[i], own[i]).add()) return std::nullopt;
  }
  return result;
}

}  // namespace ingot::exec::native
