#pragma once

#include "refresh/compile/compile.h"

namespace ingot::refresh {

using Action = catalog::RefreshAction;
using Trigger = catalog::RefreshTrigger;

/// The context of one table's refresh. The transaction has locked the table.
struct Run {
  Transaction& transaction;
  CompiledCache& cache;
  /// The moment at which inputs are read. Null for the transaction's own snapshot.
  const storage::Lease* lease;
  int64_t refresh_id;
  /// Why an incremental attempt was given up, if one was.
  std::string retry_reason;
  Time data_timestamp = lease ? lease->time() : transaction.time();
  /// For a run without a lease: the states in which these inputs are read instead.
  catalog::Frontier pins;
  /// Whether the caller can try again after RetryInFull, so that stored stages may be reused.
  bool can_retry = true;
  /// Set by `refresh_one` to Outcome::donor.
  ObjectId donor = 0;

  /// The state in which this refresh reads each of `inputs`.
  /// Throws `overtaken` if an input has been replaced, or that state of it has been erased.
  catalog::Frontier frontier_of(const std::set<ObjectId>& inputs) const;
};

/// The error of a refresh whose lease a later commit has made stale. One with a new lease can
/// succeed.
Error overtaken(const std::string& cause);

/// What a refresh did, and why.
struct Outcome {
  Action action = Action::NoData;
  std::string reason;
  storage::RowCounts counts;
  /// Something stored has changed, though perhaps no row of the table.
  bool has_written = false;
  catalog::RefreshExecutor executor = catalog::RefreshExecutor::Sql;
  /// The table whose stages or rows it started from; zero if there was none.
  ObjectId donor = 0;
};

/// Thrown when an incremental attempt fails on rows that a full refresh may never meet.
class RetryInFull : public Error {
 public:
  explicit RetryInFull(const Error& cause) : Error(cause) {}
};

/// Turns a failure of `attempt` into RetryInFull, unless it is a cancellation or a conflict.
template <typename Attempt>
std::invoke_result_t<Attempt> with_full_fallback(const Attempt& attempt) {
  try {
    return attempt();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled || error.kind() == ErrorKind::Conflict) throw;
    throw RetryInFull(error);
  }
}

/// A dynamic table's way of being brought up to date.
class Node {
 public:
  virtual ~Node() = default;
  /// Writes the rows, and updates `progress`, which the caller commits with them.
  virtual Outcome refresh(Run& run, catalog::Progress& progress) = 0;
};

/// Nodes for a table that is defined by a query, by a REFRESH USING statement, or by a Python task.
std::unique_ptr<Node> make_query_table(catalog::ObjectPtr table);
std::unique_ptr<Node> make_custom_table(catalog::ObjectPtr table);
std::unique_ptr<Node> make_task_table(const catalog::ObjectPtr& table);

/// Refreshes one table and runs its gate. The progress and the history record go into the run's
/// transaction, which the caller commits.
catalog::RefreshRecord refresh_one(Run& run, ObjectId table, Trigger trigger);
/// A record with the table's names filled in.
catalog::RefreshRecord new_record(const catalog::Catalog& catalog, ObjectId table, Trigger trigger);

}  // namespace ingot::refresh
