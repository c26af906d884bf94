#include "ingest/runs.h"

#include "base/ranges.h"
#include "ingest/files/disposal.h"
#include "ingest/loader.h"

namespace ingot::ingest {
namespace {

using Files = std::vector<files::Listed>;

constexpr size_t kFilesPerBatch = 1000;
constexpr int64_t kBytesPerBatch = int64_t{64} << 20;
constexpr int64_t kBytesAlone = kBytesPerBatch / 4;

// A cluster reads a batch's files in parallel, so its batches are not limited by size.
std::vector<Files> batches_of(const Files& files, storage::Warehouse& warehouse) {
  const bool goes_by_size = !warehouse.capabilities().most_local_bytes;
  std::vector<Files> batches;
  int64_t bytes = 0;
  for (const auto& file : files) {
    const bool stands_alone = goes_by_size && file.size >= kBytesAlone;
    if (batches.empty() || stands_alone || (goes_by_size && bytes + file.size > kBytesPerBatch) ||
        batches.back().size() == kFilesPerBatch) {
      batches.emplace_back();
      bytes = 0;
    }
    batches.back().push_back(file);
    bytes += stands_alone ? kBytesPerBatch : file.size;
  }
  return batches;
}

Files pending_among(const Files& listed, const Job& job, const LoadHistory& load_history,
                    const catalog::Catalog& catalog) {
  const std::string attempt = job.attempt(catalog);
  return filtered(listed, [&](const files::Listed& file) {
    return job.is_pending(file, load_history, attempt);
  });
}

Files listed_for_copy(const Job& job) {
  if (job.location.is_missing())
    throw invalid("there is no file or folder " + job.location.name(), "Check the path.",
                  job.copy.files.source.offset);
  return job.location.list();
}

Files complete_files(const Files& pending, const Job& job) {
  Files complete = job.location.store().complete_files(pending, job.quiet_period);
  for (size_t i = 0; complete.size() < pending.size(); ++i) {
    if (i == complete.size() || complete[i].name != pending[i].name)
      throw invalid(job.location.name_of(pending[i]) + " is still being written",
                    "Try again when it is complete, or use a pipe, which waits.");
  }
  return complete;
}

Loads load_batches(Transaction& transaction, const Job& job, const std::vector<Files>& batches,
                   LoadMode fastest) {
  Loader loader(transaction, job);
  for (size_t i = 0; i < batches.size(); ++i) {
    if (batches.size() > 1)
      transaction.connection().activity().report("Loading " + job.copy.table.text(), i,
                                                 batches.size());
    try {
      loader.load(batches[i],
                  fastest == LoadMode::Staged
                      ? fastest
                      : fastest_load_mode(batches[i], job, transaction.warehouse()),
                  Depth::Rows);
    } catch (const BadBatch& error) {
      if (batches.size() == 1 && !job.pipe.empty()) throw;
      throw error.within("reading " + (batches[i].size() == 1 ? job.location.name_of(batches[i][0])
                                                              : job.location.name()));
    }
  }
  return loader.finish();
}

Loads commit_batches(storage::Connection& connection, const Job& job,
                     const std::vector<Files>& batches) {
  const auto attempt = [&](LoadMode load_mode) {
    Transaction transaction(connection);
    Loads loads = load_batches(transaction, job, batches, load_mode);
    transaction.commit();
    return loads;
  };
  LoadMode fastest = LoadMode::Staged;
  for (const auto& batch : batches)
    fastest = std::max(fastest, fastest_load_mode(batch, job, connection.warehouse()));
  try {
    if (fastest != LoadMode::Staged) {
      const AnyOrder any_order(connection);
      return attempt(fastest);
    }
  } catch (const Error& error) {
    if (!needs_staged_retry(error, fastest, job)) throw;
  }
  return attempt(LoadMode::Staged);
}

Loads record_all(storage::Connection& connection, const Job& job, Loads loads) {
  if (loads.empty()) return {};
  Job recording = job;
  recording.copy.overwrite = false;
  Transaction transaction(connection);
  Loader loader(transaction, recording);
  for (auto& load : loads) loader.record(load);
  loads = loader.finish();
  transaction.commit();
  return loads;
}

// An error from DuckDB names no file, so the batch is bisected to find it.
Loads load_batch(storage::Connection& connection, const Job& job, const Files& batch) {
  try {
    return commit_batches(connection, job, {batch});
  } catch (const BadBatch& error) {
    const files::Listed& file = batch[0];
    if (batch.size() == 1 && job.on_error == OnError::Abort)
      throw error.within(job.location.name_of(file));
    if (batch.size() == 1) {
      return record_all(connection, job,
                        {{.file = job.location.name_of(file),
                          .state = LoadState::Failed,
                          .error = one_line(error),
                          .size = file.size,
                          .stamp = error.kind() == ErrorKind::Data ? file.stamp : ""}});
    }
  }
  const auto middle = batch.begin() + std::ssize(batch) / 2;
  const Loads first = load_batch(connection, job, {batch.begin(), middle});
  return concatenated(first, load_batch(connection, job, {middle, batch.end()}));
}

Loads load_snapshot(storage::Connection& connection, const Job& job, const Files& files) try {
  return commit_batches(connection, job, batches_of(files, connection.warehouse()));
} catch (const Error& error) {
  if (error.kind() != ErrorKind::Data) throw;
  throw files::bad_file(error.message(),
                        "No file of this snapshot was loaded. Mend it, or remove it.");
}

/// The load history as the last commit left it.
struct History {
  History(storage::Connection& connection, const Job& job)
      : History(Transaction(connection), job) {}
  History(Transaction&& transaction, const Job& job)
      : load_history(job.load_history(transaction)), catalog(transaction.catalog()) {}

