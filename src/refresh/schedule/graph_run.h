#pragma once

#include <condition_variable>
#include <list>
#include <thread>

#include "refresh/schedule/group_run.h"

namespace ingot::refresh {

/// Refreshes the tables of one lease: the quick ones in groups, and the rest on several threads. A
/// thread takes a table once the lease has been granted it, and all that it reads are done.
class GraphRun {
 public:
  GraphRun(Refresher& refresher, storage::Connection& connection, const LeasedTables& leased,
           Trigger trigger)
      : refresher_(refresher),
        connection_(connection),
        leased_(leased),
        trigger_(trigger),
        all_(leased.tables.begin(), leased.tables.end()) {}

  /// The results are in the order of the tables.
  std::vector<Refreshed> run();

 private:
  enum class Order { LongestChainFirst, ShortestFirst };

  void run_groups();
  void run_on_threads();
  /// Sets the table's crash marker, if the refresh is unattended: scheduled, or in a server.
  std::shared_ptr<void> mark(ObjectId table);
  void work(Order order);
  /// Starts further threads for as long as ready tables wait behind long refreshes.
  void add_threads(std::list<std::jthread>& threads);
  /// Waits for a table that is ready. Unset when all are taken.
  std::optional<ObjectId> take(Order order);
  std::optional<ObjectId> next_ready(Order order) const;
  bool is_ready(ObjectId table) const;
  Refreshed refresh(ObjectId table);
  void finish(Refreshed result);

  Refresher& refresher_;
  storage::Connection& connection_;
  const LeasedTables& leased_;
  Trigger trigger_;
  std::set<ObjectId> all_;
  GroupRun groups_{refresher_.cache(), leased_, trigger_,
                   [this](ObjectId table) { return mark(table); }};
  /// How long each table's last refresh took, in milliseconds.
  std::map<ObjectId, double> expected_ms_;

  std::mutex mutex_;
  std::condition_variable finished_one_;
  std::list<ObjectId> waiting_;
  std::map<ObjectId, Refreshed> results_;
  size_t busy_threads_ = 0;
  Stopwatch since_last_take_;
};

}  // namespace ingot::refresh
