#include "exec/native/changes.h"

#include "base/ranges.h"
#include "delta/rules.h"
#include "exec/native/crossing_rows.h"
#include "exec/native/estimate.h"
#include "exec/native/inputs.h"
#include "exec/native/pipeline.h"
#include "exec/native/side_join.h"
#include "plan/walk.h"
#include "storage/index/weighted_rows.h"

namespace ingot::exec::native {
namespace {

using delta::with_weight;
using storage::unweighted;
using storage::weighted;
using storage::weights_of;

// The distinct rows that the searches have found, each weighted by its number of copies. A search
// that finds a row finds all its copies, so only the first search to find it counts them.
RowBatch with_copies_counted(const std::vector<Subquery::Results>& searches) {
  std::vector<RowBatch> parts(1);
  std::vector<std::pair<size_t, uint32_t>> finders;
  for (const Subquery::Results& search : searches) {
    parts.push_back(search.rows);
    for (const uint32_t owner : search.owners) finders.emplace_back(parts.size(), owner);
  }
  const RowBatch rows = RowBatch::concatenated(parts);
  const duck::Groups groups(rows, duck::Equality::Exact);
  std::vector<int64_t> copies(groups.size());
  for (size_t row = 0; row < finders.size(); ++row) {
    const uint32_t group = groups.of_rows()[row];
    if (finders[row] == finders[groups.first_rows()[group]]) ++copies[group];
  }
  return weighted(rows.with_rows(groups.first_rows()), copies);
}

}  // namespace

const RowBatch& Changes::of(const PlanPtr& node) {
  if (const auto known = changes_.find(node.get()); known != changes_.end()) return known->second;
  RowBatch change = derive(node);
  run_.require_room(change.rows(), change.width());
  return changes_[node.get()] = std::move(change);
}

const RowBatch& Changes::consolidated(const PlanPtr& node) {
  if (consolidated_.insert(node.get()).second) {
    RowBatch net = storage::consolidated(of(node));
    changes_[node.get()] = std::move(net);
  }
  return of(node);
}

// d f(X) = f(dX), for an operator that treats each row independently.
// d(A + B) = dA + dB
// d(L op R) = dL op R' + (A op R' - A op R), where A is the part of L that dR can match.
RowBatch Changes::derive(const PlanPtr& node) {
  if (node->as<plan::Generate>() || plan::is_always_empty(*node)) return {};
  if (node->inputs.empty()) return change_of_input(run_, *node);
  if (node->as<plan::InnerJoin>()) return of_inner_join(*node);
  if (node->as<plan::Union>())
    return RowBatch::concatenated(
        mapped(node->inputs, [&](const PlanPtr& input) { return of(input); }));
  if (node->inputs.size() == 1) return applied(node, of(node->input()), Moment::New);
  const RowBatch by_first = applied(node, consolidated(node->input()), Moment::New);
  return RowBatch::concatenated({by_first, is_plain_left_join(*node) ? of_left_join_by_right(*node)
                                                                     : of_affected_rows(node)});
}

// The node's operator over weighted rows of its first input.
RowBatch Changes::applied(const PlanPtr& node, const RowBatch& first, Moment moment) {
  if (first.rows() == 0) return {};
  const Step& step = run_.program.compiled(*node, 0, [&] {
    PipelineBuilder builder(run_, with_weight(node->input()->columns));
    builder.apply(node);
    return builder.finish(with_weight(node->columns));
  });
  return step(first, {run_, moment});
}

// d(A B C) = dA B' C' + A dB C' + A B dC
RowBatch Changes::of_inner_join(const Plan& node) {
  std::vector<RowBatch> terms(1);
  for (size_t changed = 0; changed < node.inputs.size(); ++changed) {
    const RowBatch driver = consolidated(node.inputs[changed]);
    if (driver.rows() == 0) continue;
    // Every row of a cross join changes with a side that has only one.
    if (node.as<plan::InnerJoin>()->conditions.empty() &&
        rows_per_key(run_, *node.inputs[changed], {}) <= 1)
      run_.require_few_rows(rows_per_key(run_, node, {}));
    const Step& step = run_.program.compiled(node, changed, [&] {
      std::vector<PipelineBuilder::JoinInput> others;
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        if (i != changed)
          others.push_back({node.inputs[i], i < changed ? Moment::Old : Moment::New});
      }
      PipelineBuilder builder(run_, with_weight(node.inputs[changed]->columns));
      builder.join_all(others, node.as<plan::InnerJoin>()->conditions);
      return builder.finish(with_weight(node.columns));
    });
    terms.push_back(step(driver, {run_}));
  }
  return RowBatch::concatenated(terms);
}

