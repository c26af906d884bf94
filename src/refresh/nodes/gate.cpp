#include "refresh/nodes/gate.h"

#include "base/ranges.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "query/dependencies.h"
#include "query/prepare.h"
#include "refresh/compile/measures.h"
#include "refresh/nodes/tally.h"

namespace ingot::refresh {
namespace {

// Reads the measures that the table's stages keep from there.
sql::QueryPtr with_stored_measures(Run& run, const sql::QueryPtr& gate,
                                   const catalog::Object& table,
                                   const catalog::Progress& progress) {
  if (progress.stage_rows.empty()) return gate;
  const std::shared_ptr<const Compiled> compiled = run.cache.get(run.transaction, table);
  if (!compiled->incremental || compiled->fingerprint != progress.fingerprint) return gate;
  const IncrementalPlan& plan = *compiled->incremental;
  const auto stored = [&](const plan::PlanPtr& node) {
    const auto* scan = node->as<plan::StageScan>();
    if (!scan) return node;
    return plan::make(
        plan::Relation{engine::stage_table(table.id, scan->stage), plan.stage_columns[scan->stage]},
        {}, node->columns);
  };
  return with_measures(gate, [&](size_t number, const sql::QueryPtr& /*query*/) -> sql::QueryPtr {
    if (!plan.measures.contains(number)) return nullptr;
    return plan::to_query(
        plan::transform(plan.staged.side_results[plan.measures.at(number)], stored));
  });
}

}  // namespace

std::vector<duck::Row> pass_gate(Run& run, const catalog::Object& table,
                                 catalog::Progress& progress) {
  catalog::Object gate = table;
  gate.definition.text = table.dynamic().gate;
  gate.edit_dynamic().mode = catalog::RefreshMode::Auto;
  std::set<ObjectId> sources = query::dependencies_of(run.transaction.catalog(), gate).tables;
  sources.erase(table.id);
  query::Environment environment = query::Environment::of(table.definition);
  environment.pins = run.frontier_of(sources);
  environment.now = run.data_timestamp;
  const sql::QueryPtr query = with_stored_measures(run, run.cache.gate_of(table), table, progress);
  const auto prepare = [&](const sql::QueryPtr& part) {
    return query::prepare(run.transaction, part, environment).query;
  };
  std::vector<duck::Row> found =
      run.transaction.run(prepare(with_tally(run, query, table, progress, prepare))).all_rows();
  const auto stopping = filtered(found, [](const duck::Row& row) { return row.at(0) == "true"; });
  if (!stopping.empty())
    throw GateFailure(
        join(mapped(stopping, [](const duck::Row& row) { return row.at(1).value_or(""); }), "; "),
        found);
  return found;
}

}  // namespace ingot::refresh
