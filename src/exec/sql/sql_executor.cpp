#include "exec/sql/sql_executor.h"

#include "base/ranges.h"
#include "delta/deriver.h"
#include "plan/to_query.h"
#include "sql/build.h"
#include "storage/filters/runtime_filter.h"
#include "storage/tables.h"
#include "storage/versions.h"

namespace ingot::exec {
namespace {

using delta::Moment;
using plan::ColumnId;
using plan::Columns;
using plan::PlanPtr;

}  // namespace

SqlExecutor::SqlExecutor(storage::Transaction& transaction, Job job)
    : transaction_(transaction),
      job_(std::move(job)),
      stage_rows_(transaction.catalog().progress(job_.table).stage_rows) {
  stage_rows_.resize(job_.plan.stages.size());
}

Outcome SqlExecutor::propagate(const Target& target) {
  if (const delta::Change change = delta::propagate(job_.plan, *this)) {
    const PlanPtr rows = plan::keep(change.rows, delta::with_weight(job_.plan.result->columns));
    target.writer.apply({rows, target.stored_columns, target.stamps}, change.signs);
  }
  return {.stage_rows = stage_rows_, .has_changed_stages = !stage_changes_.empty()};
}

PlanPtr SqlExecutor::rebuild() {
  storage::drop_stages(transaction_, job_.table);
  delta::Deriver deriver(*this, job_.plan.types);
  for (size_t index = 0; index < job_.plan.stages.size(); ++index)
    create_stage(index, deriver.at(job_.plan.stages[index].body, Moment::New), job_.stamp);
  return deriver.at(job_.plan.result, Moment::New);
}

void SqlExecutor::create_stage(size_t index, const PlanPtr& rows, int64_t stamp) {
  const plan::Stage& stage = job_.plan.stages[index];
  Fields fields{{kStageStamp, Type("BIGINT")}};
  for (size_t i = 0; i < stage.body->columns.size(); ++i) {
    fields.push_back(
        {job_.stage_columns[index][i], job_.plan.types.at(stage.body->columns[i]).storable()});
  }
  transaction_.run(sql::command::CreateTable{engine::stage_table(job_.table, index), fields,
                                             sql::command::WideNumbers::Plain});
  // A stage that was small is read whole anyway, so sorting it gains nothing.
  const bool is_small = stage_rows_[index] > 0 && stage_rows_[index] < large_row_count() / 2;
  stage_rows_[index] = insert(index, rows, is_small ? Columns() : stage.keys, stamp);
}

int64_t SqlExecutor::write(const engine::Insertion& insertion) {
  return transaction_.engine().insert(insertion);
}

int64_t SqlExecutor::write(const engine::Deletion& deletion) {
  return transaction_.engine().remove(deletion);
}

// Rows that are sorted by key let later refreshes skip most of the stage.
int64_t SqlExecutor::insert(size_t stage, const PlanPtr& rows, const Columns& order,
                            int64_t stamp) {
  const Columns& columns = job_.plan.stages[stage].body->columns;
  const plan::Assignments values =
      concatenated(plan::unchanged(columns), {{plan::new_column(), sql::integer(stamp)}});
  Strings probed;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (contains(job_.plan.stages[stage].keys, columns[i]))
      probed.push_back(job_.stage_columns[stage][i]);
  }
  return write(engine::Insertion{engine::stage_table(job_.table, stage),
                                 concatenated(job_.stage_columns[stage], {kStageStamp}),
                                 plan::project(rows, values), order, probed});
}

PlanPtr SqlExecutor::stage_rows(size_t stage, const Strings& extra_names,
                                const Columns& extra_columns) const {
  return plan::make(
      plan::Relation{engine::stage_table(job_.table, stage),
                     concatenated(job_.stage_columns[stage], extra_names), stage_rows_[stage]},
      {}, concatenated(job_.plan.stages[stage].body->columns, extra_columns));
}

