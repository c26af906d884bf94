#pragma once

#include "ingest/runs.h"
#include "project/step_session.h"

/// Where no column orders a contract's rows, the arrival order of their files does. These functions
/// preserve that order, and warn of files that arrive late.
namespace ingot::project {

/// For a Bronze table that is being rebuilt: the Job::load_order that repeats the order in which
/// its predecessor loaded the files.
std::map<std::string, int64_t> earlier_load_order(storage::Connection& connection,
                                                  const ingest::Job& job);

/// The files of this run whose names sort before that of a file which was loaded earlier.
Strings late_files(storage::Connection& connection, const ingest::Job& job,
                   const ingest::PipeRun& pipe_run);

/// Warns if any of the late `files` has superseded rows of the step's contract.
void warn_of_late_files(storage::Transaction& transaction, const Step& step, const Strings& files,
                        const StepSession& session);

/// Gives a notice if the step's scd2 has observed several versions of a key since `start`, and
/// shows only the last.
void report_skipped_versions(storage::Transaction& transaction, const Step& step, Time start,
                             const StepSession& session);

}  // namespace ingot::project
