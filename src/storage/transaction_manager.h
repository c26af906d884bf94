#pragma once

#include <condition_variable>

#include "catalog/catalog.h"
#include "engine/activity.h"

namespace ingot::storage {

using CatalogPtr = std::shared_ptr<const catalog::Catalog>;

/// Knows the open transactions, and the catalog that goes with each commit. None of its functions
/// waits for a commit or a checkpoint. Thread-safe.
class TransactionManager {
 public:
  /// The catalog as the commit with this number in the journal left it.
  struct Committed {
    CatalogPtr catalog;
    int64_t sequence = 0;
  };

  /// The locks that a new transaction already has. Open transactions may be waiting for the lock on
  /// names, so its holder is admitted while `try_alone` waits for them to end.
  enum class Holding { Nothing, Locks, NamesLock };
  enum class Excluded { Writers, Everyone };

  /// Locked across each commit and checkpoint. Only writers take it.
  std::mutex commit_mutex;

  Committed latest() const;
  /// The latest catalog, and a time by which it has every commit. `now` reads the clock.
  std::pair<CatalogPtr, Time> moment(const std::function<Time()>& now) const;
  /// The commits that a snapshot may have if it began after `earliest` was the latest, oldest
  /// first.
  std::vector<Committed> candidates(const Committed& earliest) const;

  /// The steps of a commit, under `commit_mutex`. It gets its time, proposes its catalog just
  /// before DuckDB commits, and publishes it afterwards. `end_commit` follows whatever happens.
  Time start_commit(const std::function<Time()>& now);
  void propose(Committed next);
  /// Does nothing if a later commit is already published.
  void publish(const Committed& next);
  void end_commit();

  /// Counts as an open transaction while the result lives. Waits while some work runs alone.
  std::shared_ptr<void> admit(const engine::Activity& activity, Holding holding = Holding::Nothing);
  size_t open_transactions() const;
  /// Waits until the transactions that are open now have ended, and admits others meanwhile.
  bool await_open_transactions(const engine::Activity& activity, Duration timeout);
  /// Runs `work` with no transaction open, unless some stay open for longer than `timeout`. New
  /// ones wait until this returns.
  bool try_alone(Excluded excluded, Duration timeout, const std::function<void()>& work);

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Committed latest_;
  std::optional<Committed> proposed_;
  std::optional<Time> committing_at_;
  std::set<int64_t> open_;
  int64_t last_admitted_ = 0;
  std::optional<Excluded> excluded_;
  bool is_draining_ = false;
};

}  // namespace ingot::storage
