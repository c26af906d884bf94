#include "refresh/schedule/refresher.h"

#include "base/ranges.h"
#include "refresh/schedule/graph_run.h"

namespace ingot::refresh {
namespace {

std::vector<ObjectId> schedulable(const catalog::Catalog& catalog, const Graph& graph) {
  const std::set<ObjectId> awaiting = graph.awaiting_reload(catalog);
  return filtered(graph.order(), [&](ObjectId id) { return !awaiting.contains(id); });
}

}  // namespace

std::shared_ptr<const Graph> Refresher::graph(const catalog::Catalog& catalog) {
  const std::scoped_lock lock(graph_mutex_);
  if (graph_epoch_ != catalog.epoch()) graph_ = std::make_shared<const Graph>(catalog);
  graph_epoch_ = catalog.epoch();
  return graph_;
}

LeasedTables Refresher::lease(storage::Warehouse& warehouse, const Choice& choice) {
  while (true) {
    const storage::CatalogPtr catalog = warehouse.catalog();
    const std::shared_ptr<const Graph> dependencies = graph(*catalog);
    storage::Lease::Tables tables = choice(*catalog, *dependencies);
    for (const ObjectId table : tables.written)
      tables.read.insert(dependencies->upstream(table).begin(),
                         dependencies->upstream(table).end());
    auto taken = std::make_shared<storage::Lease>(warehouse.leases(), tables);
    if (taken->catalog().epoch() == catalog->epoch()) return {taken, dependencies, tables.written};
  }
}

LeasedTables Refresher::reserve(storage::Connection& connection, const Choice& choice,
                                const std::function<void()>& while_waiting) {
  const auto as_reader = [&](const catalog::Catalog& catalog, const Graph& graph) {
    const std::vector<ObjectId> tables = choice(catalog, graph).written;
    return storage::Lease::Tables{.read = {tables.begin(), tables.end()}};
  };
  lease(connection.warehouse(), as_reader).lease->await_all(connection.activity(), while_waiting);
  LeasedTables leased =
      lease(connection.warehouse(), [&](const catalog::Catalog& catalog, const Graph& graph) {
        return storage::Lease::Tables{
            choice(catalog, graph).written, {}, storage::Lease::Tables::Until::LeaseEnds};
      });
  leased.lease->await_all(connection.activity(), while_waiting);
  return leased;
}

std::vector<Refreshed> Refresher::refresh(storage::Connection& connection,
                                          const LeasedTables& leased, Trigger trigger) {
  return GraphRun(*this, connection, leased, trigger).run();
}

void Refresher::set_server(storage::Connection& connection, Server server) {
  workers_.track_progress();
  markers_.recover(connection);
  server_ = server;
}

// The reserved tables are read first: a refresh that ends in between then shows in the catalog.
Decision Refresher::decide_now(storage::Warehouse& warehouse, Duration slack) {
  const std::set<ObjectId> reserved = warehouse.leases().reserved_tables();
  const storage::CatalogPtr catalog = warehouse.catalog();
  const std::shared_ptr<const Graph> dependencies = graph(*catalog);
  const auto tables = mapped(schedulable(*catalog, *dependencies), [&](ObjectId id) {
    const catalog::Object& table = catalog->get(id);
    return ScheduledTable{id,
                          dependencies->upstream(id),
                          table.dynamic().schedule,
                          table.created,
                          catalog->progress(id),
                          reserved.contains(id)};
  });
  return decide(tables, warehouse.now(), slack);
}

// Each wait is logged once. A scheduler with slack looks early, so for it a wait counts only when a
// whole period has been missed.
void Refresher::log_skips(storage::Connection& connection, const std::vector<ObjectId>& tables,
                          Duration slack) {
  storage::Warehouse& warehouse = connection.warehouse();
  const storage::CatalogPtr catalog = warehouse.catalog();
  std::erase_if(skipped_, [&](ObjectId table) { return !contains(tables, table); });
  Transaction log(connection);
  for (const ObjectId table : tables) {
    if (!catalog->is_live(table)) continue;
    const Duration waited = warehouse.now() - catalog->progress(table).last_attempt.value_or(
                                                  catalog->get(table).created);
    const bool is_early =
        slack > Duration::zero() && waited < 2 * catalog->get(table).dynamic().schedule.period;
    if (is_early || !skipped_.insert(table).second) continue;
    catalog::RefreshRecord record = new_record(*catalog, table, Trigger::Scheduled);
    record.refresh_id = warehouse.new_refresh_id();
    record.state = catalog::RefreshState::Skipped;
    record.reason = "a refresh that it needs is still running";
    record.data_timestamp = record.start_time = warehouse.now();
    log.log(record);
  }
  log.commit();
}

std::optional<LeasedTables> Refresher::lease_due(storage::Connection& connection, Duration slack) {
  markers_.recover(connection);
  const std::scoped_lock lock(scheduling_mutex_);
  const Decision decision = decide_now(connection.warehouse(), slack);
  log_skips(connection, decision.skip, slack);
  if (decision.refresh.empty()) return std::nullopt;
  const std::set<ObjectId> due(decision.refresh.begin(), decision.refresh.end());
  return lease(connection.warehouse(), [&](const catalog::Catalog& catalog, const Graph& graph) {
    return storage::Lease::Tables{
        filtered(schedulable(catalog, graph), [&](ObjectId id) { return due.contains(id); })};
  });
}

void until_not_overtaken(int attempts, const std::function<void()>& work) {
  for (;; --attempts) {
    try {
      return work();
    } catch (const Error& error) {
      if (error.condition() != Condition::Overtaken || attempts <= 1) throw;
    }
  }
}

void require_not_overtaken(const std::vector<Refreshed>& results) {
  for (const auto& [record, error] : results) {
    if (error && error->condition() == Condition::Overtaken)
      throw error->within(fmt::format("refresh of {} failed", record.name));
  }
}

void require_success(const catalog::Catalog& catalog, const std::vector<Refreshed>& results) {
  require_not_overtaken(results);
  Strings failures;
  Strings held_back;
  const Error* first = nullptr;
  for (const auto& [record, error] : results) {
    const std::string name = catalog.display_name(catalog.reported_as(record.table));
    if (record.state == catalog::RefreshState::UpstreamFailed && !contains(held_back, name))
      held_back.push_back(name);
    if (!error) continue;
    failures.push_back("refresh of " + name + " failed: " + error->message());
    if (!first) first = &*error;
  }
  if (!first) return;
  std::string hint = first->hint().empty()
                         ? "The table is unchanged. Mend the cause, and refresh again."
                         : first->hint();
  if (!held_back.empty()) hint += " Held back as UPSTREAM_FAILED: " + join(held_back, ", ") + ".";
  throw Error(first->kind(), join(failures, "\n"), hint).with(first->condition());
}

}  // namespace ingot::refresh
