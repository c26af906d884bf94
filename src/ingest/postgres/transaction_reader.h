#pragma once

#include <utility>

#include "ingest/postgres/replication_batch.h"

namespace ingot::ingest {

/// Reads a slot's transactions into batches, each of them whole.
class TransactionReader {
 public:
  TransactionReader(const connectors::Settings& settings, const connectors::Interrupt& interrupt,
                    const catalog::Slot& slot, const std::string& publication);

  /// Every transaction that committed before this position has been read.
  pg::Lsn position() const { return position_; }
  /// Whether the server waits for a confirmation, as it does before it shuts down.
  bool is_confirmation_wanted() const { return is_confirmation_wanted_; }
  /// The tables whose definitions may have changed since the last call.
  std::set<int64_t> take_announced() { return std::exchange(announced_, {}); }

  /// Reads the next transaction if it begins within `wait` and commits before `limit`.
  void read(ReplicationBatch& batch, const Replicas& replicas, Duration wait,
            pg::Lsn limit = UINT64_MAX);
  /// Waits a moment for what lies before `limit`, and asks the server how far it is if nothing
  /// comes.
  void read_toward(ReplicationBatch& batch, const Replicas& replicas, pg::Lsn limit);
  /// Lets the server discard its log before `position`, which must already be committed in the
  /// warehouse.
  void confirm(pg::Lsn position);
  /// Returns when the server has taken the last confirmation, or has other things to send.
  void await_reply();

 private:
  void note(const pg::message::Keepalive& keepalive);
  void read_changes(ReplicationBatch& batch, const Replicas& replicas);
  void require_known_columns(const Replica& replica);

  pg::ChangeStream stream_;
  pg::Lsn position_;
  pg::Lsn confirmed_;
  /// A transaction whose Begin has been read, and none of its changes.
  std::optional<pg::message::Begin> begun_;
  bool is_confirmation_wanted_ = false;
  /// The columns that the server has announced, until the table's next change.
  std::map<int64_t, std::vector<pg::ResultColumn>> unchecked_;
  std::set<int64_t> announced_;
};

}  // namespace ingot::ingest
