#include "exec/native/stages/stages.h"

#include "base/ranges.h"
#include "exec/native/aggregate.h"
#include "exec/native/estimate.h"
#include "exec/native/inputs.h"
#include "exec/native/limit.h"
#include "exec/native/pipeline.h"
#include "exec/native/stages/quantile_bands.h"
#include "exec/native/statement.h"
#include "exec/native/window.h"
#include "plan/walk.h"
#include "storage/index/weighted_rows.h"
#include "storage/versions.h"

namespace ingot::exec::native {
namespace {

RowBatch keys_in(const RowBatch& rows, const Columns& layout, const plan::Stage& stage) {
  return rows.with_columns(engine::positions_in(layout, stage.keys));
}

void add_operators(Run& run, PipelineBuilder& builder, const PlanPtr& node, const PlanPtr& input) {
  if (node == input) return;
  add_operators(run, builder, node->input(), input);
  const Columns layout = builder.layout();
  if (node->as<plan::Window>()) {
    builder.add(window_step(run, *node, layout, {}),
                concatenated(layout, plan::own_columns(*node)));
  } else if (node->as<plan::Limit>()) {
    builder.add(limit_step(run, *node, layout, {}), layout);
  } else {
    builder.apply(node);
  }
}

// top(X + I - D) = top(top(X) + I), for a partition in which the deletes D remove none of top(X).
// The other partitions are recomputed.
RowBatch new_winners(Run& run, const plan::Stage& stage, const RowBatch& change,
                     const TouchedKeys& touched) {
  const RowBatch winners = touched.stored().leaving.with_columns(0, stage.input->columns.size());
  const RowBatch rows = storage::unweighted(change);
  const Indexes removed =
      duck::Groups(rows.with_rows(storage::removals_in(change)), duck::Equality::Sql).find(winners);
  std::vector<bool> has_lost(touched.size());
  for (size_t row = 0; row < removed.size(); ++row) {
    if (removed[row] != duck::kNoRow) has_lost[touched.groups_of_stored()[row]] = true;
  }
  const auto intact = [&](const Indexes& candidates, const Indexes& groups) {
    return filtered(candidates, [&](uint32_t row) { return !has_lost[groups[row]]; });
  };
  const Indexes added =
      storage::additions_in(change, storage::most_batch_rows(run.transaction, change.width()));
  const Indexes lost = filtered(duck::first_indexes(touched.size()),
                                [&](uint32_t group) { return has_lost[group]; });
  return body_over(
      run, stage,
      RowBatch::concatenated({winners.with_rows(intact(duck::first_indexes(winners.rows()),
                                                       touched.groups_of_stored())),
                              rows.with_rows(intact(added, touched.groups_of_change())),
                              touched.input_rows(lost).rows}));
}

bool has_changed(Changes& changes, const PlanPtr& node) {
  if (!node->is_correlated() && !node->as<plan::Recursion>() &&
      std::ranges::none_of(node->inputs, std::mem_fn(&plan::Plan::is_correlated)))
    return changes.consolidated(node).rows() > 0;
  return std::ranges::any_of(node->inputs,
                             [&](const PlanPtr& input) { return has_changed(changes, input); });
}

// S' = f(X'), by one statement.
StageUpdate recomputed_whole(Changes& changes, size_t index) {
  Run& run = changes.run();
  const PlanPtr& body = run.job.plan.stages[index].body;
  if (!has_changed(changes, body)) return {};
  run.require_few_rows(static_cast<double>(run.stage_rows(index)));
  storage::TableReader reader = run.stage_reader(index);
  const duck::Addresses all = reader.find({}, {});
  std::deque<BatchRelation> batches;
  const PlanPtr readable = plan::transform(body, [&](const PlanPtr& node) {
    if (const auto* scan = node->as<plan::Scan>()) {
      return storage::rows_at(run.transaction.catalog(), {*scan, node->columns},
                              run.job.to.frontier.at(scan->table).version);
    }
    if (!node->as<plan::StageScan>() && !node->as<plan::ClockScan>()) return node;
    return batches.emplace_back(run.program, find_in_input({run}, *node, {}, {}), node->columns)
        .plan();
  });
  run.statements_reason = body->as<plan::Recursion>()
                              ? "the step of its recursive CTE combines several of the CTE's rows"
                              : "a correlated subquery is recomputed whole";
  return {all, reader.read(run.job.stage_columns[index], all), read_rows(run, readable)};
}

StageUpdate recomputed_keys(Run& run, const plan::Stage& stage, const TouchedKeys& touched) {
  constexpr size_t kFewRows = 10'000;
  const RowBatch rows = touched.input_rows(duck::first_indexes(touched.size())).rows;
  if (rows.rows() > kFewRows)
    run.require_minor_share(static_cast<double>(rows.rows()), rows_per_key(run, *stage.input, {}));
  StageUpdate update = touched.stored();
  update.arriving = body_over(run, stage, rows);
  return update;
}

// Once a partition has been found large, the stage's ordered index serves all of them.
StageUpdate update_of_window(Run& run, size_t index, const RowBatch& change) {
  const plan::Stage& stage = run.job.plan.stages[index];
  if (!run.program.ordered_stages.contains(index)) {
    storage::Quota quota{static_cast<size_t>(large_group_rows(run))};
    const TouchedKeys touched(run, index, change, &quota);
    if (!quota.is_exceeded) return recomputed_keys(run, stage, touched);
    run.program.ordered_stages.insert(index);
  }
  if (std::optional<StageUpdate> update = update_of_segments(run, index, change)) return *update;
  return recomputed_keys(run, stage, {run, index, change});
}

// With K the keys of dX:  S' = S - S|K + f(X'|K), or a shortcut to the last term.
StageUpdate update_of_keys(Run& run, size_t index, const RowBatch& change) {
  const plan::Stage& stage = run.job.plan.stages[index];
  if (stage.body->as<plan::Window>()) return update_of_window(run, index, change);
  const TouchedKeys touched(run, index, change);
  if (stage.strategy == plan::Strategy::RecomputeKeys) return recomputed_keys(run, stage, touched);
  StageUpdate update = touched.stored();
  update.arriving = stage.strategy == plan::Strategy::MergeAggregates
                        ? merged_aggregates(run, index, change, touched)
                        : new_winners(run, stage, change, touched);
  return update;
}

// For a stage that is too much for this executor: estimates how much of it statements would redo.
void require_few_keys(Run& run, size_t index, const RowBatch& change) {
  const plan::Stage& stage = run.job.plan.stages[index];
  if (stage.strategy != plan::Strategy::RecomputeKeys) return;
  const PlanPtr rows = stage.body->as<plan::Window>()
                           ? plan::make(plan::StageScan{index}, {}, stage.body->columns)
                           : stage.input;
  const duck::Groups keys(keys_in(change, stage.input->columns, stage), duck::Equality::Sql);
  run.require_minor_share(static_cast<double>(keys.size()) *
                              rows_per_key(run, *rows, {stage.keys.begin(), stage.keys.end()}),
                          rows_per_key(run, *rows, {}));
}

StageUpdate without_unchanged(const StageUpdate& update) {
  if (update.leaving.rows() == 0 || update.arriving.rows() == 0) return update;
  const duck::Groups old(update.leaving, duck::Equality::Exact);
  std::vector<int64_t> spare(old.size());
  for (const uint32_t group : old.of_rows()) ++spare[group];
  const Indexes matches = old.find(update.arriving);
  const Indexes arriving = filtered(duck::first_indexes(matches.size()), [&](uint32_t row) {
    return matches[row] == duck::kNoRow || spare[matches[row]]-- <= 0;
  });
  const Indexes leaving = filtered(duck::first_indexes(update.leaving.rows()),
                                   [&](uint32_t row) { return spare[old.of_rows()[row]]-- > 0; });
  return {storage::chosen(update.addresses, leaving), update.leaving.with_rows(leaving),
          update.arriving.with_rows(arriving)};
}

}  // namespace

RowBatch body_over(Run& run, const plan::Stage& stage, const RowBatch& rows) {
  const Plan& body = *stage.body;
  if (body.as<plan::Aggregate>()) {
    return run.program.compiled(
        body, 0, [&] { return Aggregation(run, body, stage.input->columns); })(rows, {run});
  }
  return run.program.compiled(body, 0, [&] {
    PipelineBuilder builder(run, stage.input->columns);
    add_operators(run, builder, stage.body, stage.input);
    return builder.finish(body.columns);
  })(rows, {run});
}

bool may_have_nulls(const RowBatch& keys) {
  return std::ranges::any_of(keys.columns(), [](const duck::Column& column) {
    return column.has_nulls() || column.is_nested();
  });
}

Exprs key_conditions(const Exprs& values, const Columns& keys, bool has_nulls) {
  Exprs conditions;
  for (size_t i = 0; i < keys.size(); ++i)
    conditions.push_back(delta::Match{values[i], sql::column(keys[i]), has_nulls}.condition());
  return conditions;
}

TouchedKeys::TouchedKeys(Run& run, size_t stage, const RowBatch& change, storage::Quota* quota)
    : run_(run),
      stage_(run.job.plan.stages[stage]),
      groups_(keys_in(change, stage_.input->columns, stage_), duck::Equality::Sql),
      keys_(keys_in(change, stage_.input->columns, stage_).with_rows(groups_.first_rows())) {
  const Strings& names = run.job.stage_columns[stage];
  const storage::IndexKey key{mapped(engine::positions_in(stage_.body->columns, stage_.keys),
                                     [&](size_t position) { return names[position]; })};
  storage::TableReader reader = run.stage_reader(stage);
  const duck::Addresses found = reader.find(key, keys_, quota);
  if (quota && quota->is_exceeded) return;
  const RowBatch rows = reader.read(names, found);
  const Indexes groups = groups_.find(keys_in(rows, stage_.body->columns, stage_));
  const Indexes matching = filtered(duck::first_indexes(groups.size()),
                                    [&](uint32_t row) { return groups[row] != duck::kNoRow; });
  stored_ = {storage::chosen(found, matching), rows.with_rows(matching)};
  groups_of_stored_ = composed(groups, matching);
}

Subquery::Results TouchedKeys::input_rows(const Indexes& chosen) const {
  if (chosen.empty()) return {};
  const RowBatch wanted = keys_.with_rows(chosen);
  const bool has_nulls = may_have_nulls(wanted);
  const Subquery& search = run_.program.compiled(*stage_.body, has_nulls ? 1 : 0, [&] {
    const Columns layout = run_.program.columns_like(stage_.keys);
    return Subquery(run_, layout, stage_.input,
                    key_conditions(plan::references(stage_.keys), layout, has_nulls));
  });
  return search.evaluate(wanted, {run_});
}

StageUpdate update_of_stage(Changes& changes, size_t index) {
  Run& run = changes.run();
  const plan::Stage& stage = run.job.plan.stages[index];
  if (stage.strategy == plan::Strategy::RecomputeAll) {
    const std::optional<StageUpdate> update =
        stage.body->as<plan::Recursion>() ? update_of_recursion(changes, index) : std::nullopt;
    return without_unchanged(update ? *update : recomputed_whole(changes, index));
  }
  const RowBatch change = changes.consolidated(stage.input);
  if (change.rows() == 0) return {};
  try {
    return without_unchanged(update_of_keys(run, index, change));
  } catch (const Error& error) {
    if (error.condition() == Condition::NeedsStatements) require_few_keys(run, index, change);
    throw;
  }
}

}  // namespace ingot::exec::native
