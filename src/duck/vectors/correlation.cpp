#include "duck/vectors/plan_rewrites.h"

#include "duck/vectors/internals.h"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_dependent_join.hpp>

#include "base/ranges.h"

namespace ingot::duck {
namespace {

using Bindings = std::vector<duckdb::ColumnBinding>;

/// What is done with an expression's value.
enum class Use { Compared, Other };

bool has_lookalikes(const duckdb::LogicalType& type) {
  return duckdb::TypeVisitor::Contains(type, [](const duckdb::LogicalType& part) {
    return part.IsFloating() || part.id() == duckdb::LogicalTypeId::INTERVAL;
  });
}

// Whether equal arguments give equal results, though perhaps with another sign of zero.
bool is_float_arithmetic(const duckdb::Expression& node) {
  if (node.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION ||
      !node.GetReturnType().IsFloating())
    return false;
  const duckdb::Identifier& name =
      node.Cast<duckdb::BoundFunctionExpression>().Function().GetName();
  return duckdb::BoundCastExpression::IsCast(node) ||
         is_one_of(name.GetIdentifierName(), "+ - * abs round floor ceil least greatest");
}

// Whether the expression may give different results for values of `columns` that compare equal.
bool tells_apart(const duckdb::Expression& node, const Bindings& columns, Use use) {
  if (node.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF)
    return use == Use::Other &&
           contains(columns, node.Cast<duckdb::BoundColumnRefExpression>().Binding());
  const bool compares = duckdb::BoundComparisonExpression::IsComparison(node) ||
                        node.GetExpressionType() == duckdb::ExpressionType::COMPARE_BETWEEN ||
                        (use == Use::Compared && is_float_arithmetic(node));
  bool found = false;
  duckdb::ExpressionIterator::EnumerateChildren(node, [&](const duckdb::Expression& child) {
    found = found || tells_apart(child, columns, compares ? Use::Compared : Use::Other);
  });
  return found;
}

bool tells_apart(duckdb::LogicalOperator& plan, const Bindings& columns) {
  bool found = false;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [&](duckdb::unique_ptr<duckdb::Expression>* node) {
        found = found || tells_apart(**node, columns, Use::Other);
      });
  return found || std::ranges::any_of(plan.children,
                                      [&](auto& child) { return tells_apart(*child, columns); });
}

}  // namespace

// Correlates on the outer row's number, as DuckDB itself does for lists and volatile subqueries.
void correlate_by_row(duckdb::Binder& binder, duckdb::LogicalOperator& plan) {
  for (auto& child : plan.children) correlate_by_row(binder, *child);
  if (plan.type != duckdb::LogicalOperatorType::LOGICAL_DEPENDENT_JOIN) return;
  auto& join = plan.Cast<duckdb::LogicalDependentJoin>();
  Bindings columns;
  for (const auto& column : join.correlated_columns) {
    if (has_lookalikes(column.type)) columns.push_back(column.binding);
  }
  if (!join.perform_delim || columns.empty() || !tells_apart(*join.children[1], columns)) return;
  const duckdb::ColumnBinding number(binder.GenerateTableIndex(), duckdb::ProjectionIndex(0));
  join.correlated_columns.AddColumn({number, duckdb::LogicalType::BIGINT, "delim_index", 0});
  join.correlated_columns.SetDelimIndexToZero();
  join.perform_delim = false;
}

}  // namespace ingot::duck
