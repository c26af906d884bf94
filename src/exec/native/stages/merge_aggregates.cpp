#include "base/ranges.h"
#include "delta/rules.h"
#include "exec/native/aggregate.h"
#include "exec/native/estimate.h"
#include "exec/native/stages/quantile_bands.h"
#include "storage/index/weighted_rows.h"

namespace ingot::exec::native {
namespace {

using duck::Column;
using duck::Int128;
using duck::kNoRow;
using plan::StateKind;

engine::Projection arguments_of(const Program& program, const plan::Stage& stage) {
  const Exprs& calls = stage.body->as<plan::Aggregate>()->calls;
  const std::vector<Type> states = program.stored_types(plan::own_columns(*stage.body));
  Exprs values;
  std::vector<Type> types;
  for (const ExprPtr& call : calls) {
    types.push_back(plan::state_kind(*call) == StateKind::Extreme ? states[values.size()] : Type());
    values.push_back(filtered_argument(*call));
  }
  return {values, delta::with_weight(stage.input->columns), program.types(), types};
}

// sum(X + dX) = sum(X) + sum(dX), and likewise for counts.
Column merged_total(const sql::Expr& call, const Type& type, const Column& stored,
                    const Contributions& rows) {
  const Column& values = rows.values;
  std::vector<std::optional<Int128>> totals = stored.integers();
  for (auto& total : totals) total = total.value_or(0);
  const bool is_sum = sql::is_call(call, "sum");
  const auto terms = is_sum ? values.integers() : std::vector<std::optional<Int128>>();
  const bool has_nulls = values.has_nulls();
  for (size_t row = 0; row < rows.groups.size(); ++row) {
    if (has_nulls && values.is_null(row)) continue;
    std::optional<Int128>& total = totals[rows.groups[row]];
    Int128 sum = 0;
    if (__builtin_mul_overflow(is_sum ? terms[row].value_or(0) : 1, rows.weights[row], &sum) ||
        __builtin_add_overflow(sum, total.value_or(0), &sum))
      throw Error(ErrorKind::Data, "a sum is out of range for " + type.name());
    total = sum;
  }
  return Column::of_integers(type, totals);
}

// min(X + I - D) = min(min(X), min(I)) when min(D) is larger than that; otherwise the group is
// recomputed. Likewise for max.
Column merged_extreme(const sql::Expr& call, const Column& stored, const Contributions& rows,
                      std::vector<bool>& is_stale) {
  const Column& values = rows.values;
  const Column all = Column::concatenated(std::vector{stored, values});
  const duck::SortKeys keys(RowBatch({all}), {{.descending = sql::is_call(call, "max")}});
  Indexes best = duck::first_indexes(stored.size());
  const auto reaches_best = [&](size_t row) {
    return !values.is_null(row) && keys.compare(stored.size() + row, best[rows.groups[row]]) <= 0;
  };
  for (size_t row = 0; row < rows.groups.size(); ++row) {
    if (rows.weights[row] > 0 && reaches_best(row)) best[rows.groups[row]] = stored.size() + row;
  }
  for (size_t row = 0; row < rows.groups.size(); ++row) {
    if (rows.weights[row] < 0 && reaches_best(row)) is_stale[rows.groups[row]] = true;
  }
  return all.take(best);
}

// A group of 0.0 and -0.0 that loses a row may be left with only the other value of its key.
std::vector<bool> stale_keys(Run& run, const plan::Stage& stage, const RowBatch& change,
                             const TouchedKeys& touched) {
  std::vector<bool> is_stale(touched.size());
  const Exprs tests = delta::lookalike_tests(stage.keys, run.program.types());
  if (tests.empty()) return is_stale;
  const Indexes groups = composed(touched.groups_of_change(), storage::removals_in(change));
  if (groups.empty()) return is_stale;
  const engine::Projection& test = run.program.compiled(*stage.body, 0, [&] {
    return engine::Projection({sql::any_of(tests)}, stage.keys, run.program.types());
  });
  const RowBatch results = test(run.connection(), touched.keys().with_rows(groups));
  for (const uint32_t row : results.column(0).true_rows()) is_stale[groups[row]] = true;
  return is_stale;
}

/// Folds a change into the states of the groups that it touches, one call after another.
class Merge {
 public:
  Merge(Run& run, size_t index, const RowBatch& change, const TouchedKeys& touched)
      : run_(run),
        index_(index),
        stage_(run.job.plan.stages[index]),
        calls_(stage_.body->as<plan::Aggregate>()->calls),
        types_(run.program.stored_types(plan::own_columns(*stage_.body))),
        change_(change),
        touched_(touched),
        is_stale_(stale_keys(run, stage_, change, touched)) {
    Indexes rows(touched.size(), kNoRow);
    for (uint32_t row = 0; row < touched.groups_of_stored().size(); ++row)
      rows[touched.groups_of_stored()[row]] = row;
    stored_ = touched.stored()
                  .leaving.with_columns(stage_.keys.size(), stage_.body->columns.size())
                  .with_rows(rows);
    is_large_ = mapped(stored_.column(0).integers(),
                       [&](const auto& count) { return count >= large_group_rows(run); });
  }

