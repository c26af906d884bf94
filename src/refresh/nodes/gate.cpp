#include "refresh/nodes/gate.h"

#include "base/ranges.h"
#include "plan/to_query.h"
#include "plan/walk.h"
#include "query/dependencies.h"
#include "query/prepare.h"
#include "refresh/compile/measures.h"
#include "refresh/nodes/tally.h"
#include "sql/build.h"

namespace ingot::refresh {
namespace {

constexpr const char* kStoredMeasures = "_stored_measures";

// Rewrites the gate to read from the table's stages those measures that they keep.
sql::QueryPtr with_stored_measures(Run& run, const sql::QueryPtr& gate,
                                   const catalog::Object& table,
                                   const catalog::Progress& progress) {
  if (progress.stage_rows.empty()) return gate;
  const std::shared_ptr<const Compiled> compiled = run.cache.get(run.transaction, table);
  const std::string& stored_plan =
      progress.measured.plan.empty() ? progress.fingerprint : progress.measured.plan;
  if (!compiled->incremental || compiled->fingerprint != stored_plan) return gate;
  const IncrementalPlan& plan = *compiled->incremental;
  if (plan.measures.empty()) return gate;
  const plan::PlanPtr values =
      plan::transform(plan.staged.side_results.at(0), [&](const plan::PlanPtr& node) {
        const auto* scan = node->as<plan::StageScan>();
        if (!scan) return node;
        return plan::make(plan::Relation{engine::stage_table(table.id, scan->stage),
                                         plan.stage_columns[scan->stage]},
                          {}, node->columns);
      });
  const auto column_of = [](size_t number) { return fmt::format("_{}", number); };
  sql::TableRef row =
      *sql::subquery(plan::to_query(values), kStoredMeasures, mapped(plan.measures, column_of));
  row.translated = true;
  sql::Query result = *with_measures(gate, [&](size_t number, const sql::QueryPtr& /*query*/) {
    return contains(plan.measures, number)
               ? sql::select({sql::name(column_of(number))}, sql::table({kStoredMeasures}))
               : nullptr;
  });
  result.ctes.push_back({.name = kStoredMeasures,
                         .query = sql::select({sql::star()}, sql::share(std::move(row))),
                         .materialization = sql::Materialization::Always});
  return sql::share(std::move(result));
}

}  // namespace

std::vector<duck::Row> run_gate(Run& run, const catalog::Object& table,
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
  return run.transaction.run(prepare(with_tally(run, query, table, progress, prepare))).all_rows();
}

void require_passed(const std::vector<duck::Row>& found) {
  const auto stopping = filtered(found, [](const duck::Row& row) { return row.at(0) == "true"; });
  if (!stopping.empty())
    throw GateFailure(
        join(mapped(stopping, [](const duck::Row& row) { return row.at(1).value_or(""); }), "; "),
        found);
}

}  // namespace ingot::refresh
