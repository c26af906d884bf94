#include "exec/native/aggregate.h"

#include "base/ranges.h"
#include "duck/vectors/expressions.h"
#include "exec/native/pairs.h"

namespace ingot::exec::native {

AggregateCalls::AggregateCalls(const Program& program, const Exprs& calls, const Columns& results,
                               const Columns& layout)
    : no_rows_(RowBatch::empty(program.stored_types(layout))) {
  const std::vector<Type> types = program.stored_types(results);
  Exprs typed;
  for (const ExprPtr& call : calls) typed.push_back(sql::cast(call, types[typed.size()]));
  if (!typed.empty()) query_.emplace(typed, layout, program.types());
}

RowBatch AggregateCalls::operator()(const Scope& scope, const RowBatch& batch, const Indexes& rows,
                                    const Indexes& groups, size_t count) const {
  if (!query_) return {{}, count};
  const RowBatch input = (rows.empty() ? no_rows_ : batch).with_columns(query_->inputs);
  return duck::aggregate(scope.connection().raw(), query_->text, input.with_rows(rows), groups,
                         count);
}

Aggregation::Aggregation(Run& run, const Plan& node, const Columns& layout,
                         std::optional<ColumnId> owner)
    : calls_(run.program, node.as<plan::Aggregate>()->calls, plan::own_columns(node), layout),
      keys_(engine::positions_in(layout, node.as<plan::Aggregate>()->keys)),
      owner_(engine::positions_in(layout, owner ? Columns{*owner} : Columns())) {}

RowBatch Aggregation::operator()(const RowBatch& rows, const Scope& scope, size_t owners) const {
  const Indexes all = duck::first_indexes(rows.rows());
  if (keys_.empty()) {
    const bool is_grouped = !owner_.empty() && !all.empty();
    const RowBatch results =
        calls_(scope, rows, all,
               is_grouped ? as_indexes(rows.column(owner_[0])) : Indexes(all.size()), owners);
    return owner_.empty() ? results : results.beside(as_column(duck::first_indexes(owners)));
  }
  if (all.empty()) return {};
  const duck::Groups groups(rows.with_columns(concatenated(keys_, owner_)), duck::Equality::Sql);
  return rows.with_columns(keys_)
      .with_rows(groups.first_rows())
      .beside(calls_(scope, rows, all, groups.of_rows(), groups.size()))
      .beside(rows.with_columns(owner_).with_rows(groups.first_rows()));
}

}  // namespace ingot::exec::native
