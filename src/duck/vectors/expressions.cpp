#include "duck/vectors/expressions.h"

#include "duck/vectors/internals.h"

#include <duckdb/execution/column_binding_resolver.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/parser/sql_statement.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/logical_operator.hpp>
#include <duckdb/planner/planner.hpp>

#include "duck/vectors/keys.h"

namespace ingot::duck {

/// A connection's bound queries, by their time zone and text. They cannot be shared, since a bound
/// expression may refer to its connection.
struct BoundQueries {
  std::unordered_map<std::string, duckdb::unique_ptr<duckdb::LogicalOperator>> plans;
};

namespace {

using duckdb::BoundAggregateExpression;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using BoundExpressions = std::vector<const duckdb::Expression*>;

duckdb::unique_ptr<LogicalOperator> plan_of(Connection& connection, const std::string& query) {
  duckdb::Planner planner(context_of(connection));
  planner.CreatePlan(std::move(unwrapped(connection.handle().get()).ExtractStatements(query)[0]));
  planner.plan->ResolveOperatorTypes();
  duckdb::ColumnBindingResolver().VisitOperator(*planner.plan);
  return std::move(planner.plan);
}

// Throws unless the plan is a chain of these operators, over one row.
const LogicalOperator& bound(Connection& connection, const std::string& query,
                             std::initializer_list<LogicalOperatorType> operators) {
  constexpr size_t kMostPlans = 2000;
  std::shared_ptr<BoundQueries>& known = connection.handle().bound_queries;
  if (!known || known->plans.size() > kMostPlans) known = std::make_shared<BoundQueries>();
  duckdb::Value zone;
  context_of(connection).TryGetCurrentSetting("TimeZone", zone);
  auto& plan = known->plans[zone.ToString() + " " + query];
  if (!plan) plan = plan_of(connection, query);
  const LogicalOperator* node = plan.get();
  for (const LogicalOperatorType type : operators) {
    node = node && node->type == type && node->children.size() == 1 ? node->children[0].get()
                                                                    : nullptr;
  }
  if (!node || node->type != LogicalOperatorType::LOGICAL_DUMMY_SCAN)
    throw needs_statements("one of its functions is defined by a query");
  return *plan;
}

const LogicalOperator& bound_projection(Connection& connection, const std::string& query) {
  return bound(connection, query,
               {LogicalOperatorType::LOGICAL_PROJECTION, LogicalOperatorType::LOGICAL_PROJECTION});
}

BoundExpressions addresses_of(
    const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& expressions) {
  BoundExpressions all;
  for (const auto& expression : expressions) all.push_back(expression.get());
  return all;
}

// Checks the input's types against those that `source` was bound with. A batch holds an untyped
// NULL as an INTEGER.
RowBatch as_input(const RowBatch& rows, const LogicalOperator& source) {
  std::vector<Column> columns = rows.columns();
  for (size_t i = 0; i < columns.size(); ++i) {
    const duckdb::LogicalType& type = source.types[i];
    if (type.id() == duckdb::LogicalTypeId::SQLNULL) {
      columns[i] = Column(duckdb::Vector(type, 1)).take(Indexes(rows.rows(), kNoRow));
    } else if (columns[i].vector().GetType() != type) {
      throw internal_error(fmt::format("an expression was bound for {}, and given {}",
                                       type.ToString(), columns[i].vector().GetType().ToString()));
    }
  }
  return {std::move(columns), rows.rows()};
}

RowBatch evaluate(duckdb::ClientContext& context, const BoundExpressions& expressions,
                  const RowBatch& input) {
  if (expressions.empty()) return {{}, input.rows()};
  duckdb::ExpressionExecutor executor(context);
  duckdb::vector<duckdb::LogicalType> types;
  for (const duckdb::Expression* expression : expressions) {
    executor.AddExpression(*expression);
    types.push_back(expression->GetReturnType());
  }
  BatchBuilder results(types, input.rows());
  duckdb::DataChunk rows;
  duckdb::DataChunk values;
  values.Initialize(context, types);
  for (size_t first = 0; first < input.rows(); first += STANDARD_VECTOR_SIZE) {
    slice_into(rows, input, first);
    values.Reset();
    executor.Execute(rows, values);
    results.add(values);
  }
  return results.finish();
}

/// One aggregate function's state for each group.
class AggregateStates {
 public:
  AggregateStates(duckdb::ClientContext& context, const BoundAggregateExpression& call,
                  size_t groups)
      : call_(call), arena_(duckdb::Allocator::Get(context)), states_(groups) {
    const size_t size = duckdb::AlignValue(call.Function().GetStateSize(call.BindInfo().get()));
    duckdb::data_ptr_t memory = arena_.AllocateAligned(size * groups + 1);
    for (size_t group = 0; group < groups; ++group) states_[group] = memory + group * size;
    duckdb::AggregateStateInput input(call.Function(), call.BindInfo().get());
    call.Function().GetStateInitCallback()(input, states_.data(), groups);
  }
  AggregateStates(const AggregateStates&) = delete;
  AggregateStates& operator=(const AggregateStates&) = delete;

  ~AggregateStates() {
    if (!call_.Function().HasStateDestructorCallback()) return;
    duckdb::AggregateInputData input(call_, arena_);
    for_each_chunk(states_, [&](duckdb::Vector& states, size_t /*first*/) {
      call_.Function().GetStateDestructorCallback()(states, input, states.size());
    });
  }

  void update(const RowBatch& arguments, const Indexes& groups) {
    std::vector<duckdb::data_ptr_t> targets(groups.size());
    for (size_t row = 0; row < groups.size(); ++row) targets[row] = states_[groups[row]];
    duckdb::AggregateInputData input(call_, arena_);
    duckdb::DataChunk rows;
    for_each_chunk(targets, [&](duckdb::Vector& states, size_t first) {
      slice_into(rows, arguments, first);
      call_.Function().GetStateUpdateCallback()(rows.data.data(), input, rows.ColumnCount(), states,
                                                states.size());
    });
  }

