#pragma once

#include "ingest/job.h"

/// Loads from start to end: listing, batches, transactions and PURGE.
namespace ingot::ingest {

using Files = std::vector<files::Listed>;

/// Loads all files or none, within the caller's transaction. Ignores PURGE.
Loads copy_within(Transaction& transaction, const Job& job);

/// Loads all files or none, in a transaction of its own.
Loads copy(storage::Connection& connection, const Job& job);

/// The outcome of one run of a pipe.
struct PipeRun {
  Loads loads;
  /// The pipe's stuck files, including those of earlier runs.
  Loads stuck;
  /// Files that are still being written.
  Strings unfinished;
  /// Another pipe that has loaded some of the same files into the table.
  std::string overlapping_pipe;
};

/// Loads a pipe's new files. Each batch commits by itself, and a bad file blocks no other. Takes
/// only files whose names, relative to the location, begin with `prefix`.
PipeRun run_pipe(storage::Connection& connection, const Job& job, const std::string& prefix = "");

/// Records a fault of the whole pipe in its load history, where it counts as a stuck file until a
/// run succeeds. `run_pipe` does this for its own faults.
void record_fault(storage::Connection& connection, const Job& job, const Error& fault);

/// The files that the next load would take. Waits out their quiet period.
Files ready_files(Transaction& transaction, const Job& job);

/// Gives the table the columns that a load of `ready` would. Leaves out the files that have been
/// loaded or changed since they were ready, and never waits.
void shape_table(Transaction& transaction, const Job& job, const Files& ready);
inline void shape_table(Transaction& transaction, const Job& job) {
  shape_table(transaction, job, ready_files(transaction, job));
}

int64_t count_pending(Transaction& transaction, const Job& job);

Loads retract(Transaction& transaction, const Job& job, const Strings& files);
Loads reload(Transaction& transaction, const Job& job, const Strings& files);

}  // namespace ingot::ingest
