#pragma once

#include "exec/sql/sql_executor.h"
#include "refresh/compile/compile.h"

namespace ingot::lineage {

/// Reads a plan's inputs at a frontier, and its stages from storage or else from their bodies.
class PlanReader final : public exec::SqlExecutor {
 public:
  enum class Stages { Stored, Computed };

  PlanReader(storage::Transaction& transaction, catalog::ObjectId table,
             const refresh::IncrementalPlan& plan, const exec::Instant& instant, Stages stages)
      : SqlExecutor(transaction, plan.job(table, instant, instant)), stages_(stages) {}

  /// If set, gives the rows of a Scan, or null for the table's own.
  std::function<plan::PlanPtr(const plan::Plan& scan)> substitute;

  plan::PlanPtr rows_at(const plan::Plan& input, delta::Moment moment) override;

 private:
  Stages stages_;
};

/// The table's incremental plan, even if it is refreshed in full. Throws an Unsupported error, with
/// the reason, if it has none.
std::shared_ptr<const refresh::IncrementalPlan> plan_to_trace(storage::Transaction& transaction,
                                                              refresh::CompiledCache& cache,
                                                              const catalog::Object& table);

}  // namespace ingot::lineage
