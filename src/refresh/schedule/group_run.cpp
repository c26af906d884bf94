#include "refresh/schedule/group_run.h"

#include "base/ranges.h"
#include "refresh/compile/evolution.h"
#include "refresh/nodes/strategy.h"
#include "storage/file/checkpoint.h"

namespace ingot::refresh {
namespace {

/// How long one table may keep the others of its group waiting.
constexpr auto kLongestMember = std::chrono::milliseconds(200);
constexpr double kLongestMemberMs = kLongestMember.count();
/// A transaction's memory grows with the tables that it writes.
constexpr size_t kMostWritten = 64;

bool is_unchanged(const LeasedTables& leased, const catalog::Progress& progress,
                  const std::set<ObjectId>& written) {
  return std::ranges::all_of(progress.frontier, [&](const auto& input) {
    const auto& [id, state] = input;
    return !written.contains(id) &&
           leased.lease->state_of(id).value_or(leased.catalog().state(id)).version == state.version;
  });
}

bool was_quick(const catalog::Progress& progress) {
  return progress.last_duration_ms < kLongestMemberMs / 2;
}

}  // namespace

std::vector<catalog::RefreshRecord> GroupRun::run(Worker& worker, engine::Activity& caller) {
  constexpr int kMostFailures = 3;
  for (; failures_ < kMostFailures && !caller.is_cancelled(); ++failures_) {
    try {
      worker.activity.reset();
      const auto adoption = caller.adopt(worker.activity);
      return attempt(worker);
    } catch (const Error& error) {
      const Error cause = worker.activity.explained(error);
      if (cause.kind() == ErrorKind::Cancelled && cause.condition() != Condition::Timeout)
        cancelled_.emplace(current_, cause);
      excluded_.insert(current_);
    } catch (const std::exception&) {
      excluded_.insert(current_);
    }
  }
  return {};
}

std::optional<Error> GroupRun::cancellation(ObjectId table) const {
  const auto found = cancelled_.find(table);
  return found == cancelled_.end() ? std::nullopt : std::optional(found->second);
}

bool GroupRun::may_join(const catalog::Catalog& latest, ObjectId table,
                        const std::set<ObjectId>& members) const {
  const storage::Lease& lease = *leased_.lease;
  const catalog::Progress progress = latest.progress(table);
  const catalog::DynamicOptions& options = leased_.catalog().get(table).dynamic();
  const auto is_ready = [&](ObjectId source) {
    return members.contains(source) || committed_.contains(source) ||
           (lease.is_granted(source) && !contains(leased_.tables, source));
  };
  return !excluded_.contains(table) && progress.data_timestamp &&
         !is_from_earlier_release(progress) && progress.full_reason.empty() &&
         options.mode != catalog::RefreshMode::Custom && options.task.empty() &&
         lease.is_granted(table) && std::ranges::all_of(leased_.graph->upstream(table), is_ready);
}

// Locks must come before the snapshot, so this goes by the catalog alone.
std::set<ObjectId> GroupRun::lock_candidates(Transaction& transaction) const {
  const storage::CatalogPtr latest = transaction.peek();
  std::set<ObjectId> candidates;
  std::set<ObjectId> written;
  for (const ObjectId table : leased_.tables) {
    if (!may_join(*latest, table, candidates)) continue;
    const catalog::Progress progress = latest->progress(table);
    const bool is_idle = is_unchanged(leased_, progress, written);
    const bool may_write = leased_.tables.size() > 1 && transaction.may_work_natively() &&
                           was_quick(progress) && written.size() < kMostWritten;
    if ((!is_idle && !may_write) || !transaction.try_lock(table)) continue;
    candidates.insert(table);
    if (!is_idle) written.insert(table);
  }
  return candidates;
}

GroupRun::Work GroupRun::work_of(Run& run, ObjectId table) {
  const catalog::Catalog& catalog = run.transaction.catalog();
  const catalog::Progress progress = catalog.progress(table);
  if (!catalog.is_live(table)) return Work::Other;
  storage::Connection& connection = run.transaction.connection();
  connection.use_time_zone(catalog.get(table).definition.time_zone);
  const auto compiled = cache_.get(run.transaction, catalog.get(table));
  if (!compiled->incremental ||
      !reason_to_reinitialize(catalog, catalog.get(table), *compiled, progress).empty())
    return Work::Other;
  const ChangeSize size = ChangeSize::between(progress.frontier, run.frontier_of(compiled->inputs));
  if (size.changed_rows == 0 && !compiled->reads_clock) return Work::None;
  const bool is_wanted =
      catalog.epoch() == leased_.catalog().epoch() &&
      (trigger_ != Trigger::Scheduled || progress.suspension == catalog::Suspension::None);
  const bool is_small =
      leased_.tables.size() > 1 && was_quick(progress) && size.is_small() &&
      progress.stage_rows.size() == compiled->incremental->staged.stages.size() &&
      exec::reason_for_statements(connection, compiled->incremental->staged, size.changed_rows)
          .empty();
  return is_wanted && is_small ? Work::Small : Work::Other;
}

catalog::RefreshRecord GroupRun::refresh_small(Run& run, Worker& worker, ObjectId table) {
  using Registry = engine::ActivityRegistry;
  const catalog::Object& object = leased_.catalog().get(table);
  const Duration own = object.dynamic().timeout;
  const Duration timeout = (own > Duration::zero() && own < kLongestMember) ? own : kLongestMember;
  const Registry::Registration listed(run.transaction.warehouse().activities(), worker.activity,
                                      {.kind = Registry::Kind::Refresh,
                                       .object = table,
                                       .text = object.definition.text,
                                       .timeout = timeout});
  const auto marker = mark_(table);
  return refresh_one(run, table, trigger_);
}

std::vector<catalog::RefreshRecord> GroupRun::attempt(Worker& worker) {
  const Stopwatch watch;
  Transaction transaction(worker.connection);
  const std::set<ObjectId> candidates = lock_candidates(transaction);
  std::set<ObjectId> members;
  std::vector<catalog::RefreshRecord> records;
  for (const ObjectId table : leased_.tables) {
    if (!candidates.contains(table) || !may_join(transaction.catalog(), table, members)) continue;
    current_ = table;
    Run run{transaction, cache_, leased_.lease.get(), 0};
    const Work work = work_of(run, table);
    if (work == Work::Other) {
      excluded_.insert(table);
      continue;
    }
    run.refresh_id = transaction.warehouse().new_refresh_id();
    records.push_back(work == Work::None ? refresh_one(run, table, trigger_)
                                         : refresh_small(run, worker, table));
    // A late cancellation is this table's, and not the next one's.
    worker.activity.throw_if_cancelled();
    members.insert(table);
    if (work == Work::Small && watch.milliseconds() > kLongestMemberMs) break;
  }
  current_ = 0;
  transaction.commit();
  excluded_.insert(members.begin(), members.end());
  committed_.merge(members);
  storage::checkpoint_if_due(worker.connection);
  return records;
}

}  // namespace ingot::refresh
