#include "exec/native/native_executor.h"

#include <utility>

#include "base/ranges.h"
#include "duck/vectors/transactions.h"
#include "exec/native/stages/stages.h"
#include "exec/native/stages/window_reach.h"
#include "storage/index/weighted_rows.h"

namespace ingot::exec {
namespace {

native::Program& program_for(const Job& job) {
  int64_t rows = 0;
  for (const auto& [table, state] : job.to.frontier) rows += state.rows();
  if (!job.program || !job.program->suits(rows))
    job.program = std::make_shared<native::Program>(job.plan.types, rows);
  return *job.program;
}

// Quantile bands hold only for the source versions that they were built from, and until an erasure.
// Their time may be earlier than the table's, since a refresh that finds no change moves only that.
void drop_stale_bands(native::Run& run) {
  const auto reflected = std::exchange(run.program.bands_as_of, std::nullopt);
  const auto version_of = [](const auto& entry) {
    return std::pair(entry.first, entry.second.version);
  };
  if (!reflected || reflected->first.time > run.job.from.time ||
      reflected->second != run.transaction.warehouse().erasures ||
      !std::ranges::equal(reflected->first.frontier, run.job.from.frontier, {}, version_of,
                          version_of))
    run.program.bands.clear();
}

void write_stage(native::Run& run, size_t stage) {
  const native::StageUpdate& update = run.updates[stage];
  duck::Table table(run.connection().raw(), engine::stage_table(run.job.table, stage));
  if (table.remove(update.addresses) != std::ssize(update.addresses))
    throw internal_error("rows that should be removed are not in their stage");
  if (update.arriving.rows() == 0) return;
  table.append(concatenated(run.job.stage_columns[stage], {kStageStamp}),
               update.arriving.beside(
                   duck::Column::of_numbers(std::vector(update.arriving.rows(), run.job.stamp))));
}

// Steps test conditions in another order than a statement does, so an expression may fail here on a
// row that a statement would leave out first. The SQL executor then takes over, and reports the
// error if it is real.
duck::RowBatch compute_change(native::Run& run) try {
  native::Changes changes(run);
  for (size_t stage = 0; stage < run.updates.size(); ++stage)
    run.updates[stage] = native::update_of_stage(changes, stage);
  return changes.of(run.job.plan.result);
} catch (const Error& error) {
  const bool may_succeed = error.kind() == ErrorKind::Data || error.kind() == ErrorKind::Invalid ||
                           error.kind() == ErrorKind::Unsupported;
  if (!may_succeed || error.condition() == Condition::NeedsStatements ||
      duck::is_aborted(run.connection().raw()))
    throw;
  throw needs_statements("one of its expressions could not be evaluated by itself");
}

}  // namespace

std::string NativeExecutor::obstacle(const plan::StagedPlan& plan) {
  for (const auto& [column, type] : plan.types) {
    if (!type.is_null() && !duck::is_supported(type)) return "it has values of type " + type.name();
  }
  return "";
}

bool NativeExecutor::follows_change_within(const plan::StagedPlan& plan, const plan::Stage& stage) {
  if (stage.body->as<plan::Recursion>()) return native::has_linear_step(*stage.body);
  native::Program program(plan.types, 0);
  return stage.body->as<plan::Window>() && native::SegmentedWindow::of(program, *stage.body);
}

Outcome NativeExecutor::propagate(const Target& target) {
  native::Run run(transaction_, job_, program_for(job_));
  drop_stale_bands(run);
  const duck::RowBatch change = compute_change(run);
  if (job_.may_decline)
    run.require_minor_share(static_cast<double>(storage::removals_in(change).size()),
                            static_cast<double>(transaction_.catalog().state(job_.table).rows()));
  target.writer.apply(storage::BatchRows{change, target.stored_columns, target.stamps});
  run.program.bands_as_of = {job_.to, transaction_.warehouse().erasures};

  Outcome outcome{run.statements_reason.empty() ? catalog::RefreshExecutor::Native
                                                : catalog::RefreshExecutor::Mixed,
                  run.statements_reason, transaction_.catalog().progress(job_.table).stage_rows};
  for (size_t stage = 0; stage < run.updates.size(); ++stage) {
    const auto& [addresses, leaving, arriving] = run.updates[stage];
    if (addresses.empty() && arriving.rows() == 0) continue;
    write_stage(run, stage);
    outcome.has_changed_stages = true;
    outcome.stage_rows.at(stage) += static_cast<int64_t>(arriving.rows()) - std::ssize(addresses);
  }
  return outcome;
}

}  // namespace ingot::exec
