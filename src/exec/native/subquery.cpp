#include "exec/native/subquery.h"

#include <utility>

#include "base/ranges.h"
#include "exec/native/aggregate.h"
#include "exec/native/limit.h"
#include "exec/native/pipeline.h"
#include "exec/native/window.h"
#include "plan/walk.h"

namespace ingot::exec::native {
namespace {

RowBatch numbered(const RowBatch& rows) {
  return rows.beside(as_column(duck::first_indexes(rows.rows())));
}

// `layout` ends with the argument's number, which joins the operator's keys or partition.
Step grouped_body(Run& run, const Plan& node, const Columns& layout) {
  const ColumnId owner = layout.back();
  PipelineBuilder builder(run, layout);
  builder.join(node.input(), {});
  const Columns joined = builder.layout();
  if (node.as<plan::Aggregate>()) {
    return [input = builder.finish(joined), aggregation = Aggregation(run, node, joined, owner)](
               const RowBatch& arguments, const Scope& scope) {
      return aggregation(input(arguments, scope.unlimited()), scope, arguments.rows());
    };
  }
  builder.add(node.as<plan::Window>() ? window_step(run, node, joined, {owner})
                                      : limit_step(run, node, joined, {owner}),
              concatenated(joined, plan::own_columns(node)));
  return [body = builder.finish(concatenated(node.columns, {owner}))](const RowBatch& arguments,
                                                                      const Scope& scope) {
    return body(arguments, scope.unlimited());
  };
}

duck::Column scalar_values(const Subquery& subquery, const RowBatch& outer, const Scope& scope) {
  const Subquery::Results results = subquery.evaluate(outer, scope);
  Indexes row_of(results.argument_count, duck::kNoRow);
  for (uint32_t row = 0; row < results.owners.size(); ++row) {
    if (std::exchange(row_of[results.owners[row]], row) != duck::kNoRow)
      throw Error(ErrorKind::Data, "a subquery that is used as a value has more than one row");
  }
  return results.rows.column(0).take(composed(row_of, results.arguments));
}

}  // namespace

bool Subquery::needs_own_group(const Plan& node) {
  return !plan::is_always_empty(node) &&
         (node.as<plan::Aggregate>() || node.as<plan::Window>() || node.as<plan::Limit>());
}

Subquery::Subquery(Run& run, const Columns& outer_layout, const PlanPtr& node,
                   const Exprs& conditions)
    : no_rows_(RowBatch::empty(run.program.stored_types(node->columns))) {
  const plan::ColumnSet read = plan::columns_in(conditions);
  Columns layout = filtered(outer_layout, [&](ColumnId column) {
    return node->outer.contains(column) ||
           (read.contains(column) && !contains(node->columns, column));
  });
  parameters_ = engine::positions_in(outer_layout, layout);
  layout.push_back(run.program.new_column(Type("BIGINT")));
  if (conditions.empty() && needs_own_group(*node)) {
    body_ = grouped_body(run, *node, layout);
    return;
  }
  PipelineBuilder builder(run, layout);
  builder.join(node, conditions);
  body_ = builder.finish(concatenated(node->columns, {layout.back()}));
}

Pairs Subquery::Results::pairs(Run& run, size_t outer_width) const {
  return pairs_by_group(run, arguments, owners, argument_count, outer_width + rows.width());
}

Subquery::Results Subquery::evaluate(const RowBatch& outer, const Scope& scope) const {
  const RowBatch parameters = outer.with_columns(parameters_);
  const duck::Groups distinct(parameters, duck::Equality::Exact);
  const RowBatch found =
      body_(numbered(parameters.with_rows(distinct.first_rows())), scope.unlimited());
  if (found.rows() == 0) return {distinct.of_rows(), distinct.size(), no_rows_};
  return {distinct.of_rows(), distinct.size(), found.with_columns(0, found.width() - 1),
          as_indexes(found.columns().back())};
}

// Whatever a limited search finds is a match, so only those without one are searched for again.
std::vector<bool> Subquery::exists(const RowBatch& outer, const Scope& scope) const {
  constexpr size_t kQuotaGrowth = 32;
  const RowBatch parameters = outer.with_columns(parameters_);
  const duck::Groups distinct(parameters, duck::Equality::Exact);
  std::vector<bool> has_match(distinct.size());
  Indexes pending = duck::first_indexes(distinct.size());
  for (size_t rows_per_key = kQuotaGrowth; !pending.empty(); rows_per_key *= kQuotaGrowth) {
    storage::Quota quota{rows_per_key};
    const RowBatch found =
        body_(numbered(parameters.with_rows(composed(distinct.first_rows(), pending))),
              {scope.run, scope.moment, &quota});
    for (const uint32_t owner : found.rows() == 0 ? Indexes() : as_indexes(found.columns().back()))
      has_match[pending[owner]] = true;
    std::erase_if(pending, [&](uint32_t one) { return has_match[one] || !quota.is_exceeded; });
  }
  return mapped(distinct.of_rows(), [&](uint32_t one) -> bool { return has_match[one]; });
}

Step join_step(Subquery subquery) {
  return [subquery = std::move(subquery)](const RowBatch& rows, const Scope& scope) {
    const Subquery::Results results = subquery.evaluate(rows, scope);
    const Pairs pairs = results.pairs(scope.run, rows.width());
    return rows.with_rows(pairs.left).beside(results.rows.with_rows(pairs.right));
  };
}

Step dependent_step(Run& run, const Plan& node, const Columns& layout) {
  std::vector<std::pair<sql::ExprKind, Subquery>> subqueries;
  Columns extended = layout;
  const ExprPtr value =
      sql::substitute(node.as<plan::Dependent>()->value, [&](const ExprPtr& part) -> ExprPtr {
        const bool is_test = part->kind == sql::ExprKind::Exists;
        if (!is_test && part->kind != sql::ExprKind::Scalar) return nullptr;
        const PlanPtr& input = node.inputs.at(part->id);
        subqueries.emplace_back(part->kind, Subquery(run, layout, input, {}));
        return sql::column(extended.emplace_back(run.program.new_column(
            is_test ? Type("BOOLEAN") : run.program.types().at(input->columns.at(0)))));
      });
  const engine::Projection projection({value}, extended, run.program.types(),
                                      run.program.stored_types({node.columns.back()}));
  return [subqueries, projection](const RowBatch& rows, const Scope& scope) {
    RowBatch operands = rows;
    for (const auto& [kind, subquery] : subqueries) {
      operands = operands.beside(kind == sql::ExprKind::Exists
                                     ? duck::Column::of_booleans(subquery.exists(rows, scope))
                                     : scalar_values(subquery, rows, scope));
    }
    return rows.beside(projection(scope.connection(), operands));
  };
}

}  // namespace ingot::exec::native
