#pragma once

#include "storage/connection.h"
#include "storage/transaction.h"

namespace ingot::storage {

/// The tables that have subscribers. Their history is kept for at least a minute, or else a
/// retention of 0 would cut off even a prompt one. Thread-safe.
class SubscribedTables {
 public:
  /// The table has a subscriber for as long as the result lives.
  std::shared_ptr<void> add(ObjectId table);
  bool contains(ObjectId table);

 private:
  std::mutex mutex_;
  std::map<ObjectId, std::weak_ptr<void>> tables_;
};

/// Removes the history and the dropped objects that are past retention and that no consumer needs.
/// Does nothing, quickly, when none is due, and never waits for another writer.
void purge_expired(Connection& connection);

/// `purge_all_history` and `purge_object` ignore retention and consumers. The transaction must have
/// locked the object.
void purge_all_history(Transaction& transaction, ObjectId table);
void purge_object(Transaction& transaction, ObjectId id);

}  // namespace ingot::storage
