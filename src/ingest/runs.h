#pragma once

#include "ingest/job.h"

/// Loads from start to end: listing, batches, transactions and PURGE.
namespace ingot::ingest {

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

using FileNames = std::set<std::string>;

/// Gives the table the columns that its next load would, and returns the files that it has awaited.
/// Given those of an `earlier` call, it leaves out newer files rather than wait for them.
FileNames shape_table(Transaction& transaction, const Job& job, const FileNames* earlier = nullptr);

int64_t count_pending(Transaction& transaction, const Job& job);

Loads retract(Transaction& transaction, const Job& job, const Strings& files);
Loads reload(Transaction& transaction, const Job& job, const Strings& files);

}  // namespace ingot::ingest
