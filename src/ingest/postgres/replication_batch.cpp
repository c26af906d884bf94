#include "ingest/postgres/replication_batch.h"

#include "base/limits.h"

namespace ingot::ingest {

// Each flush that updates or deletes rows scans its table, so flushes are as large as memory
// allows.
size_t ReplicationBatch::most_pending_bytes(storage::Connection& connection) {
  return std::clamp<size_t>(connection.local().raw().memory_limit() / 16, 32 * limits::kMebibyte,
                            256 * limits::kMebibyte);
}

void ReplicationBatch::add(const pg::message::Change& change) {
  /// About what a value and a row take in memory, beside their text.
  constexpr size_t kValueBytes = sizeof(duck::Cell);
  constexpr size_t kRowBytes = 160;
  if (!follows(change.table)) return;
  pending_for(change.table).add(change);
  pending_bytes_ += kRowBytes;
  for (const pg::Tuple* tuple : {&change.before, &change.after}) {
    for (const pg::Value& value : *tuple) pending_bytes_ += kValueBytes + value.text.size();
  }
  if (pending_bytes_ > most_pending_bytes_) flush();
}

void ReplicationBatch::add(const pg::message::Truncate& truncate) {
  for (const int64_t table : truncate.tables) {
    if (follows(table)) pending_for(table).truncate();
  }
}

Transaction& ReplicationBatch::begin() {
  Transaction& transaction = transaction_.emplace(connection_);
  std::set<ObjectId> ids;
  for (const auto& [oid, replica] : replicas_) ids.insert(replica.id());
  ids.erase(0);
  for (const ObjectId id : ids) transaction.lock(id);
  for (const auto& [oid, replica] : replicas_) {
    const std::string reason =
        follows(oid) ? replica.staleness(transaction.catalog(), replica.source()) : "";
    if (!reason.empty()) throw Diverged(oid, reason);
  }
  return transaction;
}

Transaction& ReplicationBatch::flush() {
  Transaction& transaction = transaction_ ? *transaction_ : begin();
  for (const auto& [oid, changes] : pending_) changes.write(transaction);
  transaction.drop_scratch();
  pending_.clear();
  pending_bytes_ = 0;
  return transaction;
}

}  // namespace ingot::ingest
