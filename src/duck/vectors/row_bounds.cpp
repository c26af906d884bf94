#include <dlfcn.h>

#include "duck/vectors/plan_rewrites.h"

#include "duck/vectors/internals.h"

#include <duckdb/optimizer/statistics_propagator.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_join.hpp>

namespace ingot::duck {
namespace {

using duckdb::LogicalOperator;
using RowBound = duckdb::unique_ptr<duckdb::NodeStatistics>;
using Propagation = RowBound (*)(duckdb::StatisticsPropagator*, LogicalOperator&,
                                 duckdb::unique_ptr<LogicalOperator>&);

/// DuckDB's own definition of the function at the end of this file.
Propagation duckdb_propagation() {
  static void* const address =
      dlsym(RTLD_NEXT,
            "_ZN6duckdb20StatisticsPropagator19PropagateStatisticsERNS_15LogicalOperatorE"
            "RNS_10unique_ptrIS1_St14default_deleteIS1_ELb1EEE");
  if (!address)
    throw internal_error("DuckDB's library lacks StatisticsPropagator::PropagateStatistics");
  return reinterpret_cast<Propagation>(address);
}

// DuckDB bounds every join by the product of its inputs, and every aggregate by its input. A table
// function gets the bound of one call, or that of a neighbour if it declares none.
bool may_exceed_bound(const LogicalOperator& node) {
  if (const auto* join = dynamic_cast<const duckdb::LogicalJoin*>(&node))
    return join->join_type != duckdb::JoinType::INNER && join->join_type != duckdb::JoinType::SEMI;
  if (const auto* aggregate = dynamic_cast<const duckdb::LogicalAggregate*>(&node))
    return !aggregate->groups.empty() &&
           (aggregate->grouping_sets.size() > 1 ||
            std::ranges::any_of(aggregate->grouping_sets, &duckdb::GroupingSet::empty));
  const auto* scan = dynamic_cast<const duckdb::LogicalGet*>(&node);
  return scan && (!scan->children.empty() || !scan->function.cardinality);
}

}  // namespace

void drop_wrong_row_bounds() { duckdb_propagation(); }

}  // namespace ingot::duck

// No extension point lies inside the optimizer, so the dynamic linker is used: it binds the
// library's own calls of this function to this definition.
__attribute__((visibility("default"))) duckdb::unique_ptr<duckdb::NodeStatistics>
duckdb::StatisticsPropagator::PropagateStatistics(LogicalOperator& node,
                                                  unique_ptr<LogicalOperator>& node_ptr) {
  // The propagation may replace `node`.
  const bool is_unbounded = ingot::duck::may_exceed_bound(node);
  auto bound = ingot::duck::duckdb_propagation()(this, node, node_ptr);
  return is_unbounded ? nullptr : std::move(bound);
}
