#pragma once

#include "ingest/job.h"

namespace ingot::ingest {

/// How the rows of a batch of files reach the table.
enum class LoadMode {
  /// Rows go to a scratch table, and all are validated before any is written.
  Staged,
  /// One large file goes straight into the table. Any fault throws, and the transaction must be
  /// rolled back.
  Direct,
  /// Like Staged, but a cluster's executors read the files. Throws Unsupported if they cannot.
  Distributed,
};

LoadMode fastest_load_mode(const std::vector<files::Listed>& batch, const Job& job,
                           storage::Warehouse& warehouse);

/// Whether a direct or distributed load that failed with `error` should be retried as a staged one.
/// If that moves work off the executors, the job gets a notice.
bool needs_staged_retry(const Error& error, LoadMode load_mode, const Job& job);

/// While it lives, DuckDB may insert rows in any order, and so write a feed's parts in parallel. It
/// must outlive any transaction that may fail meanwhile.
class AnyOrder {
 public:
  explicit AnyOrder(storage::Connection& connection);
  AnyOrder(const AnyOrder&) = delete;
  AnyOrder& operator=(const AnyOrder&) = delete;
  ~AnyOrder();

 private:
  storage::Connection& connection_;
};

}  // namespace ingot::ingest
