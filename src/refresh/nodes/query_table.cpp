#include "base/ranges.h"
#include "exec/sql/sql_executor.h"
#include "query/dependencies.h"
#include "query/write/write.h"
#include "refresh/compile/evolution.h"
#include "refresh/compile/reuse.h"
#include "refresh/inspect/verify.h"
#include "refresh/nodes/node.h"
#include "refresh/nodes/results.h"
#include "refresh/nodes/strategy.h"
#include "refresh/nodes/upgrade.h"
#include "storage/tables.h"

namespace ingot::refresh {
namespace {

/// One refresh of a table that equals its query.
class QueryRefresh {
 public:
  QueryRefresh(Run& run, const catalog::Object& table, catalog::Progress& progress)
      : run_(run),
        transaction_(run.transaction),
        table_(table),
        progress_(progress),
        compiled_(compiled_or_explained()),
        to_{run.frontier_of(compiled_->inputs), run.data_timestamp},
        size_(ChangeSize::between(progress.frontier, to_.frontier)) {}

  Outcome run() {
    if (!compiled_->parameters.empty() && table_.definition.configs.empty())
      return {Action::NoData, "it awaits a REFRESH that gives it " + compiled_->parameters[0]};
    Outcome outcome = choose();
    if (outcome.action != Action::NoData && !table_.dynamic().partition.empty())
      require_rows_inside_partition();
    const bool columns_changed =
        adopt_columns(transaction_, table_, wanted_columns(table_, compiled_->fields));
    if (columns_changed) transaction_.edit({table_.id, table_});
    const bool keeps_rows =
        outcome.action == Action::Incremental || outcome.action == Action::NoData;
    const auto& plan = compiled_->incremental;
    if (columns_changed && keeps_rows && plan && has_stages(*plan))
      extend_stages(transaction_, table_.id, *plan);
    if (outcome.action != Action::NoData) outcome.counts = write(outcome);
    if (outcome.action == Action::Incremental && size_.changed_rows == 0 &&
        outcome.counts.inserted + outcome.counts.deleted == 0) {
      outcome.action = Action::NoData;
    }
    outcome.executor = executor_;
    outcome.has_written =
        columns_changed || has_changed_stages_ || outcome.action != Action::NoData;
    progress_.frontier = to_.frontier;
    const auto carried = carried_sources(*compiled_);
    if (columns_changed || !keeps_rows || progress_.fingerprint != compiled_->fingerprint ||
        progress_.carried != carried || !transaction_.catalog().storage(table_.id).signature)
      save_signature(transaction_, table_, plan ? &*plan : nullptr);
    progress_.fingerprint = compiled_->fingerprint;
    progress_.carried = carried;
    progress_.full_reason = compiled_->full_reason;
    return outcome;
  }

 private:
  // DuckDB's message names only a missing column, so this adds the tables that were read.
  std::shared_ptr<const Compiled> compiled_or_explained() {
    try {
      return run_.cache.get(transaction_, table_);
    } catch (const Error& error) {
      if (error.condition() != Condition::UndefinedColumn) throw;
      const std::set<ObjectId> sources =
          query::dependencies_of(transaction_.catalog(), table_).tables;
      throw error.within("reading " + join(mapped(sources,
                                                  [&](ObjectId id) {
                                                    return transaction_.catalog().display_name(id);
                                                  }),
                                           ", "));
    }
  }

  Outcome choose() {
    const catalog::RefreshMode mode = table_.dynamic().mode;
    if (mode == catalog::RefreshMode::Incremental && !compiled_->incremental) {
      throw invalid("it cannot be refreshed incrementally: " + compiled_->full_reason,
                    "Use REFRESH_MODE = AUTO or FULL.");
    }
    if (!progress_.data_timestamp)
      return {Action::Full, compiled_->incremental ? "first refresh" : compiled_->full_reason};
    std::string reason =
        reason_to_reinitialize(transaction_.catalog(), table_, *compiled_, progress_);
    if (!compiled_->parameters.empty() && progress_.fingerprint != compiled_->fingerprint)
      return {Action::Full, "its parameters or its partition differ from the last refresh's"};
    if (!reason.empty()) return {Action::Reinitialize, reason};
    if (is_from_earlier_release(progress_) && !earlier_rows_are_valid())
      return {Action::Reinitialize, "its query no longer gives what an earlier release stored"};
    if (!has_work()) return {Action::NoData};
    if (!compiled_->incremental) return {Action::Full, compiled_->full_reason};
    if (!run_.retry_reason.empty())
      return {Action::Full, catalog::kAfterFailure + run_.retry_reason};
    if (mode != catalog::RefreshMode::Incremental) reason = reason_for_full(size_, progress_.costs);
    return {reason.empty() ? Action::Incremental : Action::Full, reason};
  }

  // The writer would silently drop rows outside the partition. The check is free where the query
  // filters by the key.
  void require_rows_inside_partition() {
    const sql::TablePtr rows =
        sql::subquery(query_at(transaction_, table_, to_.frontier, to_.time), "_rows",
                      mapped(storage::ids_of(table_.visible_columns()), engine::stored_name));
    if (transaction_.run(sql::select({sql::call("count_star")}, rows, outside_partition(table_)))
            .count() > 0)
      throw invalid("its query gives rows outside the PARTITION",
                    "Give the parameters and the PARTITION the same values.");
  }

  // Whether the rows that an earlier release computed are still right.
  bool earlier_rows_are_valid() {
    if (!run_.retry_reason.empty() ||
        wanted_columns(table_, compiled_->fields) != table_.visible_fields())
      return false;
    // The query may now fail on source rows that have since been mended.
    return with_full_fallback([&] {
      if (!compiled_->incremental) return has_work() || verify(transaction_, table_).ok == true;
      return adopt_earlier_rows(transaction_, table_, *compiled_->incremental, progress_);
    });
  }

