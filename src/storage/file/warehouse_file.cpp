#include "storage/file/warehouse_file.h"

#include <filesystem>

#include <utility>
#include "base/scratch_folder.h"
#include "engine/local_connection.h"
#include "sql/print.h"
#include "storage/file/catch_up.h"
#include "storage/warehouse.h"

namespace ingot::storage {
namespace {

namespace fs = std::filesystem;

void attach_as(duck::Connection& connection, const std::string& path, const std::string& name) {
  connection.run(sql::print(sql::command::Attach{path, name}).text());
}

/// A new database file under a hidden name. It is deleted unless `put_in_place` renames it to the
/// target.
class TemporaryFile {
 public:
  TemporaryFile(duck::Connection& connection, const fs::path& target)
      : connection_(connection),
        target_(fs::absolute(target)),
        path_(target_.parent_path() / ("." + target_.filename().string() + ".part")),
        name_("_copy_" + stable_hash(target_.string())) {
    discard();
    attach_as(connection_, path_, name_);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  ~TemporaryFile() {
    try {
      detach();
    } catch (const Error&) {
      // DETACH writes the file, which fails on a full disk.
      discard();
      return;
    }
    discard();
  }

  void fill(duck::Connection& connection) {
    connection.run(std::string("COPY FROM DATABASE ") + kAttachedName + " TO " + name_);
    connection.run("CHECKPOINT " + name_);
  }

  const std::string& name() const { return name_; }

  void put_in_place() {
    detach();
    if (fs::exists(target_)) fs::permissions(path_, fs::status(target_).permissions());
    flush_to_disk(path_);
    fs::rename(path_, target_);
    flush_to_disk(target_.parent_path());
  }

 private:
  void detach() {
    if (std::exchange(is_attached_, false)) connection_.run("DETACH " + name_);
  }

  void discard() const {
    std::error_code missing;
    fs::remove(path_, missing);
    fs::remove(path_.string() + ".wal", missing);
  }

  duck::Connection& connection_;
  fs::path target_;
  fs::path path_;
  std::string name_;
  bool is_attached_ = true;
};

// DuckDB would replay the log of an earlier file into a new one.
void require_no_log(const std::string& path) {
  if (fs::exists(path + ".wal"))
    throw invalid(fmt::format("there is a log at {}.wal that belongs to another file", path),
                  "Put that file back, or remove the log.");
}

void swap_files(duck::Connection& connection, TemporaryFile& copy, const std::string& path) {
  connection.run("CHECKPOINT " + copy.name());
  connection.run(std::string("CHECKPOINT ") + kAttachedName);
  connection.run(std::string("DETACH ") + kAttachedName);
  try {
    require_no_log(path);
    copy.put_in_place();
  } catch (...) {
    attach_as(connection, path, kAttachedName);
    throw;
  }
  attach_as(connection, path, kAttachedName);
}

// Unlike a client's transaction, a refresh or a load ends by itself, so it is waited for.
bool has_long_background_work(Warehouse& warehouse) {
  constexpr double kLongMs = 1000;
  return std::ranges::any_of(warehouse.activities().running(), [](const auto& running) {
    return running.work.kind != engine::ActivityRegistry::Kind::Statement &&
           running.milliseconds > kLongMs;
  });
}

}  // namespace

void attach_file(duck::Connection& connection, const std::string& path) {
  if (path != ":memory:" && !fs::exists(path)) {
    require_no_log(path);
    TemporaryFile(connection, path).put_in_place();
  }
  attach_as(connection, path, kAttachedName);
}

void reattach_file(duck::Connection& connection, const std::string& path) try {
  connection.run(std::string("DETACH DATABASE IF EXISTS ") + kAttachedName);
  if (!fs::exists(path)) throw invalid("it is gone");
  attach_as(connection, path, kAttachedName);
} catch (const Error& error) {
  throw invalid(
      fmt::format("cannot open {} again after a storage error: {}", path, error.message()),
      "Start the program again. What was committed is safe.");
}

void copy_file(duck::Connection& connection, const std::string& target,
               const engine::Backend& backend) {
  require_no_log(target);
  TemporaryFile temporary(connection, target);
  temporary.fill(connection);
  backend.separate_copy(connection, temporary.name());
  temporary.put_in_place();
}

void rewrite_file(Warehouse& warehouse, engine::Activity& activity) {
  constexpr double kTimeoutMs = 30'000;
  const std::string path = warehouse.file();
  if (path.empty()) return;
  TransactionManager& transactions = warehouse.transactions();
  engine::LocalConnection cancellable(warehouse.database(), {}, activity);
  duck::Connection connection(warehouse.database());
  TemporaryFile temporary(connection, path);
  // The lease keeps the history from which the copy will catch up.
  const Lease copied(warehouse.leases(), {});
  {
    const auto while_attached = transactions.admit(activity);
    temporary.fill(cancellable.raw());
  }
  const auto swap = [&] {
    // Rows that leave the file for Delta leave no history, so there each table is copied whole.
    catch_up(warehouse.database(), temporary.name(),
             warehouse.capabilities().keeps_rows_in_file ? copied.catalog() : catalog::Catalog(),
             *warehouse.catalog());
    swap_files(connection, temporary, path);
  };
  // New transactions are blocked for at most `pause` while the open ones end. It doubles after each
  // failed try.
  activity.report("Waiting for other transactions to end", 0, 1);
  Stopwatch waited;
  for (Duration pause = std::chrono::milliseconds(100);;
       pause = std::min<Duration>(2 * pause, std::chrono::seconds(3))) {
    if (waited.milliseconds() > kTimeoutMs)
      throw Error(ErrorKind::Conflict, "another transaction stays open",
                  "End it; sys.activity lists what is running.");
    if (!transactions.await_open_transactions(activity, std::chrono::seconds(5))) {
      if (has_long_background_work(warehouse)) waited = {};
      continue;
    }
    if (transactions.try_alone(TransactionManager::Excluded::Everyone, pause, swap)) return;
  }
}

}  // namespace ingot::storage
