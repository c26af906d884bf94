#include <algorithm>
#include <utility>

#include "exec/sql/sql_executor.h"
#include "query/dependencies.h"
#include "query/write/write.h"
#include "query/write/write_query.h"
#include "refresh/nodes/node.h"
#include "refresh/nodes/strategy.h"

namespace ingot::refresh {
namespace {

/// The catalog's epoch at which each table last found nothing to do. Until that or an input
/// changes, its statement need not be bound again, which takes milliseconds.
struct IdleEpochs {
  std::mutex mutex;
  std::map<ObjectId, int64_t> of_table;
};

/// A table whose rows are whatever its REFRESH USING statement leaves.
class CustomTable final : public Node {
 public:
  explicit CustomTable(catalog::ObjectPtr table) : table_(std::move(table)) {}

  Outcome refresh(Run& run, catalog::Progress& progress) override {
    const catalog::TableState before = run.transaction.catalog().state(table_->id);
    Outcome outcome = run_statement(run, progress);
    if (update_measures(run, before, progress)) outcome.has_written = true;
    return outcome;
  }

 private:
  Outcome run_statement(Run& run, catalog::Progress& progress) const {
    if (is_still_idle(run, progress)) return {};
    const sql::Write write =
        query::parse_write({table_->definition.text}, table_->definition.dialect);
    query::Environment environment = query::Environment::of(table_->definition);
    environment.self = table_->id;
    environment.since = progress.frontier;
    environment.now = run.data_timestamp;
    const query::Dependencies sources = query::dependencies_of(run.transaction.catalog(), *table_);
    environment.pins = run.frontier_of(sources.tables);
    environment.pins.merge(run.frontier_of(sources.bounded));
    query::BoundWrite bound(run.transaction, table_->id, write, environment);

    const std::set<ObjectId>& followed = bound.prepared().changed_tables;
    require_same_sources(run.transaction.catalog(), followed, progress);
    const auto is_unchanged = [&](ObjectId id) {
      return progress.frontier.contains(id) &&
             progress.frontier.at(id).version == environment.pins.at(id).version;
    };
    // A contract's new statement may restore observations, though no row has changed.
    const bool is_redefined = !table_->dynamic().contract.empty() &&
                              std::exchange(progress.fingerprint, "") == catalog::kNeedsRebuild;
    if (!followed.empty() && std::ranges::all_of(followed, is_unchanged) &&
        progress.data_timestamp && !is_redefined) {
      auto& idle = run.transaction.warehouse().shared<IdleEpochs>();
      const std::scoped_lock lock(idle.mutex);
      idle.of_table[table_->id] = run.transaction.catalog().epoch();
      return {};
    }
    progress.frontier = run.frontier_of(followed);
    return {Action::CustomIncremental, "", bound.run()};
  }

  // Brings the stages of the gate's measures up to the table's rows. They are rebuilt if the rows
  // were changed outside a refresh, as by ERASE. Returns whether anything was stored.
  bool update_measures(Run& run, const catalog::TableState& before,
                       catalog::Progress& progress) const {
    Transaction& transaction = run.transaction;
    const ObjectId id = table_->id;
    const catalog::TableState now = transaction.catalog().state(id);
    const std::string& gate = table_->dynamic().gate;
    if (progress.stage_rows.empty() && gate.empty()) return false;
    if (progress.measured.version == now.version && progress.gate == stable_hash(gate))
      return false;
    const auto compiled = run.cache.get(transaction, *table_);
    if (!compiled->incremental)
      throw internal_error("a table with measures has no incremental plan");
    const IncrementalPlan& plan = *compiled->incremental;
    exec::Job job = plan.job(id, {{{id, before}}, run.data_timestamp},
                             {{{id, now}}, run.data_timestamp}, run.refresh_id);
    const ChangeSize size = ChangeSize::between(job.from.frontier, job.to.frontier);
    job.changed_rows = size.changed_rows;
    job.is_repeated = run.cache.note_write(id);
    const catalog::Measured last =
        std::exchange(progress.measured, {compiled->fingerprint, now.version});
    if (!plan.measures.empty() && run.retry_reason.empty() && last.plan == compiled->fingerprint &&
        last.version == before.version && reason_for_full(size, {}).empty()) {
      storage::Writer unused(transaction, id, "REFRESH", storage::Writer::Copying::AtFirstWrite);
      progress.stage_rows = with_full_fallback([&] {
                              return exec::propagate(transaction, job, {unused});
                            }).stage_rows;
    } else {
      plan.program.reset();
      exec::SqlExecutor executor(transaction, job);
      executor.rebuild();
      progress.stage_rows = executor.stage_rows();
    }
    return true;
  }

  bool is_still_idle(Run& run, const catalog::Progress& progress) const {
    auto& idle = run.transaction.warehouse().shared<IdleEpochs>();
    {
      const std::scoped_lock lock(idle.mutex);
      if (idle.of_table[table_->id] != run.transaction.catalog().epoch()) return false;
    }
    const auto is_unchanged = [&](const auto& input) {
      return run.transaction.catalog().is_live(input.first) &&
             run.frontier_of({input.first}).at(input.first).version == input.second.version;
    };
    return progress.fingerprint != catalog::kNeedsRebuild && !progress.frontier.empty() &&
           std::ranges::all_of(progress.frontier, is_unchanged);
  }

  // Refuses a source that was replaced: reading it from its start would apply its rows a second
  // time.
  void require_same_sources(const catalog::Catalog& catalog, const std::set<ObjectId>& followed,
                            const catalog::Progress& progress) const {
    const auto is_new = [&](ObjectId id) { return !progress.frontier.contains(id); };
    const auto is_gone = [&](const auto& entry) { return !followed.contains(entry.first); };
    const auto added = std::ranges::find_if(followed, is_new);
    if (added == followed.end() || std::ranges::none_of(progress.frontier, is_gone)) return;
    throw invalid(fmt::format("its source {} has been replaced, so its changes cannot be followed",
                              catalog.display_name(*added)),
                  fmt::format("Start {} again with CREATE OR REPLACE.", table_->name));
  }

  catalog::ObjectPtr table_;
};

}  // namespace

std::unique_ptr<Node> make_custom_table(catalog::ObjectPtr table) {
  return std::make_unique<CustomTable>(std::move(table));
}

}  // namespace ingot::refresh
