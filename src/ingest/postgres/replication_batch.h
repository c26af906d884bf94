#pragma once

#include "ingest/postgres/pending_changes.h"

namespace ingot::ingest {

/// The replicas of one pipe, by the oids of their tables.
using Replicas = std::map<int64_t, Replica>;

/// Whole transactions of the source, which become one transaction here. Only a bounded part of
/// their changes is in memory; the rest is already written.
class ReplicationBatch {
 public:
  /// Changes of the tables in `skipped` are left out.
  ReplicationBatch(storage::Connection& connection, const Replicas& replicas,
                   std::set<int64_t> skipped)
      : connection_(connection),
        replicas_(replicas),
        skipped_(std::move(skipped)),
        most_pending_bytes_(most_pending_bytes(connection)) {}

  bool follows(int64_t table) const {
    return replicas_.contains(table) && !skipped_.contains(table);
  }
  void add(const pg::message::Change& change);
  void add(const pg::message::Truncate& truncate);
  bool is_empty() const { return pending_.empty() && !transaction_; }
  /// Whether it has outgrown memory, and should end with the source's current transaction.
  bool is_large() const { return transaction_.has_value(); }

  /// Writes what is pending, and returns the transaction, which has locked every replica.
  Transaction& flush();

 private:
  PendingChanges& pending_for(int64_t table) {
    return pending_.try_emplace(table, replicas_.at(table)).first->second;
  }
  Transaction& begin();
  static size_t most_pending_bytes(storage::Connection& connection);

  storage::Connection& connection_;
  const Replicas& replicas_;
  std::set<int64_t> skipped_;
  size_t most_pending_bytes_;
  std::map<int64_t, PendingChanges> pending_;
  size_t pending_bytes_ = 0;
  std::optional<Transaction> transaction_;
};

}  // namespace ingot::ingest
