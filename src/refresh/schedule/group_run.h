#pragma once

#include "refresh/schedule/refresher.h"

namespace ingot::refresh {

/// Refreshes in one transaction the tables of a lease that are idle or have a small change, since a
/// commit costs more than such a refresh. A table reads the rows that those before it have written
/// while they are still in memory.
///
/// A table that fails, or turns out to be slow, is left out with all that read it. The caller
/// refreshes those one by one, and only then is a failure reported.
class GroupRun {
 public:
  /// Marks a table as running, for as long as the result lives.
  using Mark = std::function<std::shared_ptr<void>(ObjectId)>;

  GroupRun(CompiledCache& cache, const LeasedTables& leased, Trigger trigger, Mark mark)
      : cache_(cache), leased_(leased), trigger_(trigger), mark_(std::move(mark)) {}

  /// Commits the next group, whose tables the caller must then finish in the lease. Empty when no
  /// table is left that suits one.
  std::vector<catalog::RefreshRecord> run(Worker& worker, engine::Activity& caller);
  /// Why the table's refresh was cancelled in a group, if it was. It must then not be run again.
  std::optional<Error> cancellation(ObjectId table) const;

 private:
  enum class Work { None, Small, Other };

  std::vector<catalog::RefreshRecord> attempt(Worker& worker);
  std::set<ObjectId> lock_candidates(Transaction& transaction) const;
  bool may_join(const catalog::Catalog& latest, ObjectId table,
                const std::set<ObjectId>& members) const;
  Work work_of(Run& run, ObjectId table);
  catalog::RefreshRecord refresh_small(Run& run, Worker& worker, ObjectId table);

  CompiledCache& cache_;
  const LeasedTables& leased_;
  Trigger trigger_;
  Mark mark_;
  /// The tables that are committed, or are left to the caller.
  std::set<ObjectId> excluded_;
  std::set<ObjectId> committed_;
  std::map<ObjectId, Error> cancelled_;
  /// The table to blame if the attempt fails.
  ObjectId current_ = 0;
  int failures_ = 0;
};

}  // namespace ingot::refresh
