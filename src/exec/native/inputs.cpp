#include "exec/native/inputs.h"

#include "base/ranges.h"
#include "engine/stored_names.h"
#include "exec/native/statement.h"
#include "storage/index/version_reader.h"
#include "storage/index/weighted_rows.h"

namespace ingot::exec::native {
namespace {

using storage::weighted;

RowBatch clock_at(const Run& run, Moment moment) {
  return RowBatch({duck::Column::repeated(Type("TIMESTAMP WITH TIME ZONE"),
                                          to_micros(run.at(moment).time), 1)});
}

// A stage's table still has its old rows, since nothing is written until the end.
RowBatch find_in_stage(const Scope& scope, size_t stage, const storage::IndexKey& key,
                       const RowBatch& keys) {
  storage::TableReader reader = scope.run.stage_reader(stage);
  const Strings& columns = scope.run.job.stage_columns[stage];
  const duck::Addresses stored = reader.find(key, keys, scope.quota);
  if (scope.moment == Moment::Old) return reader.read(columns, stored);
  const StageUpdate& update = scope.run.updates[stage];
  duck::Addresses staying;
  std::ranges::set_difference(stored, update.addresses, std::back_inserter(staying));
  return RowBatch::concatenated({reader.read(columns, staying), update.arriving});
}

}  // namespace

RowBatch change_of_input(Run& run, const Plan& input) {
  if (const auto* scan = input.as<plan::Scan>()) {
    return storage::read_change(run.transaction, *scan, run.job.from.frontier.at(scan->table),
                                run.job.to.frontier.at(scan->table));
  }
  if (const auto* scan = input.as<plan::StageScan>()) {
    const StageUpdate& update = run.updates[scan->stage];
    return RowBatch::concatenated({weighted(update.leaving, -1), weighted(update.arriving, 1)});
  }
  return RowBatch::concatenated(
      {weighted(clock_at(run, Moment::Old), -1), weighted(clock_at(run, Moment::New), 1)});
}

RowBatch find_in_input(const Scope& scope, const Plan& input, const storage::IndexKey& key,
                       const RowBatch& keys) {
  Run& run = scope.run;
  if (const auto* scan = input.as<plan::Scan>()) {
    return storage::find_rows(run.transaction, *scan, run.at(scope.moment).frontier.at(scan->table),
                              key, keys, scope.quota);
  }
  if (const auto* scan = input.as<plan::StageScan>())
    return find_in_stage(scope, scan->stage, key, keys);
  if (input.as<plan::ClockScan>()) return clock_at(run, scope.moment);
  // What is left is VALUES or a table function of constants, whose rows never change.
  return run.program.compiled(input, 0,
                              [&] { return read_rows(run, std::make_shared<const Plan>(input)); });
}

Strings stored_names(const Run& run, const Plan& input) {
  if (const auto* scan = input.as<plan::Scan>())
    return mapped(scan->stored_columns, engine::stored_name);
  const auto* scan = input.as<plan::StageScan>();
  return scan ? run.job.stage_columns[scan->stage] : Strings();
}

}  // namespace ingot::exec::native
