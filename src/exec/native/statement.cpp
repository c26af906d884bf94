#include "exec/native/statement.h"

#include "base/ranges.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "storage/versions.h"

namespace ingot::exec::native {

RowBatch read_rows(Run& run, const PlanPtr& rows) {
  const plan::Assignments typed = mapped(rows->columns, [&](ColumnId column) {
    const Type type = run.program.types().at(column).storable();
    return plan::Assignment{plan::new_column(), sql::cast(sql::column(column), type)};
  });
  const std::optional<RowBatch> batch =
      run.connection().read_batch(plan::to_query(plan::project(rows, typed)),
                                  storage::most_batch_rows(run.transaction, typed.size()));
  if (!batch) throw needs_statements("one of its steps gives too many rows to keep in memory");
  return batch->with_columns(0, typed.size());
}

PlanPtr over_old_rows(Run& run, const PlanPtr& rows) {
  return plan::transform(rows, [&](const PlanPtr& node) {
    if (node->as<plan::ClockScan>()) return clock_row(node->columns, run.job.from.time);
    if (const auto* scan = node->as<plan::Scan>()) {
      return storage::rows_at(run.transaction.catalog(), {*scan, node->columns},
                              run.job.from.frontier.at(scan->table).version);
    }
    const auto* scan = node->as<plan::StageScan>();
    if (!scan) return node;
    return plan::make(
        plan::Relation{engine::stage_table(run.job.table, scan->stage),
                       run.job.stage_columns[scan->stage], run.stage_rows(scan->stage)},
        {}, node->columns);
  });
}

// A table function must have a column.
BatchRelation::BatchRelation(const Program& program, const RowBatch& rows, const Columns& layout)
    : registered_((rows.rows() > 0 ? rows : RowBatch::empty(program.stored_types(layout)))
                      .beside(duck::Column::nulls(Type("BOOLEAN"), rows.rows()))) {
  const Columns columns = concatenated(layout, {plan::new_column()});
  const plan::Relation relation{{"temp"},
                                mapped(columns, plan::column_name),
                                static_cast<int64_t>(rows.rows()),
                                registered_.id()};
  plan_ =
      plan::with_bare_nulls(plan::keep(plan::make(relation, {}, columns), layout), program.types());
}

Step statement_step(Columns layout, std::function<PlanPtr(const PlanPtr&)> over,
                    std::string reason) {
  return [layout = std::move(layout), over = std::move(over), reason = std::move(reason)](
             const RowBatch& rows, const Scope& scope) {
    scope.run.statements_reason = reason;
    const BatchRelation input(scope.run.program, rows, layout);
    return read_rows(scope.run, over(input.plan()));
  };
}

}  // namespace ingot::exec::native
