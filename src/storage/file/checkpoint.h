#pragma once

#include "storage/connection.h"

namespace ingot::storage {

/// The tables that have been written since the last checkpoint that Ingot asked for. Thread-safe.
class WrittenTables {
 public:
  void add(catalog::ObjectId table);
  /// True for one caller when a checkpoint is worth its time. That caller must then call
  /// `checkpointed`.
  bool claim_checkpoint();
  void checkpointed(double milliseconds);

 private:
  std::mutex mutex_;
  std::set<catalog::ObjectId> tables_;
  bool is_claimed_ = false;
  double last_took_ms_ = 0;
  Stopwatch since_last_;
};

/// Moves the write-ahead log into the file. Writers wait meanwhile, and readers go on. False if
/// another transaction stays open for `timeout`. `connection` must have none.
bool try_checkpoint(Connection& connection, Duration timeout);

/// DuckDB keeps 256 KB of row versions for each table that is changed, however little, until a
/// checkpoint. This checkpoints once many tables have been changed.
void checkpoint_if_due(Connection& connection);

/// DuckDB's own checkpoints keep deleted rows if another transaction is open, which on a busy
/// server is nearly always. This makes each checkpoint a little sooner, at a moment when none is
/// open.
class AutoVacuum {
 public:
  /// To be called a few times a second, on a connection that has no transaction.
  void poll(Connection& connection);

 private:
  void note_log_size(const Warehouse& warehouse);

  uintmax_t log_bytes_ = 0;
  uintmax_t logged_since_vacuum_ = 0;
  double last_took_ms_ = 0;
  Stopwatch since_last_;
};

}  // namespace ingot::storage
