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

// A join's bound is a product, which an outer join can exceed, and an aggregate in its second input
// overwrites the first factor. Grouping sets get the bound of their input, and some table functions
// give an estimate as their bound.
bool may_exceed_bound(const LogicalOperator& node) {
  if (const auto* aggregate = dynamic_cast<const duckdb::LogicalAggregate*>(&node))
    return aggregate->grouping_sets.size() > 1;
  if (const auto* scan = dynamic_cast<const duckdb::LogicalGet*>(&node))
    return scan->function.GetName() != "seq_scan";
  return node.type == duckdb::LogicalOperatorType::LOGICAL_POSITIONAL_JOIN ||
         dynamic_cast<const duckdb::LogicalJoin*>(&node) != nullptr;
}

std::atomic<bool> is_interposed = false;

}  // namespace

void require_sound_row_bounds(Connection& connection) {
  if (!is_interposed) connection.run("SELECT 1");
  if (!is_interposed)
    throw unsupported(
        "DuckDB's library was loaded before Ingot, which then cannot correct its optimizer",
        "Load Ingot first.");
}

}  // namespace ingot::duck

// No extension point lies inside the optimizer, so the dynamic linker is used: it binds the
// library's own calls of this function to this definition.
__attribute__((visibility("default"))) duckdb::unique_ptr<duckdb::NodeStatistics>
duckdb::StatisticsPropagator::PropagateStatistics(LogicalOperator& node,
                                                  unique_ptr<LogicalOperator>& node_ptr) {
  ingot::duck::is_interposed = true;
  // The propagation may replace `node`.
  const bool is_unbounded = ingot::duck::may_exceed_bound(node);
  auto bound = ingot::duck::duckdb_propagation()(this, node, node_ptr);
  return is_unbounded ? nullptr : std::move(bound);
}