// A op R' - A op R = (A inner join dR) + the change in A's unmatched rows. So the matches that stay
// are never read.
RowBatch Changes::of_left_join_by_right(const Plan& node) {
  const PlanPtr& left = node.inputs[0];
  const PlanPtr& right = node.inputs[1];
  const RowBatch change = consolidated(right);
  if (change.rows() == 0) return {};
  const auto& [to_left, to_right] = run_.program.compiled(node, 0, [&] {
    const Exprs& conditions = node.as<plan::SideJoin>()->conditions;
    return std::pair(Subquery(run_, right->columns, left, conditions),
                     Subquery(run_, left->columns, right, conditions));
  });
  const Subquery::Results found = to_left.evaluate(change, {run_, Moment::Old});
  if (found.owners.empty()) return {};
  const Pairs pairs = found.pairs(run_, change.width());
  const RowBatch matches = found.rows.with_rows(pairs.right).beside(change.with_rows(pairs.left));

  const RowBatch affected = with_copies_counted({found});
  const std::vector<bool> was_matched = to_right.exists(affected, {run_, Moment::Old});
  const std::vector<bool> is_matched = to_right.exists(affected, {run_, Moment::New});
  Indexes flipped;
  std::vector<int64_t> weights;
  for (uint32_t row = 0; row < affected.rows(); ++row) {
    if (was_matched[row] == is_matched[row]) continue;
    flipped.push_back(row);
    weights.push_back(weights_of(affected)[row] * (is_matched[row] ? -1 : 1));
  }
  const RowBatch padding = unweighted(change).with_rows(Indexes(flipped.size(), duck::kNoRow));
  return RowBatch::concatenated(
      {matches, weighted(unweighted(affected).with_rows(flipped).beside(padding), weights)});
}

// The old rows of the node's first input that a change in its other inputs can alter, weighted.
RowBatch Changes::affected_rows(const PlanPtr& node) {
  const auto& parts =
      run_.program.compiled(*node, 0, [&] { return delta::uncorrelated_parts(*node); });
  if (std::ranges::all_of(parts,
                          [&](const auto& part) { return consolidated(part.rows).rows() == 0; }))
    return {};
  if (const std::optional<RowBatch> rows = crossing_rows(run_, *node)) return weighted(*rows, 1);
  std::vector<Subquery::Results> searches;
  for (size_t i = 0; i < parts.size(); ++i) {
    const RowBatch change = consolidated(parts[i].rows);
    if (change.rows() == 0) continue;
    const Subquery& search = run_.program.compiled(*node, i, [&] {
      return Subquery(run_, parts[i].rows->columns, node->input(), parts[i].conditions);
    });
    searches.push_back(search.evaluate(change, {run_, Moment::Old}));
  }
  return with_copies_counted(searches);
}

RowBatch Changes::of_affected_rows(const PlanPtr& node) {
  const RowBatch affected = affected_rows(node);
  return storage::consolidated(
      RowBatch::concatenated({applied(node, affected, Moment::New),
                              applied(node, storage::negated(affected), Moment::Old)}));
}

}  // namespace ingot::exec::native