  Column finalize() {
    BatchBuilder results({call_.GetReturnType()}, states_.size());
    duckdb::AggregateFinalizeInputData input(call_, arena_);
    for_each_chunk(states_, [&](duckdb::Vector& states, size_t /*first*/) {
      duckdb::DataChunk values;
      values.Initialize(duckdb::Allocator::DefaultAllocator(), {call_.GetReturnType()});
      call_.Function().GetStateFinalizeCallback()(states, input, values.data[0], states.size(), 0);
      values.SetChildCardinality(states.size());
      results.add(values);
    });
    return results.finish().column(0);
  }

 private:
  template <typename Use>
  static void for_each_chunk(std::vector<duckdb::data_ptr_t>& pointers, const Use& use) {
    for (size_t first = 0; first < pointers.size(); first += STANDARD_VECTOR_SIZE) {
      duckdb::Vector states(duckdb::LogicalType::POINTER, duckdb::data_ptr_cast(&pointers[first]),
                            std::min<size_t>(STANDARD_VECTOR_SIZE, pointers.size() - first));
      use(states, first);
    }
  }

  const BoundAggregateExpression& call_;
  duckdb::ArenaAllocator arena_;
  std::vector<duckdb::data_ptr_t> states_;
};

/// Rows, and the group of each.
struct GroupedRows {
  RowBatch rows;
  Indexes groups;

  void keep(const Indexes& chosen) {
    rows = rows.with_rows(chosen);
    Indexes kept(chosen.size());
    for (size_t i = 0; i < chosen.size(); ++i) kept[i] = groups[chosen[i]];
    groups = std::move(kept);
  }
};

Indexes in_order(duckdb::ClientContext& context, const duckdb::BoundOrderModifier& order,
                 const GroupedRows& input) {
  BoundExpressions keys;
  std::vector<SortOrder> orders;
  for (const auto& term : order.orders) {
    keys.push_back(term.expression.get());
    orders.push_back({term.type == duckdb::OrderType::DESCENDING,
                      term.null_order == duckdb::OrderByNullType::NULLS_FIRST});
  }
  return SortKeys(evaluate(context, keys, input.rows), orders).sorted(input.groups);
}

Column aggregate_one(duckdb::ClientContext& context, const BoundAggregateExpression& call,
                     GroupedRows input, size_t groups) {
  if (!call.Function().HasStateUpdateCallback() ||
      call.Function().GetRewritePolicy() == duckdb::AggregateRewritePolicy::MANDATORY)
    throw needs_statements("DuckDB computes one of its aggregates by rewriting the query");
  if (call.GetFilter())
    input.keep(evaluate(context, {call.GetFilter().get()}, input.rows).column(0).true_rows());
  if (call.GetOrderBys()) input.keep(in_order(context, *call.GetOrderBys(), input));
  input.rows = evaluate(context, addresses_of(call.GetChildren()), input.rows);
  if (call.IsDistinct()) {
    const std::vector<int64_t> numbers(input.groups.begin(), input.groups.end());
    input.keep(Groups(comparable(input.rows).beside(Column::of_numbers(numbers)), Equality::Sql)
                   .first_rows());
  }
  AggregateStates states(context, call, groups);
  states.update(input.rows, input.groups);
  return states.finalize();
}

}  // namespace

RowBatch project(Connection& connection, const std::string& query, const RowBatch& input) {
  return guarded([&] {
    const LogicalOperator& plan = bound_projection(connection, query);
    return evaluate(context_of(connection), addresses_of(plan.expressions),
                    as_input(input, *plan.children[0]));
  });
}

RowBatch aggregate(Connection& connection, const std::string& query, const RowBatch& input,
                   const Indexes& group_of_rows, size_t groups) {
  return guarded([&] {
    const LogicalOperator& plan = bound(connection, query,
                                        {LogicalOperatorType::LOGICAL_PROJECTION,
                                         LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY,
                                         LogicalOperatorType::LOGICAL_PROJECTION});
    duckdb::ClientContext& context = context_of(connection);
    const LogicalOperator& calls = *plan.children[0];
    const GroupedRows rows{as_input(input, *calls.children[0]), group_of_rows};
    std::vector<Column> results;
    for (const auto& call : calls.expressions)
      results.push_back(
          aggregate_one(context, call->Cast<BoundAggregateExpression>(), rows, groups));
    return evaluate(context, addresses_of(plan.expressions), {std::move(results), groups});
  });
}

Type item_type(Connection& connection, const std::string& query) {
  return guarded([&] { return Type(bound_projection(connection, query).types[0].ToString()); });
}

Type comparison_type(Connection& connection, const std::string& query) {
  return guarded([&] {
    using duckdb::BoundComparisonExpression;
    const duckdb::Expression& item = *bound_projection(connection, query).expressions[0];
    if (!BoundComparisonExpression::IsComparison(item)) return Type();
    const auto& comparison = item.Cast<duckdb::BoundFunctionExpression>();
    const duckdb::LogicalType& type = BoundComparisonExpression::Left(comparison).GetReturnType();
    // A NULL inside a list or a struct can make the result NULL, unless the comparison allows it.
    const bool allows_null =
        item.GetExpressionType() == duckdb::ExpressionType::COMPARE_NOT_DISTINCT_FROM;
    const bool is_plain = is_supported(type) && (allows_null || !type.IsNested()) &&
                          BoundComparisonExpression::Right(comparison).GetReturnType() == type;
    return is_plain ? Type(type.ToString()) : Type();
  });
}

}  // namespace ingot::duck
