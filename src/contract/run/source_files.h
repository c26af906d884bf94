#pragma once

#include "contract/run/one_shot.h"
#include "contract/run/run_log.h"
#include "contract/steps/flow.h"
#include "ingest/job.h"

namespace ingot::contract {

/// For each file or Delta or Iceberg table, by name: the version that has been read.
using Stamps = std::map<std::string, std::string>;

/// The files that one run of a contract reads.
struct SourceFiles {
  SourceFiles(const Contract& contract, const Request& request, storage::Connection& connection,
              const Stamps& taken);

  Stamps stamps() const;
  /// The files that no run has processed. Empty unless this run would mark or remove them.
  Strings never_processed(const Contract& contract, const RunLog& log) const;
  bool is_among(const files::Listed& file, const Stamps& stamps) const;
  /// Deletes or archives the files in `used`, if the contract says so. Returns a message for each
  /// failure.
  Strings delete_or_archive(const Contract& contract, const Stamps& used) const;

  ingest::Job job;
  std::vector<files::Listed> files;
};

/// The path to read: `given`, or the contract's own source if that is empty.
std::string source_path(const Contract& contract, const std::string& given);

/// Like `open_format_of`, but what is found at the path overrides the contract.
std::string open_format_at(const Value& source, const std::string& path);

/// Whether a run reads only what earlier runs have not.
bool is_incremental(const Value& source);

/// The files that an incremental run skips, because earlier runs processed them.
Stamps already_processed(const Contract& contract, const Request& request, const RunLog& log);

/// Filters out the rows that are not wanted, and fails if one of them is in `new_files`.
void keep_reprocessed(Flow& flow, const Reprocessing& wanted, const Strings& new_files = {});

/// A load job that only reads the files at `path`. Throws if there are none.
ingest::Job job_for(storage::Connection& connection, const std::string& path,
                    const sql::FileOptions& options);

}  // namespace ingot::contract
