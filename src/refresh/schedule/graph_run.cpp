#include "refresh/schedule/graph_run.h"

#include <ranges>

#include "base/ranges.h"
#include "refresh/schedule/serial_statements.h"
#include "refresh/schedule/table_run.h"

namespace ingot::refresh {
namespace {

/// How often a thread looks whether other leases have let go of a table.
constexpr auto kLeasePoll = std::chrono::milliseconds(5);
/// What a table that has never been refreshed is expected to take.
constexpr double kUnknownMs = 500;

// Starting the longest chain first keeps all threads busy to the end.
std::list<ObjectId> longest_chains_first(const LeasedTables& leased,
                                         const std::map<ObjectId, double>& expected_ms) {
  std::map<ObjectId, double> chain_ms;
  for (const ObjectId table : leased.tables | std::views::reverse) {
    chain_ms[table] += expected_ms.at(table);
    for (const ObjectId source : leased.graph->upstream(table))
      chain_ms[source] = std::max(chain_ms[source], chain_ms[table]);
  }
  std::list tables(leased.tables.begin(), leased.tables.end());
  tables.sort([&](ObjectId a, ObjectId b) { return chain_ms.at(a) > chain_ms.at(b); });
  return tables;
}

// In a new process, compiling takes longer than a small refresh. A group takes its tables from the
// first on, so a second thread compiles them from the last. It takes only the first few, since its
// transactions would hold up the checkpoints between groups.
std::jthread compile_ahead(const LeasedTables& leased, CompiledCache& cache, WorkerPool& workers,
                           storage::Warehouse& warehouse) {
  constexpr size_t kMostTables = 32;
  std::vector<ObjectId> tables = filtered(leased.tables, [&](ObjectId table) {
    if (cache.has_seen(table)) return false;
    const catalog::Progress progress = leased.catalog().progress(table);
    return progress.data_timestamp && progress.full_reason.empty() &&
           leased.catalog().get(table).dynamic().mode != catalog::RefreshMode::Custom;
  });
  tables.resize(std::min(tables.size(), kMostTables));
  if (tables.size() < 2 || !warehouse.capabilities().has_direct_storage) return {};
  return std::jthread([tables, &cache, &workers, &warehouse](const std::stop_token& stop) {
    try {
      const std::shared_ptr<Worker> worker = workers.borrow(warehouse);
      worker->activity.reset();
      for (const ObjectId id : tables | std::views::drop(1) | std::views::reverse) {
        if (stop.stop_requested() || cache.has_seen(id)) return;
        Transaction transaction(worker->connection);
        const catalog::Object& table = transaction.catalog().get(id);
        worker->connection.use_time_zone(table.definition.time_zone);
        cache.get(transaction, table);
      }
    } catch (const std::exception&) {
      // The table's own refresh meets the same fault, and reports it.
      return;
    }
  });
}

}  // namespace

std::vector<Refreshed> GraphRun::run() {
  run_groups();
  if (results_.size() < all_.size()) run_on_threads();
  if (connection_.activity().is_cancelled())
    throw connection_.activity().explained(
        {ErrorKind::Cancelled, "cancelled", "Tables that had finished keep their refresh."});
  return mapped(leased_.tables, [&](ObjectId table) { return results_.at(table); });
}

void GraphRun::run_groups() try {
  const std::shared_ptr<Worker> worker = refresher_.workers_.borrow(connection_.warehouse());
  worker->connection.use_executor(connection_.executor());
  const std::jthread compiler =
      compile_ahead(leased_, refresher_.cache(), refresher_.workers_, connection_.warehouse());
  for (size_t finished = 1; finished > 0 && results_.size() < all_.size();) {
    std::vector<catalog::RefreshRecord> records = groups_.run(*worker, connection_.activity());
    finished = records.size();
    for (auto& record : records) finish({std::move(record)});
  }
} catch (const Error&) {
  // No connection could be opened. Each table's own refresh will report that.
  return;
}

std::shared_ptr<void> GraphRun::mark(ObjectId table) {
  const bool is_unattended =
      trigger_ == Trigger::Scheduled || refresher_.server() != Refresher::Server::None;
  return is_unattended && !connection_.activity().is_cancelled()
             ? refresher_.markers_.mark(connection_.warehouse(), table, leased_.lease->time())
             : nullptr;
}

void GraphRun::run_on_threads() {
  bool are_all_filled = true;
  for (const ObjectId table : leased_.tables) {
    const catalog::Progress progress = leased_.catalog().progress(table);
    are_all_filled = are_all_filled && progress.data_timestamp;
    expected_ms_[table] = progress.data_timestamp ? progress.last_duration_ms : kUnknownMs;
  }
  waiting_ = longest_chains_first(leased_, expected_ms_);
  waiting_.remove_if([&](ObjectId table) { return results_.contains(table); });
  storage::Warehouse& warehouse = connection_.warehouse();
  const size_t cores =
      waiting_.size() == 1
          ? 1
          : static_cast<size_t>(
                connection_.local().raw().run("SELECT current_setting('threads')::BIGINT").count());
  const size_t count = std::min(waiting_.size(), cores);
  const bool is_served = refresher_.server() != Refresher::Server::None;
  // The setting is global, so it is only for a refresh that has the warehouse to itself. A first
  // refresh starts with large statements, which would stay on one thread until they end.
  std::optional<SerialStatements> serial;
  if (count > 1 && are_all_filled && !is_served && warehouse.leases().count() == 1 &&
      warehouse.activities().running().size() <= 1)
    serial.emplace(warehouse, cores);
  const bool may_add_threads = is_served && waiting_.size() > count;
  std::list<std::jthread> threads;
  while (threads.size() < (may_add_threads ? count : count - 1))
    threads.emplace_back([this] { work(Order::LongestChainFirst); });
  may_add_threads ? add_threads(threads) : work(Order::LongestChainFirst);
}

// A ready table gets a new thread once it has waited about as long as its refresh takes. So short
// ones are soon served, and long ones do not all start at once.
void GraphRun::add_threads(std::list<std::jthread>& threads) {
  constexpr double kLeastWaitMs = 30;
  constexpr size_t kMostExtraThreads = 32;
  const size_t most_threads = threads.size() + kMostExtraThreads;
  for (std::unique_lock lock(mutex_); !waiting_.empty() && threads.size() < most_threads;
       finished_one_.wait_for(lock, kLeasePoll)) {
    const double waited = since_last_take_.milliseconds();
    if (busy_threads_ < threads.size() || waited < kLeastWaitMs) continue;
    if (const auto table = next_ready(Order::ShortestFirst);
        table && waited >= expected_ms_.at(*table))
      threads.emplace_back([this] { work(Order::ShortestFirst); });
  }
}

bool GraphRun::is_ready(ObjectId table) const {
  const auto is_done = [&](ObjectId source) {
    return all_.contains(source) ? results_.contains(source) : leased_.lease->is_granted(source);
  };
  return connection_.activity().is_cancelled() ||
         (std::ranges::all_of(leased_.graph->upstream(table), is_done) &&
          leased_.lease->is_granted(table));
}

std::optional<ObjectId> GraphRun::next_ready(Order order) const {
  std::optional<ObjectId> best;
  for (const ObjectId table : waiting_) {
    if ((best && expected_ms_.at(table) >= expected_ms_.at(*best)) || !is_ready(table)) continue;
    if (order == Order::LongestChainFirst) return table;
    best = table;
  }
  return best;
}

std::optional<ObjectId> GraphRun::take(Order order) {
  for (std::unique_lock lock(mutex_); !waiting_.empty(); finished_one_.wait_for(lock, kLeasePoll)) {
    const std::optional<ObjectId> table = next_ready(order);
    if (!table) continue;
    waiting_.remove(*table);
    ++busy_threads_;
    since_last_take_ = {};
    connection_.activity().report("Refreshing " + leased_.catalog().display_name(*table),
                                  results_.size(), all_.size());
    return table;
  }
  return std::nullopt;
}

void GraphRun::work(Order order) {
  while (const auto table = take(order)) {
    finish(refresh(*table));
    const std::scoped_lock lock(mutex_);
    --busy_threads_;
  }
}

Refreshed GraphRun::refresh(ObjectId table) {
  TableRun run(refresher_.cache(), leased_, table, trigger_);
  {
    const std::scoped_lock lock(mutex_);
    for (const ObjectId source : leased_.graph->upstream(table)) {
      if (results_.contains(source) && !results_.at(source).record.succeeded())
        run.hold_back(results_.at(source));
    }
  }
  if (const std::optional<Error> reason = groups_.cancellation(table)) run.cancel(*reason);
  const auto marker = mark(table);
  return run.run(refresher_.workers_, connection_);
}

void GraphRun::finish(Refreshed result) {
  const ObjectId table = result.record.table;
  leased_.lease->finish(table);
  if (refresher_.observer && !result.is_overtaken()) refresher_.observer(leased_.catalog(), result);
  const std::scoped_lock lock(mutex_);
  results_.emplace(table, std::move(result));
  finished_one_.notify_all();
}

}  // namespace ingot::refresh
