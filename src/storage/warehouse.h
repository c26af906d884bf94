#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <typeindex>

#include "catalog/catalog.h"
#include "catalog/journal.h"
#include "duck/database.h"
#include "engine/activity_registry.h"
#include "engine/backends.h"
#include "storage/file/file_lock.h"
#include "storage/index/index_cache.h"
#include "storage/leases.h"
#include "storage/locks.h"

namespace ingot::storage {

/// The name under which DuckDB knows the file.
inline constexpr const char* kAttachedName = "_warehouse";

using engine::Activity;

/// Which executor carries out incremental refreshes and small writes, wherever it can.
enum class ExecutorChoice { Auto, Native, Sql };
/// Throws unless the name is that of a choice.
ExecutorChoice executor_named(std::string_view name);

struct WarehouseOptions {
  std::string path = ":memory:";
  /// Zero for one on each core.
  int threads = 0;
  std::string memory_limit;
  std::shared_ptr<const Clock> clock = std::make_shared<SystemClock>();
  /// An input of at least this many rows is reduced by a semi join with the keys of a change.
  int64_t large_row_count = 200'000;
  /// The most values, in all its rows and columns, that a batch in memory may have.
  size_t most_batch_values = 8'000'000;
  /// Indexes take their share of this many bytes, if it is set, and otherwise of the memory limit.
  std::optional<size_t> index_memory_limit;
  /// If unset, INGOT_EXECUTOR decides.
  std::optional<ExecutorChoice> executor;
  duck::Trace trace;
  /// Set for the warehouse in which a project is checked or tested, which must publish nothing.
  bool is_scratch = false;
  /// If unset, an existing warehouse keeps its engine, and a new one gets the embedded engine.
  std::optional<engine::EngineKind> engine;
  std::map<std::string, std::string> spark_settings;
  engine::LiveSpark live_spark;
  /// How long to wait for another process that has the file.
  Duration timeout{};
  FileLock::Waiting waiting;
};

/// An open warehouse file with its catalog and locks, shared by all sessions.
class Warehouse {
 public:
  explicit Warehouse(WarehouseOptions options);
  ~Warehouse();

  const WarehouseOptions& options() const { return options_; }
  duck::Database& database() { return database_; }
  engine::Backend& backend() { return *backend_; }
  engine::Capabilities capabilities() const { return backend_->capabilities(); }
  /// The folder for the files of internal volumes. For a warehouse in memory it is removed with the
  /// warehouse.
  const std::string& volume_folder() const { return *volume_folder_; }
  /// The current time, adjusted so that it never goes back and never repeats.
  Time now();
  /// The catalog as of the last commit.
  CatalogPtr catalog() const { return transactions_.latest().catalog; }
  TransactionManager& transactions() { return transactions_; }
  Leases& leases() { return leases_; }
  IndexCache& indexes() { return indexes_; }
  engine::ActivityRegistry& activities() { return activities_; }
  /// The absolute path, with symbolic links resolved. Empty for a warehouse in memory.
  std::string file() const { return file_lock_ ? file_ : ""; }
  catalog::ObjectId new_object_id() { return ++last_id_; }
  /// A number that no process has had before. Unlike an id, it need not be stored as an object's.
  int64_t new_unique_number() { return ++last_unique_number_; }
  int64_t new_refresh_id() { return ++last_refresh_id_; }

  /// The error that keeps the file from being read, if any. After a storage error, this first tries
  /// to attach the file again.
  std::optional<Error> storage_fault();

  /// The warehouse's one object of a type that a higher layer defines, such as a cache.
  template <typename Shared>
  Shared& shared() {
    const std::scoped_lock lock(shared_mutex_);
    std::shared_ptr<void>& slot = shared_[typeid(Shared)];
    if (!slot) slot = std::make_shared<Shared>();
    return *static_cast<Shared*>(slot.get());
  }

  /// Locked for a whole ERASE.
  std::timed_mutex erasure_mutex;
  /// Rises with each ERASE, which invalidates whatever was cached or read before it.
  std::atomic<int64_t> erasures = 0;
  void note_erasure() {
    ++erasures;
    indexes_.clear();
  }
  /// Locked while a table is published.
  std::mutex publishing_mutex;
  /// Commits since the journal was last compacted.
  std::atomic<int64_t> uncompacted_commits = 0;

 private:
  friend class Connection;
  friend class Transaction;

  /// How much has been written over the warehouse's life. Decides how thorough the closing
  /// checkpoint is.
  struct WriteCounters {
    int64_t commit_period = 0;
    int64_t rows_written = 0;
  };

  WriteCounters write_counters() const;
  void open(duck::Connection& connection);
  /// Attaches the file again if it cannot be read, once its transactions have ended. The caller
  /// must have none open.
  void recover(const Activity& activity);
  void save_progress();
  std::optional<Error> read_fault();

  WarehouseOptions options_;
  std::shared_ptr<const std::string> volume_folder_;
  /// The absolute path, with symbolic links resolved.
  std::string file_;
  /// Declared before the database so that it outlives it: closing the database writes the file.
  std::optional<FileLock> file_lock_;
  engine::ActivityRegistry activities_;
  duck::Database database_;
  Locks locks_;
  std::unique_ptr<engine::Backend> backend_;
  TransactionManager transactions_;
  Leases leases_{transactions_, [this] { return now(); }};
  /// Guarded by the commit mutex. `unsaved_progress_` has the tables whose progress is newer in
  /// memory than in the file.
  int64_t last_sequence_ = 0;
  std::set<catalog::ObjectId> unsaved_progress_;
  WriteCounters opened_;
  IndexCache indexes_;
  std::mutex shared_mutex_;
  std::map<std::type_index, std::shared_ptr<void>> shared_;
  std::atomic<int64_t> last_time_ = 0;
  std::atomic<int64_t> last_transaction_ = 0;
  std::atomic<catalog::ObjectId> last_id_ = 0;
  std::atomic<int64_t> last_unique_number_ = to_micros(SystemClock().now());
  std::atomic<int64_t> last_refresh_id_ = 0;
};

}  // namespace ingot::storage