  RowBatch new_rows() {
    const RowBatch arguments = run_.program.compiled(*stage_.body, 0, [&] {
      return arguments_of(run_.program, stage_);
    })(run_.connection(), change_);
    const std::span<const int64_t> weights = storage::weights_of(change_);
    Contributions rows{
        arguments.column(0), {weights.begin(), weights.end()}, touched_.groups_of_change()};
    std::vector<Column> states{merged(0, rows)};
    counts_.assign(states[0].numbers().begin(), states[0].numbers().end());
    if (std::ranges::min(counts_) < 0)
      throw internal_error("a group has lost more rows than it had");
    for (size_t call = 1; call < calls_.size(); ++call) {
      rows.values = arguments.column(call);
      states.push_back(merged(call, rows));
    }
    const Indexes current = groups_where([&](uint32_t group) { return !is_stale_[group]; });
    return RowBatch::concatenated(
        {touched_.keys().beside(RowBatch(std::move(states))).with_rows(current), recomputed()});
  }

 private:
  // Empty groups are dropped, but an aggregate without keys has one row even for no input.
  template <typename Test>
  Indexes groups_where(const Test& test) const {
    return filtered(duck::first_indexes(touched_.size()), [&](uint32_t group) {
      return (counts_[group] > 0 || stage_.keys.empty()) && test(group);
    });
  }

  int64_t rows_in(const Indexes& groups) const {
    int64_t rows = 0;
    for (const uint32_t group : groups) rows += counts_[group];
    return rows;
  }

  RowBatch recomputed() const {
    const Indexes stale = groups_where([&](uint32_t group) { return is_stale_[group]; });
    if (stale.empty()) return {};
    if (rows_in(stale) >= large_group_rows(run_))
      run_.require_minor_share(static_cast<double>(rows_in(stale)),
                               rows_per_key(run_, *stage_.input, {}));
    return body_over(run_, stage_, touched_.input_rows(stale).rows);
  }

  Column merged(size_t call, const Contributions& rows) {
    const StateKind kind = plan::state_kind(*calls_[call]);
    if (kind == StateKind::Extreme || kind == StateKind::Quantile) return in_order(call, rows);
    if (!calls_[call]->distinct) return summed(call, rows);
    for (size_t group = 0; group < is_large_.size(); ++group)
      is_stale_[group] = is_stale_[group] || !is_large_[group];
    return summed(call, distinct_contributions(run_, index_, call, rows, touched_, is_large_));
  }