PlanPtr SqlExecutor::rows_at(const plan::Plan& input, Moment moment) {
  const Instant& instant = moment == Moment::Old ? job_.from : job_.to;
  if (input.as<plan::ClockScan>()) return clock_row(input.columns, instant.time);
  if (const auto* scan = input.as<plan::Scan>()) {
    return storage::rows_at(transaction_.catalog(), {*scan, input.columns},
                            instant.frontier.at(scan->table).version);
  }
  const size_t stage = input.as<plan::StageScan>()->stage;
  if (moment == Moment::New || !stage_changes_.contains(stage)) return stage_rows(stage, {}, {});
  const ColumnId stamp = plan::new_column();
  const PlanPtr untouched =
      plan::filter(stage_rows(stage, {kStageStamp}, {stamp}),
                   {sql::infix(sql::column(stamp), "<>", sql::integer(job_.stamp))});
  return plan::combine({untouched, delta::removals(stage_changes_.at(stage).rows)}, input.columns);
}

delta::Change SqlExecutor::change_of(const plan::Plan& input) {
  if (const auto* scan = input.as<plan::Scan>()) {
    return storage::changes(transaction_.catalog(), {*scan, input.columns},
                            job_.from.frontier.at(scan->table), job_.to.frontier.at(scan->table));
  }
  if (const auto* stage = input.as<plan::StageScan>())
    return stage_changes_.contains(stage->stage) ? stage_changes_.at(stage->stage)
                                                 : delta::Change();
  return delta::sum(
      {delta::added(rows_at(input, Moment::New)), delta::removed(rows_at(input, Moment::Old))},
      input.columns);
}

PlanPtr SqlExecutor::store(const PlanPtr& rows) {
  const PlanPtr stored = transaction_.store(rows);
  if (storage::row_count(stored) == 0) return nullptr;
  return plan::with_bare_nulls(stored, job_.plan.types);
}

PlanPtr SqlExecutor::store_consolidated(const delta::Change& change) {
  return store(delta::consolidate(change, job_.plan.types));
}

plan::ColumnSet SqlExecutor::columns_with_nulls(const PlanPtr& rows, const Columns& columns) {
  plan::ColumnSet nullable;
  const sql::Exprs tests = mapped(columns, [](ColumnId column) {
    return sql::call("bool_or", {sql::is_null(sql::column(column))});
  });
  const duck::Row answers =
      transaction_.run(sql::select(tests, sql::subquery(plan::to_query(rows)))).all_rows().at(0);
  for (size_t i = 0; i < columns.size(); ++i) {
    if (answers[i] == "true") nullable.insert(columns[i]);
  }
  return nullable;
}

sql::ExprPtr SqlExecutor::runtime_filter(const PlanPtr& keys, const delta::Matches& matches) {
  return storage::runtime_filter_for(transaction_, keys, matches);
}

int64_t SqlExecutor::large_row_count() const {
  return transaction_.warehouse().options().large_row_count;
}

PlanPtr SqlExecutor::addressed_rows(size_t stage, ColumnId address) {
  return stage_rows(stage, {engine::stored_name(engine::stored::kAddress)}, {address});
}

void SqlExecutor::update_stage(size_t stage, const PlanPtr& leaving, ColumnId address,
                               const PlanPtr& arriving) {
  const Columns& columns = job_.plan.stages[stage].body->columns;
  const PlanPtr unaddressed =
      arriving ? plan::extend(arriving, {{address, sql::cast(sql::null(), Type("BIGINT"))}})
               : nullptr;
  const PlanPtr edits = store(delta::sum({delta::removed(leaving), delta::added(unaddressed)},
                                         concatenated(columns, {address}))
                                  .rows);
  if (!edits) return;
  const PlanPtr addresses = plan::keep(delta::removals(edits), {address});
  const engine::Deletion remove{engine::stage_table(job_.table, stage), addresses};
  const int64_t deleted = leaving ? write(remove) : 0;
  const PlanPtr additions = plan::filter(edits, {sql::is_null(sql::column(address))});
  stage_rows_[stage] += (arriving ? insert(stage, additions, {}, job_.stamp) : 0) - deleted;
  stage_changes_[stage] = {plan::keep(edits, delta::with_weight(columns)),
                           deleted == 0 ? delta::Signs::InsertsOnly : delta::Signs::Mixed};
}

}  // namespace ingot::exec
