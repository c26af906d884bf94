#include "duck/vectors/plan_rewrites.h"

#include "duck/vectors/internals.h"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator.hpp>

namespace ingot::duck {
namespace {

using duckdb::BoundCastExpression;

bool has_time_zone(const duckdb::LogicalType& type) {
  return duckdb::TypeVisitor::Contains(type, [](const duckdb::LogicalType& part) {
    return part.id() == duckdb::LogicalTypeId::TIMESTAMP_TZ ||
           part.id() == duckdb::LogicalTypeId::TIME_TZ;
  });
}

void rebind_casts(duckdb::ClientContext& context, duckdb::unique_ptr<duckdb::Expression>& node) {
  duckdb::ExpressionIterator::EnumerateChildren(
      *node, [&](duckdb::unique_ptr<duckdb::Expression>& child) { rebind_casts(context, child); });
  if (!BoundCastExpression::IsCast(*node)) return;
  auto& cast = node->Cast<duckdb::BoundFunctionExpression>();
  const duckdb::LogicalType type = cast.GetReturnType();
  if (!BoundCastExpression::IsDefaultCast(cast) || !has_time_zone(type)) return;
  node = BoundCastExpression::AddCastToType(context,
                                            std::move(BoundCastExpression::ChildMutable(cast)),
                                            type, BoundCastExpression::IsTryCast(cast));
}

}  // namespace

void cast_in_session_zone(duckdb::ClientContext& context, duckdb::LogicalOperator& plan) {
  for (auto& child : plan.children) cast_in_session_zone(context, *child);
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [&](duckdb::unique_ptr<duckdb::Expression>* node) { rebind_casts(context, *node); });
}

}  // namespace ingot::duck
