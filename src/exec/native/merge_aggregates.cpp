#include "base/ranges.h"
#include "delta/rules.h"
#include "exec/native/stages.h"
#include "storage/index/weighted_rows.h"

namespace ingot::exec::native {
namespace {

using duck::Column;
using duck::Int128;
using duck::kNoRow;

/// Rows to fold into their groups' states.
struct Contributions {
  /// For each call, its argument, which is NULL in a row that it leaves out.
  RowBatch values;
  std::span<const int64_t> weights;
  const Indexes& groups;
};

engine::Projection arguments_of(const Program& program, const plan::Stage& stage) {
  const Exprs& calls = stage.body->as<plan::Aggregate>()->calls;
  const std::vector<Type> states = program.stored_types(plan::own_columns(*stage.body));
  Exprs values;
  std::vector<Type> types;
  for (const ExprPtr& call : calls) {
    const ExprPtr value = call->args.empty() ? sql::column(delta::kWeight) : call->args[0];
    types.push_back(delta::is_extreme(call) ? states[values.size()] : Type());
    values.push_back(call->filter ? sql::case_when({call->filter, value, sql::null()}) : value);
  }
  return {values, delta::with_weight(stage.input->columns), program.types(), types};
}

// sum(X + dX) = sum(X) + sum(dX), and likewise for counts.
Column merged_total(const sql::Expr& call, const Type& type, const Column& stored,
                    const Column& values, const Contributions& rows) {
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

// min(X + I - D) = min(min(X), min(I)) when min(D) is larger than that; otherwise the group is in
// doubt. Likewise for max.
Column merged_extreme(const sql::Expr& call, const Column& stored, const Column& values,
                      const Contributions& rows, std::vector<bool>& is_in_doubt) {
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
    if (rows.weights[row] < 0 && reaches_best(row)) is_in_doubt[rows.groups[row]] = true;
  }
  return all.take(best);
}

/// `stored` has each group's state, or NULLs.
RowBatch folded(const Exprs& calls, const std::vector<Type>& types, const RowBatch& stored,
                const Contributions& rows, std::vector<bool>& is_in_doubt) {
  std::vector<Column> states;
  for (size_t i = 0; i < calls.size(); ++i) {
    const Column& values = rows.values.column(i);
    states.push_back(delta::is_extreme(calls[i])
                         ? merged_extreme(*calls[i], stored.column(i), values, rows, is_in_doubt)
                         : merged_total(*calls[i], types[i], stored.column(i), values, rows));
  }
  return RowBatch(std::move(states));
}

// A group of 0.0 and -0.0 that loses a row may be left with only the other value of its key.
std::vector<bool> keys_in_doubt(Run& run, const plan::Stage& stage, const RowBatch& change,
                                const TouchedKeys& touched) {
  std::vector<bool> is_in_doubt(touched.size());
  const Exprs tests = delta::lookalike_tests(stage.keys, run.program.types());
  if (tests.empty()) return is_in_doubt;
  const Indexes groups = composed(touched.groups_of_change(), storage::removals_in(change));
  if (groups.empty()) return is_in_doubt;
  const engine::Projection& test = run.program.compiled(*stage.body, 0, [&] {
    return engine::Projection({sql::any_of(tests)}, stage.keys, run.program.types());
  });
  const RowBatch results = test(run.connection(), touched.keys().with_rows(groups));
  for (const uint32_t row : results.column(0).true_rows()) is_in_doubt[groups[row]] = true;
  return is_in_doubt;
}

}  // namespace

RowBatch merged_aggregates(Run& run, const plan::Stage& stage, const RowBatch& change,
                           const TouchedKeys& touched) {
  const Exprs& calls = stage.body->as<plan::Aggregate>()->calls;
  const std::vector<Type> types = run.program.stored_types(plan::own_columns(*stage.body));
  const engine::Projection& arguments =
      run.program.compiled(*stage.body, 0, [&] { return arguments_of(run.program, stage); });
  const RowBatch stored =
      touched.stored().leaving.with_columns(stage.keys.size(), stage.body->columns.size());
  std::vector<bool> is_in_doubt = keys_in_doubt(run, stage, change, touched);
  const auto fold = [&](const Indexes& stored_rows, const RowBatch& rows, const Indexes& groups) {
    return folded(calls, types, stored.with_rows(stored_rows),
                  {arguments(run.connection(), rows), storage::weights_of(rows), groups},
                  is_in_doubt);
  };

  Indexes stored_rows(touched.size(), kNoRow);
  for (uint32_t row = 0; row < stored.rows(); ++row)
    stored_rows[touched.groups_of_stored()[row]] = row;
  const RowBatch merged = fold(stored_rows, change, touched.groups_of_change());
  const std::span<const int64_t> counts = merged.column(0).numbers();
  Indexes certain;
  Indexes doubted;
  for (uint32_t group = 0; group < touched.size(); ++group) {
    if (counts[group] < 0) throw internal_error("a group has lost more rows than it had");
    // Empty groups are dropped, but an aggregate without keys has one row even for no input.
    if (counts[group] > 0 || stage.keys.empty())
      (is_in_doubt[group] ? doubted : certain).push_back(group);
  }
  RowBatch result = touched.keys().beside(merged).with_rows(certain);
  if (doubted.empty()) return result;
  const Subquery::Results input = touched.input_rows(doubted);
  const RowBatch recomputed =
      fold(Indexes(doubted.size(), kNoRow), storage::weighted(input.rows, 1), input.owners);
  Indexes members(doubted.size(), kNoRow);
  for (uint32_t row = 0; row < input.owners.size(); ++row) members[input.owners[row]] = row;
  const RowBatch keys =
      input.rows.with_columns(engine::positions_in(stage.input->columns, stage.keys));
  return RowBatch::concatenated({result, keys.with_rows(members).beside(recomputed)});
}

}  // namespace ingot::exec::native
