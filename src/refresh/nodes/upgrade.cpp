#include "refresh/nodes/upgrade.h"

#include "exec/sql/sql_executor.h"
#include "refresh/inspect/verify.h"
#include "refresh/nodes/results.h"

namespace ingot::refresh {

bool adopt_earlier_rows(Transaction& transaction, const catalog::Object& table,
                        const IncrementalPlan& plan, catalog::Progress& progress) {
  constexpr int64_t kBeforeAnyRefresh = 0;
  if (!progress.data_timestamp) return false;
  const exec::Instant last{progress.frontier, *progress.data_timestamp};
  exec::SqlExecutor executor(transaction, plan.job(table.id, last, last, kBeforeAnyRefresh));
  const storage::Rows rows = rows_of(table, plan, executor.rebuild(), last.time);
  progress.stage_rows = executor.stage_rows();
  transaction.edit({table.id, progress});
  const Verdict verdict = compare_rows(transaction, table, rows, last.time);
  if (verdict.ok != true) return false;
  // Later changes retract the rows that the new stages give, so the stored floats must match those
  // exactly.
  if (verdict.rounded_rows > 0) unfrozen_writer(transaction, table, last.time).mirror(rows);
  return true;
}

}  // namespace ingot::refresh
