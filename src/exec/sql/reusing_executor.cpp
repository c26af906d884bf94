#include "exec/sql/reusing_executor.h"

#include <numeric>
#include "base/ranges.h"
#include "delta/deriver.h"
#include "plan/build.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "sql/build.h"

namespace ingot::exec {

using delta::Moment;
using plan::PlanPtr;

std::optional<storage::TableAt> Donor::counterpart(const plan::Scan& scan) const {
  const auto input = inputs.find(scan.table);
  if (input == inputs.end()) return std::nullopt;
  storage::TableAt rows{input->second.table, input->second.state};
  for (const int column : scan.stored_columns) {
    if (!input->second.columns.contains(column)) return std::nullopt;
    rows.stored_columns.push_back(input->second.columns.at(column));
  }
  return rows;
}

int64_t ReusingExecutor::compare_inputs() {
  std::map<catalog::ObjectId, int64_t> changed;
  for (const PlanPtr& node : job().plan.scans()) {
    const plan::Scan& scan = *node->as<plan::Scan>();
    const auto [known, is_new] = differences_.try_emplace({scan.table, scan.stored_columns});
    const std::optional<storage::TableAt> before = donor_.counterpart(scan);
    if (!is_new || !before) continue;
    const delta::Change change = storage::difference(
        transaction().catalog(), *before,
        {scan.table, job().to.frontier.at(scan.table), scan.stored_columns}, node->columns);
    if (change)
      known->second = transaction().store(
          plan::keep(delta::consolidate({change.rows, delta::Signs::Mixed}, job().plan.types),
                     delta::with_weight(node->columns)));
    if (known->second)
      changed[scan.table] = std::max(changed[scan.table], storage::row_count(known->second));
  }
  int64_t total = 0;
  for (const auto& [table, rows] : changed) total += rows;
  return total;
}

// A scan without a counterpart is in no stage of the donor's, so it is taken not to have changed.
PlanPtr ReusingExecutor::rows_at(const plan::Plan& input, Moment moment) {
  const auto* scan = input.as<plan::Scan>();
  if (!scan || moment == Moment::New) return SqlExecutor::rows_at(input, moment);
  const std::optional<storage::TableAt> before = donor_.counterpart(*scan);
  if (!before) return SqlExecutor::rows_at(input, Moment::New);
  return storage::rows_at(transaction().catalog(),
                          {plan::Scan{before->table, before->stored_columns}, input.columns},
                          before->state.version);
}

delta::Change ReusingExecutor::change_of(const plan::Plan& input) {
  const auto* scan = input.as<plan::Scan>();
  if (!scan) return SqlExecutor::change_of(input);
  const PlanPtr& rows = differences_.at({scan->table, scan->stored_columns});
  if (!rows || storage::row_count(rows) == 0) return {};
  return {plan::make(rows->op, {}, delta::with_weight(input.columns)), delta::Signs::Mixed};
}

bool ReusingExecutor::stays_in_place(size_t stage) const {
  const auto found = donor_.stages.find(stage);
  return donor_.table == job().table && found != donor_.stages.end() &&
         found->second.index == stage && found->second.columns == job().stage_columns[stage] &&
         !found->second.needs_filter;
}

PlanPtr ReusingExecutor::donated_rows(size_t stage) const {
  const Donor::Stage& stored = donor_.stages.at(stage);
  const PlanPtr& body = job().plan.stages[stage].body;
  const PlanPtr rows = plan::make(
      plan::Relation{engine::stage_table(donor_.table, stored.index), stored.columns,
                     transaction().catalog().progress(donor_.table).stage_rows.at(stored.index)},
      {}, body->columns);
  return stored.needs_filter ? plan::with_inputs(body, {rows}) : rows;
}

void ReusingExecutor::take_stages() {
  constexpr int64_t kBeforeAnyRefresh = 0;
  std::map<size_t, PlanPtr> donated;
  for (const auto& [stage, stored] : donor_.stages) {
    if (stays_in_place(stage)) continue;
    donated[stage] = donated_rows(stage);
    if (donor_.table == job().table) donated[stage] = transaction().store(donated[stage]);
  }
  const size_t present = transaction().catalog().progress(job().table).stage_rows.size();
  for (size_t stage = 0; stage < present; ++stage) {
    if (!stays_in_place(stage))
      transaction().run(sql::command::Drop{sql::command::ObjectKind::Table,
                                           engine::stage_table(job().table, stage)});
  }
  delta::Deriver deriver(*this, job().plan.types);
  for (size_t stage = 0; stage < job().plan.stages.size(); ++stage) {
    if (stays_in_place(stage)) continue;
    create_stage(stage,
                 donated.contains(stage) ? donated.at(stage)
                                         : deriver.at(job().plan.stages[stage].body, Moment::Old),
                 kBeforeAnyRefresh);
  }
}

// With few rows, the statements of a mirror cost many times more than the rows themselves.
bool ReusingExecutor::mirror_in_memory(storage::Writer& writer, const storage::Rows& rows) try {
  constexpr int64_t kMostRows = 50'000;
  const int64_t size = std::accumulate(stage_rows().begin(), stage_rows().end(),
                                       transaction().catalog().state(job().table).rows());
  const auto is_table = [](const plan::Plan& node) { return node.as<plan::Scan>(); };
  if (!transaction().may_work_natively() || size > kMostRows ||
      plan::any_node(job().plan.result, is_table))
    return false;
  const PlanPtr change = writer.difference(rows).rows;
  sql::Exprs values = plan::references(change->columns);
  values.back() = sql::cast(values.back(), Type("BIGINT"));
  const auto batch = transaction().connection().local().read_batch(
      sql::select(values, sql::subquery(plan::to_query(change))), 2 * kMostRows);
  if (batch) writer.apply({*batch, rows.stored_columns, rows.stamps});
  return batch.has_value();
} catch (const Error& error) {
  if (error.condition() != Condition::NeedsStatements) throw;
  return false;
}

// result' - stored = (result' - donor's rows) + (donor's rows - stored)
void ReusingExecutor::run(const Target& target) {
  take_stages();
  const PlanPtr& result = job().plan.result;
  if (!donor_.result_columns) {
    plan::StagedPlan stages_alone = job().plan;
    stages_alone.result = plan::make(plan::Generate{}, {});
    delta::propagate(stages_alone, *this);
    const PlanPtr rows = delta::Deriver(*this, job().plan.types).at(result, Moment::New);
    const storage::Rows wanted{rows, target.stored_columns, target.stamps};
    if (!mirror_in_memory(target.writer, wanted)) target.writer.mirror(wanted);
    return;
  }
  const catalog::Catalog& catalog = transaction().catalog();
  const delta::Change change = delta::sum(
      {delta::propagate(job().plan, *this),
       storage::difference(
           catalog, {job().table, catalog.state(job().table), target.stored_columns},
           {donor_.table, catalog.state(donor_.table), *donor_.result_columns}, result->columns)},
      result->columns);
  if (change)
    target.writer.apply({change.rows, target.stored_columns, target.stamps}, delta::Signs::Mixed);
}

}  // namespace ingot::exec