  // A clone has no stages until its first refresh that finds a change.
  bool has_stages(const IncrementalPlan& plan) const {
    return progress_.stage_rows.size() == plan.staged.stages.size();
  }

  bool has_work() const {
    return size_.changed_rows > 0 || compiled_->reads_clock || compiled_->is_untracked;
  }

  /// Turns an incremental `outcome` into a full one if the executor finds that cheaper.
  storage::RowCounts write(Outcome& outcome) {
    // The first refresh fills the frozen region too, unless a backfill has.
    const bool is_fresh =
        !progress_.data_timestamp && transaction_.catalog().state(table_.id).rows() == 0;
    storage::Writer writer = is_fresh ? storage::Writer(transaction_, table_.id, "REFRESH")
                                      : unfrozen_writer(transaction_, table_, to_.time);
    const Stopwatch watch;
    const auto& incremental = compiled_->incremental;
    if (!incremental) {
      storage::drop_stages(transaction_, table_.id);
      progress_.stage_rows.clear();
      writer.mirror(query::as_rows(query_at(transaction_, table_, to_.frontier, to_.time),
                                   table_.visible_columns()));
      return writer.counts();
    }
    const IncrementalPlan& plan = *incremental;
    exec::Job job =
        plan.job(table_.id, {progress_.frontier, progress_.data_timestamp.value_or(to_.time)}, to_,
                 run_.refresh_id, size_.changed_rows);
    job.is_repeated = run_.cache.note_write(table_.id);
    job.may_decline =
        table_.dynamic().mode != catalog::RefreshMode::Incremental && plan.measures.empty();
    const bool lacks_stages = outcome.action == Action::Incremental && !has_stages(plan);
    if (lacks_stages || outcome.action == Action::Reinitialize || !progress_.data_timestamp) {
      if (reuse(writer, job, plan, outcome)) return writer.counts();
      if (lacks_stages)
        outcome = {Action::Reinitialize, "the table that it was cloned from has other stages now"};
    }
    if (outcome.action == Action::Incremental) {
      const std::optional<std::string> declined = apply_change(writer, job, plan);
      if (!declined) {
        record_incremental(progress_.costs, size_, watch.milliseconds());
        return writer.counts();
      }
      outcome = {Action::Full, *declined};
    }
    plan.program.reset();
    exec::SqlExecutor executor(transaction_, job);
    writer.mirror(rows_of(table_, plan, executor.rebuild(), to_.time));
    // A later full refresh costs more than the first, as it also compares its rows with the stored
    // ones.
    constexpr double kBeyondFilling = 1.5;
    record_full(progress_.costs, size_, watch.milliseconds() * (is_fresh ? kBeyondFilling : 1));
    progress_.stage_rows = executor.stage_rows();
    return writer.counts();
  }

  /// Returns false, having written nothing, if no stored stages or rows are worth starting from.
  bool reuse(storage::Writer& writer, exec::Job job, const IncrementalPlan& plan,
             Outcome& outcome) {
    const std::optional<exec::Donor> donor = run_.can_retry && run_.retry_reason.empty()
                                                 ? best_donor(transaction_, table_, plan)
                                                 : std::nullopt;
    if (!donor) return false;
    job.from.time = donor->time;
    exec::ReusingExecutor executor(transaction_, job, *donor);
    if (!reason_for_full({size_.input_rows, executor.compare_inputs()}, {}).empty()) return false;
    plan.program.reset();
    const storage::Rows rows = rows_of(table_, plan, nullptr, to_.time);
    with_full_fallback([&] { executor.run({writer, rows.stored_columns, rows.stamps}); });
    progress_.stage_rows = executor.stage_rows();
    has_changed_stages_ = true;
    outcome.reason += (outcome.reason.empty() ? "" : "; ") +
                      describe_reuse(transaction_.catalog(), table_.id, plan, *donor);
    outcome.donor = donor->table;
    return true;
  }

  /// Returns the executor's reason, if it has declined the job.
  std::optional<std::string> apply_change(storage::Writer& writer, const exec::Job& job,
                                          const IncrementalPlan& plan) {
    const storage::Rows rows = rows_of(table_, plan, nullptr, to_.time);
    const exec::Outcome outcome = with_full_fallback([&] {
      return exec::propagate(transaction_, job, {writer, rows.stored_columns, rows.stamps});
    });
    if (outcome.is_declined) return outcome.statements_reason;
    executor_ = outcome.executor;
    has_changed_stages_ = outcome.has_changed_stages;
    progress_.stage_rows = outcome.stage_rows;
    progress_.statements_reason = outcome.statements_reason;
    return std::nullopt;
  }

  Run& run_;
  Transaction& transaction_;
  catalog::Object table_;
  catalog::Progress& progress_;
  std::shared_ptr<const Compiled> compiled_;
  exec::Instant to_;
  ChangeSize size_;
  bool has_changed_stages_ = false;
  catalog::RefreshExecutor executor_ = catalog::RefreshExecutor::Sql;
};

class QueryTable final : public Node {
 public:
  explicit QueryTable(catalog::ObjectPtr table) : table_(std::move(table)) {}
  Outcome refresh(Run& run, catalog::Progress& progress) override {
    return QueryRefresh(run, *table_, progress).run();
  }

 private:
  catalog::ObjectPtr table_;
};

}  // namespace

std::unique_ptr<Node> make_query_table(catalog::ObjectPtr table) {
  return std::make_unique<QueryTable>(std::move(table));
}

}  // namespace ingot::refresh
