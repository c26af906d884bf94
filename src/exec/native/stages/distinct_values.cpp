#include "base/ranges.h"
#include "exec/native/probe.h"
#include "exec/native/stages/stages.h"

namespace ingot::exec::native {
namespace {

// Finds the input's rows that have a group's keys and one value of the call's argument.
Subquery search_for_values(Run& run, const plan::Stage& stage, const sql::Expr& call,
                           bool has_nulls) {
  const Type type = type_of(run, call.args[0], stage.input->columns);
  if (!duck::is_supported(type)) throw needs_statements("it has values of type " + type.name());
  const Columns layout =
      concatenated(run.program.columns_like(stage.keys), {run.program.new_column(type)});
  Exprs conditions =
      key_conditions(concatenated(plan::references(stage.keys), {call.args[0]}), layout, has_nulls);
  if (call.filter) conditions.push_back(call.filter);
  return {run, layout, stage.input, conditions};
}

}  // namespace

// d distinct(X) has +1 for a value of dX that X lacks, and -1 for one that X' lacks.
Contributions distinct_contributions(Run& run, size_t stage, size_t call, const Contributions& rows,
                                     const TouchedKeys& touched, const std::vector<bool>& wanted) {
  const Indexes relevant = filtered(duck::first_indexes(rows.groups.size()), [&](uint32_t row) {
    return wanted[rows.groups[row]] && !rows.values.is_null(row);
  });
  if (relevant.empty()) return {rows.values.take({})};
  const RowBatch pairs = touched.keys().with_rows(rows.groups).beside(rows.values);
  const RowBatch relevant_pairs = pairs.with_rows(relevant);
  const duck::Groups values(relevant_pairs, duck::Equality::Sql);
  std::vector<int64_t> net(values.size());
  for (size_t i = 0; i < relevant.size(); ++i)
    net[values.of_rows()[i]] += rows.weights[relevant[i]];

  const plan::Stage& staged = run.job.plan.stages[stage];
  const bool has_nulls = may_have_nulls(relevant_pairs);
  const Subquery& search = run.program.compiled(*staged.body, 2 * call + (has_nulls ? 1 : 0), [&] {
    return search_for_values(run, staged, *staged.body->as<plan::Aggregate>()->calls[call],
                             has_nulls);
  });
  Indexes flipped;
  std::vector<int64_t> weights;
  for (const auto& [sign, moment] : {std::pair(1, Moment::Old), {-1, Moment::New}}) {
    const Indexes moved = filtered(duck::first_indexes(net.size()),
                                   [&](uint32_t value) { return net[value] * sign > 0; });
    if (moved.empty()) continue;
    const Indexes candidates = composed(relevant, composed(values.first_rows(), moved));
    const std::vector<bool> is_present = search.exists(pairs.with_rows(candidates), {run, moment});
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (!is_present[i]) flipped.push_back(candidates[i]);
    }
    weights.resize(flipped.size(), sign);
  }
  return {rows.values.take(flipped), weights, composed(rows.groups, flipped)};
}

}  // namespace ingot::exec::native
