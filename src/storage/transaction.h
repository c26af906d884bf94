#pragma once

#include "catalog/journal.h"
#include "delta/change.h"
#include "plan/plan.h"
#include "storage/connection.h"
#include "storage/savepoints.h"

namespace ingot::storage {

using catalog::ObjectId;
using catalog::Version;

/// The lock that a transaction takes to add, drop or rename any object.
inline constexpr ObjectId kNames = 0;

struct RowCounts {
  int64_t inserted = 0;
  int64_t deleted = 0;
};

/// A callback for the refreshes in each commit, with the catalog that follows it. It must be set
/// before the first transaction, and must not block.
struct RefreshListener {
  std::function<void(const CatalogPtr&, const std::vector<catalog::RefreshRecord>&)> notify;
};

/// A snapshot of the warehouse and its catalog, and changes to both that commit together.
/// Rolls back unless it is committed.
class Transaction {
 public:
  explicit Transaction(Connection& connection) : connection_(connection) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  /// Takes an object's write lock until the transaction ends. Before the snapshot is taken, this
  /// waits as long as it must. After that, it throws a Conflict if the wait times out, or if the
  /// object has changed since the snapshot.
  /// To rule out deadlocks, locks before the snapshot go by rising id, with kNames last.
  void lock(ObjectId id);
  /// Like `lock`, but cancels any refresh of the table rather than wait for it.
  void preempt(ObjectId table, const std::string& statement);
  /// Lets other statements change the catalog during long work. `relock_names` takes the lock
  /// again, however long that takes, and the caller must then check what has changed.
  void unlock_names();
  void relock_names();
  /// In place of the lock on kNames, for a transaction that a client may keep open: the commit
  /// takes it, and throws a Conflict only if another transaction has changed the same names or
  /// schemas. `validate` then gets the catalog that would result.
  void lock_names_at_commit(std::function<void(const catalog::Catalog&)> validate) {
    validate_names_ = std::move(validate);
  }
  /// For a write that needs no lock, such as advancing a sequence.
  void note_side_effect() { has_side_effect_ = true; }
  bool has_side_effect() const { return has_side_effect_; }
  bool has_snapshot() const { return snapshot_ != nullptr; }
  Savepoints& savepoints() { return savepoints_; }
  bool is_writer() const { return !locked_.empty(); }
  /// Unlike `lock`, this does not check for changes since the snapshot, and fails if the
  /// transaction already has the lock.
  bool try_lock(ObjectId id, std::chrono::milliseconds timeout = {});
  /// Whether another writer is waiting for a lock that this transaction holds.
  bool is_blocking_others();
  /// The catalog, without taking the snapshot: for finding out what to lock.
  std::shared_ptr<const catalog::Catalog> peek() const;

  /// The catalog with this transaction's edits. Like `snapshot` and `connection`, this takes the
  /// snapshot if it is not taken yet.
  const catalog::Catalog& catalog();
  /// The latest catalog, with this transaction's edits applied to it.
  catalog::Catalog rebased() const;
  /// The catalog without this transaction's own edits.
  const catalog::Catalog& snapshot();
  Connection& connection();
  engine::Engine& engine() { return connection().engine(); }
  duck::Result run(const sql::Command& command) { return connection().run(command); }
  catalog::Journal journal() { return catalog::Journal(connection().local().raw()); }

  Warehouse& warehouse() { return connection_.warehouse(); }
  /// The connection's zone. Neither this nor `may_work_natively` takes the snapshot.
  const std::string& time_zone() const { return connection_.time_zone(); }
  bool may_work_natively() const { return connection_.may_work_natively(); }
  /// Positive, and shared with no other transaction.
  int64_t number() const { return number_; }
  /// The transaction's time, which is fixed by the first call.
  Time time();

  void edit(catalog::Edit edit);
  /// Defers an edit to the commit, so that this transaction itself does not see it.
  void edit_at_commit(catalog::Edit edit) { deferred_.push_back(std::move(edit)); }
  /// An edit that a crash may lose. It reaches the file with the table's next one, or at the close.
  void edit_in_memory(ObjectId table, catalog::Progress progress);
  void log(catalog::RefreshRecord record) { refreshes_.push_back(std::move(record)); }
  /// The table without this transaction's writes. A new fork counts as committed where it began.
  catalog::TableState committed_state(ObjectId table);
  /// The version that this transaction's writes give the table. The table must be locked.
  Version version_for(ObjectId table);
  /// Records a write in the table's next version, unless no row changed.
  void record_write(ObjectId table, const std::string& operation, RowCounts counts);

  /// Runs `query` into a temporary table, whose columns have the query's names.
  plan::Relation store(const sql::QueryPtr& query);
  /// Computes the rows into a temporary table, and returns a relation that reads them.
  plan::PlanPtr store(const plan::PlanPtr& rows);
  void drop_scratch();

  /// Also releases the locks. The catalog can still be read afterwards.
  void commit();
  /// When the transaction committed. Unset if there was nothing to commit.
  std::optional<Time> commit_time() const { return committed_; }

 private:
  friend class Savepoints;

  void start();
  void validate_names();
  void begin();
  CatalogPtr begin_between_commits();
  CatalogPtr begin_without_waiting();
  void acquire(ObjectId id, const std::function<void()>& while_waiting);
  void publish();
  void release();
  plan::Relation store_in_table(const engine::Source& source);
  void roll_back();
  void require_unchanged(ObjectId id) const;

  Connection& connection_;
  int64_t number_ = ++connection_.warehouse().last_transaction_;
  std::shared_ptr<const catalog::Catalog> snapshot_;
  catalog::Catalog working_;
  std::vector<catalog::Edit> edits_;
  std::vector<catalog::Edit> deferred_;
  std::vector<catalog::Edit> unsaved_;
  std::vector<catalog::RefreshRecord> refreshes_;
  std::set<ObjectId> locked_;
  Strings scratch_;
  std::optional<Time> time_;
  std::optional<Time> committed_;
  std::shared_ptr<void> admission_;
  /// Warehouse::erasures when the snapshot was taken.
  int64_t erasures_ = 0;
  std::function<void(const catalog::Catalog&)> validate_names_;
  Savepoints savepoints_{*this};
  bool has_side_effect_ = false;
  bool open_ = false;
};

/// Cancels the running refreshes of the tables that match, for the sake of `statement`.
void cancel_refreshes(Warehouse& warehouse, const std::function<bool(ObjectId)>& matches,
                      const std::string& statement);

/// The number of rows in a relation that Transaction::store returned.
int64_t row_count(const plan::PlanPtr& relation);

}  // namespace ingot::storage
