#pragma once

#include <deque>

#include "storage/transaction_manager.h"

namespace ingot::storage {

class Lease;

/// The leases of one warehouse, and each dynamic table's queue of them. Thread-safe.
class Leases {
 public:
  Leases(TransactionManager& transactions, std::function<Time()> now)
      : transactions_(transactions), now_(std::move(now)) {}

  size_t count() const;
  /// The tables that some lease has yet to refresh.
  std::set<catalog::ObjectId> reserved_tables() const;
  /// The catalog of the oldest lease, whose versions must not be purged; null if there is none.
  CatalogPtr oldest() const;

 private:
  friend class Lease;

  /// Takes `lease` out of the table's queue, and gives the table's state to the readers at its
  /// head.
  void leave_queue(Lease& lease, catalog::ObjectId table);
  void serve_readers(catalog::ObjectId table);

  TransactionManager& transactions_;
  std::function<Time()> now_;
  mutable std::mutex mutex_;
  std::condition_variable advanced_;
  std::vector<const Lease*> all_;
  std::map<catalog::ObjectId, std::deque<Lease*>> queues_;
};

/// One moment of the warehouse, which a refresh of several tables reflects. It fixes the version of
/// each base table, and takes a place in the queue of each dynamic table that it writes or reads.
/// So each table goes through the moments in order, and a lease reads each dynamic table as it was
/// for that lease, however far later ones have taken it. All places are taken at once, so leases
/// never wait for each other in a circle. Thread-safe.
class Lease {
 public:
  struct Tables {
    std::vector<catalog::ObjectId> written;
    /// Dynamic tables that are read as earlier leases leave them.
    std::set<catalog::ObjectId> read;
    /// When a written table passes to the next lease.
    enum class Until { Refreshed, LeaseEnds } until = Until::Refreshed;
  };

  Lease(Leases& leases, const Tables& tables);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  const catalog::Catalog& catalog() const { return *catalog_; }
  Time time() const { return time_; }

  /// Whether every earlier lease is done with the table.
  bool is_granted(catalog::ObjectId table) const;
  /// Waits until every table is granted. `while_waiting` is called with the mutex of Leases held.
  void await_all(
      const engine::Activity& activity, const std::function<void()>& while_waiting = [] {}) const;
  /// Records the table's present state for this lease, and passes the table to the next lease.
  void finish(catalog::ObjectId table);
  /// A dynamic table's state for this lease. Unset unless it has been read or finished.
  std::optional<catalog::TableState> state_of(catalog::ObjectId table) const;

 private:
  friend class Leases;
  bool is_first_in_queue(catalog::ObjectId table) const;

  Leases& leases_;
  CatalogPtr catalog_;
  Time time_;
  std::set<catalog::ObjectId> written_;
  Tables::Until until_;
  /// `queued_` and `states_` are guarded by the mutex of `leases_`.
  std::set<catalog::ObjectId> queued_;
  catalog::Frontier states_;
};

}  // namespace ingot::storage
