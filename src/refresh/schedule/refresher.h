#pragma once

#include "refresh/nodes/node.h"
#include "refresh/schedule/crash_markers.h"
#include "refresh/schedule/graph.h"
#include "refresh/schedule/scheduler.h"
#include "refresh/schedule/worker_pool.h"

namespace ingot::refresh {

struct Refreshed {
  catalog::RefreshRecord record;
  /// Set when this table itself failed.
  std::optional<Error> error;

  /// Whether the table was left alone because later work had overtaken the lease.
  bool is_overtaken() const { return error && error->condition() == Condition::Overtaken; }
};

/// A lease on some tables, and the graph as the lease's catalog has it.
struct LeasedTables {
  std::shared_ptr<storage::Lease> lease;
  std::shared_ptr<const Graph> graph;
  /// The tables to refresh, in the graph's order.
  std::vector<ObjectId> tables;

  const catalog::Catalog& catalog() const { return lease->catalog(); }
};

/// Refreshes graphs of tables, any number at a time. One for each warehouse, shared by its
/// sessions.
class Refresher {
 public:
  /// Picks the tables to lease. It is called again if the catalog changes meanwhile.
  using Choice = std::function<storage::Lease::Tables(const catalog::Catalog&, const Graph&)>;
  enum class Server { None, Starting, Running };

  /// Also leases, for reading, the dynamic tables that the chosen ones read.
  LeasedTables lease(storage::Warehouse& warehouse, const Choice& choice);
  /// Leases tables for as long as the result lives, and waits until it has them all. Refreshes that
  /// are running are awaited first, so that the other tables go on meanwhile.
  LeasedTables reserve(
      storage::Connection& connection, const Choice& choice,
      const std::function<void()>& while_waiting = [] {});
  /// Leases the tables that the scheduler finds due, and logs those that it must skip. See `decide`
  /// for `slack`. Unset if nothing is due.
  std::optional<LeasedTables> lease_due(storage::Connection& connection, Duration slack = {});

  /// Quick tables share a commit, and other independent ones run in parallel. A failure is in the
  /// result; only a cancellation of `connection` is thrown.
  std::vector<Refreshed> refresh(storage::Connection& connection, const LeasedTables& leased,
                                 Trigger trigger);

  /// Records the state of the server that schedules this warehouse's refreshes.
  void set_server(storage::Connection& connection, Server server);
  Server server() const { return server_; }

  std::shared_ptr<const Graph> graph(const catalog::Catalog& catalog);
  CompiledCache& cache() { return cache_; }

  /// Called with the result of every table's refresh, on any thread. Set it before any session
  /// starts.
  std::function<void(const catalog::Catalog&, const Refreshed&)> observer;

 private:
  friend class GraphRun;

  Decision decide_now(storage::Warehouse& warehouse, Duration slack);
  void log_skips(storage::Connection& connection, const std::vector<ObjectId>& tables,
                 Duration slack);

  CompiledCache cache_;
  WorkerPool workers_;
  CrashMarkers markers_;
  std::atomic<Server> server_ = Server::None;
  std::mutex graph_mutex_;
  int64_t graph_epoch_ = -1;
  std::shared_ptr<const Graph> graph_;
  /// Keeps two callers of `lease_due` from taking the same tables, and guards `skipped_`.
  std::mutex scheduling_mutex_;
  /// The tables whose present wait has already been logged as SKIPPED.
  std::set<ObjectId> skipped_;
};

inline constexpr int kMostAttempts = 20;
/// Runs `work` again whenever it throws `overtaken`, up to `attempts` times in all.
void until_not_overtaken(int attempts, const std::function<void()>& work);
/// Throws `overtaken` if any of the tables was.
void require_not_overtaken(const std::vector<Refreshed>& results);

/// Throws an error that names each table that failed, if any did.
void require_success(const catalog::Catalog& catalog, const std::vector<Refreshed>& results);

}  // namespace ingot::refresh
