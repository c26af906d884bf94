#include "exec/executor.h"

#include "exec/native/native_executor.h"
#include "exec/native/program.h"
#include "exec/sql/sql_executor.h"
#include "plan/build.h"
#include "sql/build.h"

namespace ingot::exec {

std::string reason_for_statements(storage::Connection& connection, const plan::StagedPlan& plan,
                                  int64_t changed_rows) {
  // Beyond this, the fixed cost of statements matters less than their use of all cores.
  constexpr int64_t kMostChangedRows = 50'000;
  if (connection.executor() == storage::ExecutorChoice::Sql) return "the executor is set to sql";
  if (!connection.may_work_natively()) return "its engine stores the rows elsewhere";
  if (changed_rows > kMostChangedRows && connection.executor() != storage::ExecutorChoice::Native)
    return fmt::format("more than {} rows of its input have changed", kMostChangedRows);
  return NativeExecutor::obstacle(plan);
}

Outcome propagate(storage::Transaction& transaction, const Job& job, const Target& target) {
  std::string reason = reason_for_statements(transaction.connection(), job.plan, job.changed_rows);
  try {
    if (reason.empty()) return NativeExecutor(transaction, job).propagate(target);
  } catch (const native::WidespreadChange& change) {
    reason = change.what();
    if (job.may_decline) return {.statements_reason = reason, .is_declined = true};
  } catch (const Error& error) {
    if (error.condition() != Condition::NeedsStatements) throw;
    reason = error.message();
  }
  if (job.program) job.program->bands_as_of.reset();
  Outcome outcome = SqlExecutor(transaction, job).propagate(target);
  outcome.statements_reason = reason;
  return outcome;
}

plan::PlanPtr clock_row(const plan::Columns& columns, Time now) {
  return plan::project(plan::make(plan::Generate{}, {}), {{columns.at(0), sql::instant(now)}});
}

}  // namespace ingot::exec
