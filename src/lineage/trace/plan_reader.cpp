#include "lineage/trace/plan_reader.h"

#include "delta/deriver.h"

namespace ingot::lineage {

plan::PlanPtr PlanReader::rows_at(const plan::Plan& input, delta::Moment moment) {
  if (const auto* scan = input.as<plan::StageScan>(); scan && stages_ == Stages::Computed)
    return delta::Deriver(*this, job().plan.types)
        .at(job().plan.stages.at(scan->stage).body, moment);
  const plan::PlanPtr other = substitute && input.as<plan::Scan>() ? substitute(input) : nullptr;
  return other ? other : SqlExecutor::rows_at(input, moment);
}

std::shared_ptr<const refresh::IncrementalPlan> plan_to_trace(storage::Transaction& transaction,
                                                              refresh::CompiledCache& cache,
                                                              const catalog::Object& table) {
  if (table.dynamic().mode == catalog::RefreshMode::Custom)
    throw unsupported("REFRESH USING defines its rows");
  transaction.connection().use_time_zone(table.definition.time_zone);
  auto compiled = cache.get(transaction, table);
  if (table.dynamic().mode == catalog::RefreshMode::Full) {
    catalog::Object automatic = table;
    automatic.edit_dynamic().mode = catalog::RefreshMode::Auto;
    compiled = std::make_shared<const refresh::Compiled>(refresh::compile(transaction, automatic));
  }
  if (!compiled->incremental) throw unsupported(compiled->full_reason);
  return {compiled, &*compiled->incremental};
}

}  // namespace ingot::lineage