  LoadHistory load_history;
  catalog::Catalog catalog;
};

// Also deletes files that an earlier run loaded, but was stopped before deleting.
void purge(storage::Connection& connection, const Job& job, const Files& listed) {
  if (!job.options().purges && job.options().archive_to.empty()) return;
  const History history(connection, job);
  const auto is_loaded = [&](const files::Listed& file) {
    const LoadHistory::File* known = history.load_history.find(job.location.name_of(file));
    return known && known->last.stamp == file.stamp &&
           (known->last.has_rows() || known->last.state == LoadState::Duplicate);
  };
  Loads purged;
  for (const auto& [file, parts] : loaded_files(listed, is_loaded)) {
    if (!dispose_of(job.location, file)) continue;
    for (const auto& part : parts)
      purged.push_back({.file = job.location.name_of(part), .state = LoadState::Purged});
  }
  record_all(connection, job, purged);
}

std::string overlapping_pipe_of(const Job& job, const History& history, const Files& listed) {
  const Strings pipes = mapped(history.catalog.live(catalog::Kind::Pipe),
                               [](const catalog::ObjectPtr& pipe) { return pipe->name; });
  for (const auto& file : listed) {
    const LoadHistory::File* known = history.load_history.find(job.location.name_of(file));
    if (known && known->last.pipe != job.pipe && contains(pipes, known->last.pipe))
      return known->last.pipe;
  }
  return "";
}

const LoadHistory::File& history_of_file(const LoadHistory& load_history, const Job& job,
                                         const std::string& name) {
  return load_history.named(
      load_history.find(job.location.base() + name) ? job.location.base() + name : name);
}

Loads still_stuck(storage::Connection& connection, const Job& job, const LoadHistory& load_history,
                  const Files& listed) {
  std::set<std::string> present;
  for (const auto& file : listed) present.insert(job.location.name_of(file));
  Loads stuck;
  Loads gone;
  for (const auto& load : load_history.stuck()) {
    if (load.pipe == job.pipe)
      present.contains(load.file) ? stuck.push_back(load)
                                  : gone.push_back({.file = load.file, .state = LoadState::Gone});
  }
  record_all(connection, job, gone);
  return stuck;
}

PipeRun load_pending(storage::Connection& connection, const Job& job, const std::string& prefix) {
  const Files listed = job.location.list();
  History history(connection, job);
  const Files pending =
      filtered(pending_among(listed, job, history.load_history, history.catalog),
               [&](const files::Listed& file) {
                 return job.location.name_of(file).starts_with(job.location.base() + prefix);
               });
  const Files complete = job.location.store().complete_files(pending, job.quiet_period);
  PipeRun pipe_run;
  for (size_t i = 0, found = 0; i < pending.size(); ++i) {
    found < complete.size() && complete[found].name == pending[i].name
        ? void(++found)
        : pipe_run.unfinished.push_back(job.location.name_of(pending[i]));
  }
  std::map<int64_t, Files> load_order;
  for (const auto& file : complete) {
    const auto group = job.load_order.find(job.location.name_of(file));
    load_order[group == job.load_order.end() ? std::ssize(job.load_order) : group->second]
        .push_back(file);
  }
  const bool loads_snapshots = job.options().loads_snapshots;
  std::vector<Files> batches;
  for (const auto& [group, files] : load_order) {
    if (loads_snapshots && !pipe_run.unfinished.empty()) break;
    append(batches,
           loads_snapshots ? std::vector<Files>{files} : batches_of(files, connection.warehouse()));
  }
  for (size_t i = 0; i < batches.size(); ++i) {
    if (batches.size() > 1)
      connection.activity().report("Loading " + job.copy.table.text(), i, batches.size());
    append(pipe_run.loads, loads_snapshots ? load_snapshot(connection, job, batches[i])
                                           : load_batch(connection, job, batches[i]));
  }
  if (!batches.empty()) history = History(connection, job);
  pipe_run.stuck = still_stuck(connection, job, history.load_history, listed);
  pipe_run.overlapping_pipe = overlapping_pipe_of(job, history, listed);
  purge(connection, job, listed);
  return pipe_run;
}

}  // namespace

Loads copy_within(Transaction& transaction, const Job& job) {
  const Files listed = listed_for_copy(job);
  const Files pending =
      pending_among(listed, job, Loader(transaction, job).load_history(), transaction.catalog());
  return load_batches(transaction, job,
                      batches_of(complete_files(pending, job), transaction.warehouse()),
                      LoadMode::Staged);
}

Loads copy(storage::Connection& connection, const Job& job) {
  const Files listed = listed_for_copy(job);
  const History history(connection, job);
  const Files complete =
      complete_files(pending_among(listed, job, history.load_history, history.catalog), job);
  Loads loads = commit_batches(connection, job, batches_of(complete, connection.warehouse()));
  purge(connection, job, listed);
  return loads;
}

PipeRun run_pipe(storage::Connection& connection, const Job& job, const std::string& prefix) try {
  return load_pending(connection, job, prefix);
} catch (const Error& error) {
  record_fault(connection, job, error);
  throw;
}

void record_fault(storage::Connection& connection, const Job& job, const Error& fault) try {
  if (job.pipe.empty() || fault.kind() == ErrorKind::Cancelled ||
      fault.kind() == ErrorKind::Conflict)
    return;
  record_all(connection, job,
             {{.file = "pipe " + job.pipe, .state = LoadState::Failed, .error = one_line(fault)}});
} catch (const Error& error) {
  // Recording may fail for the same reason as the load, and the caller reports the original fault.
  if (error.kind() == ErrorKind::Cancelled) throw;
}

FileNames shape_table(Transaction& transaction, const Job& job, const FileNames* earlier) {
  Loader loader(transaction, job);
  Files pending =
      pending_among(job.location.list(), job, loader.load_history(), transaction.catalog());
  const Time quiet_before = SystemClock().now() - job.quiet_period;
  std::erase_if(pending, [&](const files::Listed& file) {
    return earlier && !earlier->contains(file.name) && file.modified > quiet_before;
  });
  storage::Warehouse& warehouse = transaction.warehouse();
  for (const auto& batch :
       batches_of(job.location.store().complete_files(pending, job.quiet_period), warehouse)) {
    const LoadMode load_mode =
        warehouse.capabilities().most_local_bytes || batch[0].size >= kBytesAlone
            ? fastest_load_mode(batch, job, warehouse)
            : LoadMode::Staged;
    try {
      loader.load(batch, load_mode, Depth::Columns);
    } catch (const BadBatch& error) {
      throw error.within("reading " + job.location.name());
    } catch (const Error& error) {
      if (error.kind() !=
          (load_mode == LoadMode::Distributed ? ErrorKind::Unsupported : ErrorKind::Data))
        throw;
      loader.load(batch, LoadMode::Staged, Depth::Columns);
    }
  }
  loader.finish();
  const Strings names = mapped(pending, std::mem_fn(&files::Listed::name));
  return {names.begin(), names.end()};
}

int64_t count_pending(Transaction& transaction, const Job& job) {
  return std::ssize(pending_among(job.location.list(), job, job.load_history(transaction),
                                  transaction.catalog()));
}

Loads retract(Transaction& transaction, const Job& job, const Strings& files) {
  Loader loader(transaction, job);
  for (const auto& file : files)
    loader.retract(history_of_file(loader.load_history(), job, file).last.file);
  return loader.finish();
}

Loads reload(Transaction& transaction, const Job& job, const Strings& files) {
  Loader loader(transaction, job);
  const Files listed = job.location.list();
  for (const auto& written : files) {
    const std::string name = history_of_file(loader.load_history(), job, written).last.file;
    const auto file = std::ranges::find_if(listed, [&](const files::Listed& candidate) {
      return job.location.name_of(candidate) == name;
    });
    if (file == listed.end())
      throw invalid(name + " is no longer there", "Put it back, or remove its rows with RETRACT.");
    loader.reload(complete_files({*file}, job).at(0));
  }
  return loader.finish();
}

}  // namespace ingot::ingest
