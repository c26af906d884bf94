#include "storage/warehouse.h"

#include <filesystem>

#include "base/scratch_folder.h"
#include "catalog/journal.h"
#include "duck/vectors/compression.h"
#include "duck/vectors/plan_rewrites.h"
#include "duck/vectors/transactions.h"
#include "sql/print.h"
#include "storage/file/warehouse_file.h"

namespace ingot::storage {
namespace {

duck::Settings settings_for(const WarehouseOptions& options) {
  duck::Settings settings;
  // Each of these optimizers gives wrong rows in DuckDB 2.0.0; tests/sql/tables/duckdb_faults.sql
  // has the cases.
  settings["disabled_optimizers"] =
      "common_subexpressions,common_aggregate,row_group_pruner,type_pushdown";
  // Looking for repeated subplans takes longer than a small statement runs.
  settings["disabled_optimizers"] += ",common_subplan";
  // Keeps the closed file readable by programs that have an older DuckDB.
  settings["storage_compatibility_version"] = "v0.10.2";
  // With the log always written, a commit stands even if the checkpoint after it fails.
  settings["auto_checkpoint_skip_wal_threshold"] =
      std::to_string(std::numeric_limits<int64_t>::max());
  // Each table takes at least one block in the file and in memory, so new files get small ones.
  settings["default_block_size"] = "65536";
  if (options.threads > 0) settings["threads"] = std::to_string(options.threads);
  if (!options.memory_limit.empty()) settings["memory_limit"] = options.memory_limit;
  if (options.path != ":memory:") settings["temp_directory"] = options.path + ".tmp";
  return settings;
}

std::shared_ptr<const std::string> volume_folder_for(const std::string& path) {
  namespace fs = std::filesystem;
  if (path != ":memory:")
    return std::make_shared<const std::string>(fs::absolute(path + ".volumes"));
  std::error_code ignored;
  const std::string name = unique_name("ingot");
  return {new std::string(fs::temp_directory_path(ignored) / name), [](const std::string* folder) {
            std::error_code missing;
            fs::remove_all(*folder, missing);
            delete folder;
          }};
}

Error open_failure(const Error& error, const std::string& path) {
  if (error.condition() == Condition::FileLocked)
    return {ErrorKind::Conflict,
            "cannot open " + path + ": another process has it open. " + error.message(),
            "Wait for that process to end, or stop it."};
  if (error.condition() == Condition::NotADatabase)
    return invalid(fmt::format("cannot open {}: it is not an Ingot warehouse", path),
                   "Name another file.");
  if (error.condition() == Condition::TruncatedFile)
    return invalid(fmt::format("cannot open {}: it is damaged or cut short", path),
                   "Restore it from a backup.");
  return error.within("cannot open " + path).at(kNoOffset);
}

WarehouseOptions with_executor(WarehouseOptions options) try {
  const char* named = std::getenv("INGOT_EXECUTOR");
  if (!options.executor) options.executor = executor_named(named && *named ? named : "auto");
  return options;
} catch (const Error& error) {
  throw error.within("INGOT_EXECUTOR");
}

}  // namespace

ExecutorChoice executor_named(std::string_view name) {
  if (same_name(name, "native")) return ExecutorChoice::Native;
  if (same_name(name, "sql")) return ExecutorChoice::Sql;
  if (same_name(name, "auto")) return ExecutorChoice::Auto;
  throw invalid(fmt::format("'{}' is not an executor", name), "Choose auto, native or sql.");
}

Warehouse::Warehouse(WarehouseOptions options)
    : options_(with_executor(std::move(options))),
      volume_folder_(volume_folder_for(options_.path)),
      database_(settings_for(options_), activities_.sql_functions()) {
  duck::Connection connection(database_);
  // A file that is refused must stay as it is, log and all.
  connection.run("PRAGMA disable_checkpoint_on_shutdown");
  try {
    open(connection);
  } catch (const Error& error) {
    throw open_failure(error, options_.path);
  } catch (const std::filesystem::filesystem_error& fault) {
    throw invalid(fmt::format("cannot open {}: {}", options_.path, fault.code().message()),
                  "Check the path and its permissions.");
  } catch (const std::exception& fault) {
    throw invalid(
        fmt::format("cannot open {}: its catalog is damaged ({})", options_.path, fault.what()),
        "Restore it from a backup.");
  }
  connection.run("PRAGMA enable_checkpoint_on_shutdown");
}

void Warehouse::open(duck::Connection& connection) {
  file_ = options_.path;
  if (file_ != ":memory:") {
    file_ = std::filesystem::weakly_canonical(std::filesystem::absolute(file_));
    file_lock_.emplace(file_, options_.timeout, options_.waiting);
  }
  duck::choose_compression_by_sample(connection);
  attach_file(connection, file_);
  // Up to this many join keys are handed to the scan on the other side, to skip row groups by.
  connection.run(
      "USE _warehouse; SET GLOBAL TimeZone = 'UTC'; SET GLOBAL dynamic_or_filter_threshold = 1000");
  duck::keep_addresses_dense(connection);
  duck::install_plan_rewrites(connection);
  catalog::Journal::Contents contents = catalog::Journal(connection).open(now());
  backend_ = engine::open_backend(
      database_, connection, contents,
      {options_.path, options_.engine, options_.spark_settings, options_.live_spark});
  for (const auto& [id, object] : contents.catalog.objects()) {
    const Time refreshed = contents.catalog.progress(id).data_timestamp.value_or(Time());
    last_time_ = std::max(
        {last_time_.load(), to_micros(contents.catalog.state(id).time), to_micros(refreshed)});
  }
  transactions_.publish({std::make_shared<const catalog::Catalog>(std::move(contents.catalog)),
                         contents.last_sequence});
  last_sequence_ = contents.last_sequence;
  last_id_ = contents.last_id;
  last_refresh_id_ = contents.last_refresh_id;
  uncompacted_commits = contents.last_sequence % 1000;
  opened_ = write_counters();
}

std::optional<Error> Warehouse::read_fault() try {
  duck::Connection(database_).run("FROM _warehouse._ingot.format");
  return std::nullopt;
} catch (const Error& error) {
  return error.at(kNoOffset);
}

void Warehouse::recover(const Activity& activity) {
  std::shared_ptr<void> attached = transactions_.admit(activity);
  const std::optional<Error> fault = read_fault();
  attached.reset();
  if (!fault) return;
  const std::string failure = options_.path + " has had a storage error";
  if (!file_lock_) throw fault->within(failure);
  const auto reattach = [&] {
    duck::Connection connection(database_);
    if (read_fault()) reattach_file(connection, file_);
  };
  if (!transactions_.try_alone(TransactionManager::Excluded::Everyone, std::chrono::seconds(2),
                               reattach) &&
      read_fault())
    throw invalid(failure + ", and an open transaction keeps it from being opened again",
                  "End that transaction. What was committed is safe.");
}

std::optional<Error> Warehouse::storage_fault() try {
  recover(Activity());
  return std::nullopt;
} catch (const Error& error) {
  return error;
}

void Warehouse::save_progress() {
  std::vector<catalog::Edit> edits;
  for (const catalog::ObjectId id : unsaved_progress_) {
    if (catalog()->find(id)) edits.push_back({id, catalog()->progress(id)});
  }
  if (edits.empty()) return;
  duck::Connection connection(database_);
  connection.run("USE _warehouse");
  connection.begin();
  catalog::Journal(connection).append(++last_sequence_, now(), edits);
  connection.commit();
}

Warehouse::WriteCounters Warehouse::write_counters() const {
  constexpr int64_t kCommitsPerPeriod = 64;
  WriteCounters result{last_sequence_ / kCommitsPerPeriod};
  const CatalogPtr latest = catalog();
  for (const auto& [id, object] : latest->objects())
    result.rows_written += latest->state(id).inserted + latest->state(id).deleted;
  return result;
}

// Most of a small checkpoint's time goes to merging the last row groups of each table and to
// building symbol tables for their text. A command that wrote little skips both, except once in
// each period of commits.
Warehouse::~Warehouse() {
  constexpr int64_t kFewRows = 100'000;
  const WriteCounters now = write_counters();
  if (!file_lock_) return;
  try {
    save_progress();
    if (now.commit_period != opened_.commit_period ||
        std::abs(now.rows_written - opened_.rows_written) > kFewRows)
      return;
    duck::Connection(database_).run(
        "SET max_vacuum_tasks = 0; SET disabled_compression_methods = 'fsst'");
  } catch (const Error&) {
    // This fails only after a storage error, and DuckDB then makes no checkpoint anyway.
    return;
  }
}

Time Warehouse::now() {
  const int64_t reading = to_micros(options_.clock->now());
  int64_t last = last_time_;
  while (!last_time_.compare_exchange_weak(last, std::max(reading, last + 1))) {
  }
  return from_micros(std::max(reading, last + 1));
}

}  // namespace ingot::storage
