#include "duck/vectors/plan_rewrites.h"

#include "duck/vectors/internals.h"

#include <duckdb/common/types/hugeint.hpp>
#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator.hpp>

namespace ingot::duck {
namespace {

using duckdb::hugeint_t;

Int128 to_int128(hugeint_t value) { return static_cast<Int128>(value.upper) << 64 | value.lower; }

hugeint_t to_hugeint(Int128 value) {
  return {static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value)};
}

// A chunk with a divisor that can fail is left to `own`, DuckDB's function.
duckdb::scalar_function_t integer_division(duckdb::scalar_function_t own) {
  return [own = std::move(own)](duckdb::DataChunk& input, duckdb::ExpressionState& state,
                                duckdb::Vector& result) {
    duckdb::UnifiedVectorFormat divisors;
    input.data[1].ToUnifiedFormat(divisors);
    for (idx_t row = 0; row < input.size(); ++row) {
      const idx_t at = divisors.sel->get_index(row);
      if (!divisors.validity.RowIsValid(at)) continue;
      const Int128 divisor = to_int128(divisors.GetData<hugeint_t>()[at]);
      if (divisor == 0 || divisor == -1) return own(input, state, result);
    }
    duckdb::BinaryExecutor::Execute<hugeint_t, hugeint_t, hugeint_t>(
        input.data[0], input.data[1], result, input.size(),
        [](hugeint_t a, hugeint_t b) { return to_hugeint(to_int128(a) / to_int128(b)); });
  };
}

// Rounds half away from zero. The sum cannot overflow, as a decimal has at most 38 digits.
duckdb::scalar_function_t rounding(int dropped_digits) {
  const Int128 unit = to_int128(duckdb::Hugeint::POWERS_OF_TEN[dropped_digits]);
  return
      [unit](duckdb::DataChunk& input, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
        duckdb::UnaryExecutor::Execute<hugeint_t, hugeint_t>(
            input.data[0], result, input.size(), [&](hugeint_t digits) {
              const Int128 value = to_int128(digits);
              return to_hugeint((value < 0 ? value - unit / 2 : value + unit / 2) / unit);
            });
      };
}

// How many decimal places a `round` or a cast rounds away. Zero if it does more, or may overflow.
int rounded_digits(const duckdb::BoundFunctionExpression& call) {
  using duckdb::DecimalType;
  const bool is_cast = duckdb::BoundCastExpression::IsCast(call);
  if (!is_cast && call.Function().GetName() != "round") return 0;
  const duckdb::LogicalType& from = call.GetChildren()[0]->GetReturnType();
  const duckdb::LogicalType& to = call.GetReturnType();
  if (from.id() != duckdb::LogicalTypeId::DECIMAL || to.id() != from.id() ||
      from.InternalType() != to.InternalType())
    return 0;
  const int digits = DecimalType::GetScale(from) - DecimalType::GetScale(to);
  const bool fits = DecimalType::GetWidth(from) - digits < DecimalType::GetWidth(to);
  // `round` with a result of scale zero may round to tens or hundreds.
  return fits && (is_cast || DecimalType::GetScale(to) > 0) ? digits : 0;
}

void replace_division(duckdb::Expression& node) {
  duckdb::ExpressionIterator::EnumerateChildren(
      node, [](duckdb::Expression& child) { replace_division(child); });
  const duckdb::LogicalType& type = node.GetReturnType();
  if (node.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION ||
      type.InternalType() != duckdb::PhysicalType::INT128)
    return;
  auto& call = node.Cast<duckdb::BoundFunctionExpression>();
  auto& function = call.FunctionMutable();
  if (function.GetName() == "//")
    return function.SetFunctionCallback(integer_division(function.GetFunctionCallback()));
  if (const int digits = rounded_digits(call); digits > 0)
    function.SetFunctionCallback(rounding(digits));
}

}  // namespace

void use_hardware_division(duckdb::LogicalOperator& plan) {
  for (auto& child : plan.children) use_hardware_division(*child);
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [](duckdb::unique_ptr<duckdb::Expression>* node) { replace_division(**node); });
}

}  // namespace ingot::duck