  Column summed(size_t call, const Contributions& rows) const {
    if (plan::state_kind(*calls_[call]) == StateKind::Total)
      return merged_total(*calls_[call], types_[call], stored_.column(call), rows);
    const auto& [sum, add] = run_.program.compiled(*stage_.body, call, [&] {
      const Columns terms{run_.program.new_column(Type("DOUBLE")), delta::kWeight};
      const Columns sums{run_.program.new_column(types_[call]),
                         run_.program.new_column(types_[call])};
      return std::pair(
          AggregateCalls(run_.program, {sql::call(calls_[call]->text, plan::references(terms))},
                         {sums[1]}, terms),
          engine::Projection({plan::merged_exact_sum(sql::column(sums[0]), sql::column(sums[1]))},
                             sums, run_.program.types()));
    });
    const RowBatch added =
        sum({run_}, storage::weighted(RowBatch({rows.values}), rows.weights),
            duck::first_indexes(rows.groups.size()), rows.groups, touched_.size());
    return add(run_.connection(), RowBatch({stored_.column(call)}).beside(added)).column(0);
  }

  Column in_order(size_t call, const Contributions& rows) {
    const bool is_extreme = plan::state_kind(*calls_[call]) == StateKind::Extreme;
    std::vector<bool> is_unknown(touched_.size(), !is_extreme);
    Column state = is_extreme
                       ? merged_extreme(*calls_[call], stored_.column(call), rows, is_unknown)
                       : stored_.column(call);
    const Indexes wanted =
        groups_where([&](uint32_t group) { return is_unknown[group] && is_large_[group]; });
    if (const auto found = from_bands(call, rows, wanted)) {
      Indexes sources = duck::first_indexes(touched_.size());
      for (uint32_t i = 0; i < found->groups.size(); ++i) {
        sources[found->groups[i]] = touched_.size() + i;
        is_unknown[found->groups[i]] = false;
      }
      state = Column::concatenated(std::vector{state, found->values}).take(sources);
    }
    for (size_t group = 0; group < is_unknown.size(); ++group)
      is_stale_[group] = is_stale_[group] || is_unknown[group];
    return state;
  }

  // Loading bands costs more than recomputing once, so they are loaded only in a process that is
  // likely to refresh the table again.
  std::optional<QuantileBands::Found> from_bands(size_t call, const Contributions& rows,
                                                 const Indexes& wanted) {
    const int64_t cheap_to_recompute = run_.large_row_count() / 10;
    std::shared_ptr<QuantileBands>& bands = run_.program.bands[{index_, call}];
    const auto follow = [&]() -> std::optional<QuantileBands::Found> {
      if (bands && !bands->apply(run_, rows, touched_)) bands.reset();
      if (!bands || wanted.empty()) return std::nullopt;
      return bands->find(run_, wanted, touched_);
    };
    std::optional<QuantileBands::Found> found = follow();
    const int64_t missing = rows_in(wanted) - (found ? rows_in(found->groups) : 0);
    if (missing <= cheap_to_recompute || !run_.job.is_repeated) return found;
    bands = QuantileBands::load(run_, stage_, call);
    return follow();
  }

  Run& run_;
  size_t index_;
  const plan::Stage& stage_;
  const Exprs& calls_;
  std::vector<Type> types_;
  const RowBatch& change_;
  const TouchedKeys& touched_;
  /// These have an entry for each touched group. A new group's stored states are NULL.
  RowBatch stored_;
  std::vector<bool> is_large_;
  std::vector<int64_t> counts_;
  /// Whether the group must be recomputed from its rows.
  std::vector<bool> is_stale_;
};

}  // namespace

ExprPtr filtered_argument(const sql::Expr& call) {
  const ExprPtr value = !call.order.empty() ? call.order[0].expr
                        : call.args.empty() ? sql::column(delta::kWeight)
                                            : call.args[0];
  return call.filter ? sql::case_when({call.filter, value, sql::null()}) : value;
}

RowBatch merged_aggregates(Run& run, size_t stage, const RowBatch& change,
                           const TouchedKeys& touched) {
  return Merge(run, stage, change, touched).new_rows();
}

}  // namespace ingot::exec::native
