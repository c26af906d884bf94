#include "storage/transaction.h"

#include <utility>

#include "base/ranges.h"
#include "catalog/routines.h"
#include "plan/build.h"
#include "plan/to_query.h"
#include "sql/print.h"
#include "storage/clones.h"
#include "storage/file/checkpoint.h"
#include "storage/plain_views.h"
#include "storage/writes.h"

namespace ingot::storage {
namespace {

constexpr auto kPoll = std::chrono::milliseconds(50);
constexpr double kTimeoutMs = 2000;

Error conflict(const std::string& what) {
  return {ErrorKind::Conflict, "another transaction " + what + " (SQLSTATE 40001)",
          "Run the transaction again."};
}

// An edit replaces an earlier one of the same kind to the same object, and a tombstone replaces all
// of them.
bool supersedes(const catalog::Edit& later, const catalog::Edit& earlier) {
  return later.id == earlier.id && (later.value.index() == earlier.value.index() ||
                                    std::holds_alternative<catalog::Erased>(later.value));
}

bool has_changed_contents(ObjectId container, const catalog::Catalog& before,
                          const catalog::Catalog& after) {
  return std::ranges::any_of(after.objects(), [&](const auto& entry) {
    const auto& [id, object] = entry;
    const catalog::ObjectPtr parent = after.find(object->parent);
    return object != before.find(id) && parent &&
           (parent->id == container || parent->parent == container);
  });
}

}  // namespace

Transaction::~Transaction() {
  roll_back();
  release();
}

void Transaction::release() {
  admission_.reset();
  for (const ObjectId id : std::exchange(locked_, {})) warehouse().locks_.release(id);
}

void Transaction::roll_back() {
  // A cancellation can interrupt the rollback too.
  for (int attempt = 0; open_ && attempt < 100; ++attempt) {
    try {
      connection_.engine().roll_back();
      open_ = false;
    } catch (const Error& error) {
      open_ = error.kind() == ErrorKind::Cancelled;
    }
  }
}

void Transaction::lock(ObjectId id) {
  acquire(id, [] {});
}

// The grace period lets a short refresh finish instead of being cancelled.
void Transaction::preempt(ObjectId table, const std::string& statement) {
  constexpr double kGraceMs = 200;
  const Stopwatch waited;
  acquire(table, [&] {
    if (waited.milliseconds() >= kGraceMs)
      cancel_refreshes(warehouse(), [&](ObjectId id) { return id == table; }, statement);
  });
}

void Transaction::acquire(ObjectId id, const std::function<void()>& while_waiting) {
  if (locked_.contains(id)) return;
  const Stopwatch waited;
  while (!warehouse().locks_.try_acquire(id, kPoll)) {
    connection_.activity().throw_if_cancelled();
    while_waiting();
    if (snapshot_ && waited.milliseconds() > kTimeoutMs) {
      throw conflict(id == kNames ? "is changing the catalog"
                                  : "is writing " + working_.display_name(id));
    }
  }
  const bool was_reader = !is_writer();
  locked_.insert(id);
  if (!snapshot_) return;
  // A reader may have begun during a checkpoint, which renumbers the rows that a writer addresses.
  if (was_reader) const std::scoped_lock checkpoint_is_over(warehouse().transactions_.commit_mutex);
  try {
    require_unchanged(id);
  } catch (const Error&) {
    // The transaction may go on from a savepoint, and must then meet the conflict again.
    locked_.erase(id);
    warehouse().locks_.release(id);
    throw;
  }
}

void Transaction::unlock_names() {
  if (locked_.erase(kNames) > 0) warehouse().locks_.release(kNames);
}

void Transaction::relock_names() {
  while (!warehouse().locks_.try_acquire(kNames, kPoll))
    connection_.activity().throw_if_cancelled();
  locked_.insert(kNames);
}

bool Transaction::try_lock(ObjectId id, std::chrono::milliseconds timeout) {
  if (!warehouse().locks_.try_acquire(id, timeout)) return false;
  locked_.insert(id);
  return true;
}

bool Transaction::is_blocking_others() {
  return std::ranges::any_of(locked_,
                             [&](ObjectId id) { return warehouse().locks_.is_wanted(id); });
}

void Transaction::require_unchanged(ObjectId id) const {
  const auto latest = connection_.warehouse().catalog();
  if (id == kNames && latest->epoch() != snapshot_->epoch())
    throw conflict("has changed the catalog");
  if (id == kNames && connection_.warehouse().erasures != erasures_)
    throw conflict("has erased rows");
  const bool moved = latest->state(id).version != snapshot_->state(id).version ||
                     latest->find(id) != snapshot_->find(id) ||
                     latest->storage(id).shared != snapshot_->storage(id).shared ||
                     latest->progress(id).last_attempt != snapshot_->progress(id).last_attempt;
  if (moved) throw conflict("has changed " + working_.display_name(id));
}

std::shared_ptr<const catalog::Catalog> Transaction::peek() const {
  return snapshot_ ? std::make_shared<const catalog::Catalog>(working_)
                   : connection_.warehouse().catalog();
}

void Transaction::begin() {
  open_ = true;
  connection_.engine().begin();
}

CatalogPtr Transaction::begin_between_commits() {
  const std::scoped_lock lock(warehouse().transactions_.commit_mutex);
  begin();
  return warehouse().catalog();
}

// If a commit was under way, the journal in the snapshot tells whether the snapshot has it.
CatalogPtr Transaction::begin_without_waiting() {
  TransactionManager& manager = warehouse().transactions_;
  for (;; roll_back()) {
    const TransactionManager::Committed earliest = manager.latest();
    begin();
    const auto candidates = manager.candidates(earliest);
    const int64_t seen =
        candidates.size() == 1
            ? 0
            : catalog::Journal(connection_.local().raw()).last_sequence_after(earliest.sequence);
    if (seen == 0) return earliest.catalog;
    const auto found =
        std::ranges::find(candidates, seen, &TransactionManager::Committed::sequence);
    if (found == candidates.end()) continue;
    // What one transaction has seen, no later one may miss.
    manager.publish(*found);
    return found->catalog;
  }
}

void Transaction::start() {
  if (snapshot_) return;
  const auto take_snapshot = [&] {
    using Holding = TransactionManager::Holding;
    admission_ = warehouse().transactions_.admit(connection_.activity(),
                                                 locked_.contains(kNames) ? Holding::NamesLock
                                                 : is_writer()            ? Holding::Locks
                                                                          : Holding::Nothing);
    erasures_ = warehouse().erasures;
    const bool may_wait = is_writer() || !warehouse().capabilities().keeps_rows_in_file;
    snapshot_ = may_wait ? begin_between_commits() : begin_without_waiting();
  };
  try {
    take_snapshot();
  } catch (const Error& fault) {
    roll_back();
    admission_.reset();
    if (fault.kind() == ErrorKind::Cancelled) throw;
    warehouse().recover(connection_.activity());
    take_snapshot();
  }
  working_ = *snapshot_;
}

catalog::Catalog Transaction::rebased() const {
  catalog::Catalog latest = *connection_.warehouse().catalog();
  for (const auto& edit : edits_) latest.apply(edit);
  return latest;
}

const catalog::Catalog& Transaction::catalog() {
  start();
  return working_;
}

const catalog::Catalog& Transaction::snapshot() {
  start();
  return *snapshot_;
}

Connection& Transaction::connection() {
  start();
  return connection_;
}

Time Transaction::time() {
  if (!time_) time_ = warehouse().now();
  return *time_;
}

void Transaction::edit(catalog::Edit edit) {
  start();
  working_.apply(edit);
  std::erase_if(edits_, [&](const catalog::Edit& earlier) { return supersedes(edit, earlier); });
  edits_.push_back(std::move(edit));
}

void Transaction::edit_in_memory(ObjectId table, catalog::Progress progress) {
  start();
  working_.apply(unsaved_.emplace_back(catalog::Edit{table, std::move(progress)}));
}

Version Transaction::version_for(ObjectId table) {
  start();
  if (!locked_.contains(table)) throw internal_error("a table was written without its lock");
  return committed_state(table).version + 1;
}

catalog::TableState Transaction::committed_state(ObjectId table) {
  start();
  const catalog::Storage& storage = working_.storage(table);
  if (snapshot_->find(table) || storage.forks.empty()) return snapshot_->state(table);
  return storage.forks.back().state;
}

void Transaction::record_write(ObjectId table, const std::string& operation, RowCounts counts) {
  if (counts.inserted == 0 && counts.deleted == 0) return;
  catalog::TableState state = catalog().state(table);
  const bool mixes = state.version == version_for(table) && state.operation != operation;
  edit({table, catalog::TableState{version_for(table), state.inserted + counts.inserted,
                                   state.deleted + counts.deleted, time(),
                                   mixes ? "TRANSACTION" : operation}});
}

plan::Relation Transaction::store(const sql::QueryPtr& query) { return store_in_table(query); }

plan::Relation Transaction::store_in_table(const engine::Source& source) {
  const std::string name = "d" + std::to_string(scratch_.size() + 1);
  const int64_t rows = engine().store(name, source);
  scratch_.push_back(name);
  return {{"temp", name}, {}, rows};
}

plan::PlanPtr Transaction::store(const plan::PlanPtr& rows) {
  plan::Relation relation = store_in_table(rows);
  relation.names = mapped(rows->columns, plan::column_name);
  return plan::make(relation, {}, rows->columns);
}

void Transaction::drop_scratch() {
  for (const auto& name : std::exchange(scratch_, {})) {
    connection_.local().raw().run(
        sql::print(sql::command::Drop{sql::command::ObjectKind::Table, {"temp", name}}).text());
  }
}

// Each object that is edited is locked, so only names and containers can have changed.
void Transaction::validate_names() {
  relock_names();
  if (warehouse().erasures != erasures_) throw conflict("has erased rows");
  const CatalogPtr latest = warehouse().catalog();
  if (latest->epoch() == snapshot_->epoch()) return;
  for (const auto& edit : edits_) {
    const auto* object = std::get_if<catalog::Object>(&edit.value);
    if (!object) continue;
    catalog::ObjectPtr holder =
        latest->child(object->parent, object->name, object->kind, object->session);
    if (sql::is_routine(object->kind)) {
      // Another overload of the name is no obstacle.
      const auto same = filtered(latest->overloads_of(*object), [&](const auto& other) {
        return catalog::has_signature(*other, catalog::signature_of(*object));
      });
      holder = same.empty() ? nullptr : same[0];
    }
    if (!object->dropped && holder && holder->session == object->session &&
        working_.find(holder->id) == snapshot_->find(holder->id))
      throw conflict("has taken the name " + object->name);
    for (ObjectId id = object->parent; id != 0; id = working_.get(id).parent) {
      if (latest->find(id) != snapshot_->find(id))
        throw conflict("has changed " + working_.display_name(id));
    }
    if (!object->has_rows() && has_changed_contents(object->id, *snapshot_, *latest))
      throw conflict("has changed what is in " + object->name);
  }
  validate_names_(rebased());
}

void Transaction::commit() {
  if (!snapshot_ && refreshes_.empty()) return release();
  start();
  connection_.activity().throw_if_cancelled();
  drop_scratch();
  connection_.engine().prepare_commit();
  for (auto& deferred : deferred_) edit(std::move(deferred));
  if (validate_names_ && !locked_.contains(kNames) && working_.epoch() != snapshot_->epoch())
    validate_names();
  if (working_.epoch() != snapshot_->epoch() && warehouse().capabilities().keeps_rows_in_file)
    update_plain_views(connection_, *snapshot_, working_);
  journal().append(refreshes_);
  const bool only_read = !is_writer() && edits_.empty() && refreshes_.empty() &&
                         !has_side_effect_ && warehouse().capabilities().keeps_rows_in_file;
  if (only_read) {
    connection_.engine().commit();
    committed_ = warehouse().transactions_.moment([&] { return warehouse().now(); }).second;
  } else {
    publish();
    warehouse().shared<Writes>().has_any = true;
  }
  open_ = false;
  release();
}

void Transaction::publish() {
  Warehouse& shared = warehouse();
  TransactionManager& manager = shared.transactions_;
  const std::scoped_lock lock(manager.commit_mutex);
  const Time committed = manager.start_commit([&] { return shared.now(); });
  const std::shared_ptr<void> end(nullptr, [&](void* /*nothing*/) { manager.end_commit(); });
  const TransactionManager::Committed last = manager.latest();
  auto next = std::make_shared<catalog::Catalog>(*last.catalog);
  for (const auto& edit : unsaved_) next->apply(edit);
  for (auto& edit : edits_) {
    if (auto* state = std::get_if<catalog::TableState>(&edit.value)) state->time = committed;
    next->apply(edit);
  }
  if (!keeps_shared_rows(edits_, *snapshot_, working_, *next))
    throw conflict("has cloned a table that this one alters, or altered one that it clones")
        .with(Condition::Overtaken);
  for (const auto& record : refreshes_) next->note_logged(record.table, record.refresh_id);
  const TransactionManager::Committed proposal{
      next, edits_.empty() ? last.sequence : ++shared.last_sequence_};
  if (!edits_.empty()) journal().append(proposal.sequence, committed, edits_);
  manager.propose(proposal);
  connection_.engine().commit();
  manager.publish(proposal);
  committed_ = committed;
  for (const auto& edit : unsaved_) shared.unsaved_progress_.insert(edit.id);
  for (const auto& edit : edits_) {
    if (std::holds_alternative<catalog::TableState>(edit.value))
      shared.shared<WrittenTables>().add(edit.id);
  }
  shared.uncompacted_commits += edits_.empty() ? 0 : 1;
  if (refreshes_.empty()) return;
  if (const auto& notify = shared.shared<RefreshListener>().notify) notify(next, refreshes_);
}

void cancel_refreshes(Warehouse& warehouse, const std::function<bool(ObjectId)>& matches,
                      const std::string& statement) {
  using Registry = engine::ActivityRegistry;
  warehouse.activities().cancel_if(
      [&](int64_t /*id*/, const Registry::Work& work) {
        return work.kind == Registry::Kind::Refresh && matches(work.object);
      },
      Error(ErrorKind::Cancelled, "cancelled by " + statement).with(Condition::Preempted));
}

int64_t row_count(const plan::PlanPtr& relation) { return relation->as<plan::Relation>()->rows; }

}  // namespace ingot::storage
