#include "storage/file/checkpoint.h"

#include <filesystem>
#include <utility>

#include "base/limits.h"

namespace ingot::storage {
namespace {

/// DuckDB checkpoints when its log reaches 16 MiB.
constexpr uintmax_t kLogBytesPerVacuum = 12 * limits::kMebibyte;
constexpr Duration kLongestDrain = std::chrono::milliseconds(100);

// A checkpoint renumbers rows, and an open transaction may hold their addresses. A reader that
// comes in later waits for the commit mutex before it writes.
bool try_without_transactions(Connection& connection, Duration timeout,
                              const std::function<void()>& checkpoint) {
  TransactionManager& transactions = connection.warehouse().transactions();
  bool is_done = false;
  const auto attempt = [&] {
    const std::scoped_lock lock(transactions.commit_mutex);
    is_done = transactions.open_transactions() == 0;
    if (is_done) checkpoint();
  };
  while (!is_done &&
         transactions.try_alone(TransactionManager::Excluded::Writers, timeout, attempt))
    connection.activity().throw_if_cancelled();
  return is_done;
}

}  // namespace

void WrittenTables::add(catalog::ObjectId table) {
  const std::scoped_lock lock(mutex_);
  tables_.insert(table);
}

bool WrittenTables::claim_checkpoint() {
  constexpr size_t kMostTables = 150;
  constexpr double kWorkPerCheckpoint = 3;
  const std::scoped_lock lock(mutex_);
  if (is_claimed_ || tables_.size() < kMostTables ||
      since_last_.milliseconds() < kWorkPerCheckpoint * last_took_ms_)
    return false;
  tables_.clear();
  is_claimed_ = true;
  return true;
}

void WrittenTables::checkpointed(double milliseconds) {
  const std::scoped_lock lock(mutex_);
  is_claimed_ = false;
  last_took_ms_ = milliseconds;
  since_last_ = {};
}

bool try_checkpoint(Connection& connection, Duration timeout) {
  return try_without_transactions(connection, timeout, [&] { connection.engine().checkpoint(); });
}

void checkpoint_if_due(Connection& connection) {
  Warehouse& warehouse = connection.warehouse();
  auto& written = warehouse.shared<WrittenTables>();
  if (warehouse.file().empty() || !warehouse.capabilities().keeps_rows_in_file ||
      !written.claim_checkpoint())
    return;
  const std::shared_ptr<void> done(nullptr, [&written, watch = Stopwatch()](void* /*nothing*/) {
    written.checkpointed(watch.milliseconds());
  });
  try {
    try_checkpoint(connection, kLongestDrain);
  } catch (const Error&) {
    // What was committed is safe in the log, and the next transaction reports a file that has
    // failed.
    return;
  }
}

void AutoVacuum::note_log_size(const Warehouse& warehouse) {
  std::error_code missing;
  const uintmax_t size = std::filesystem::file_size(warehouse.file() + ".wal", missing);
  const uintmax_t before = std::exchange(log_bytes_, missing ? 0 : size);
  // A log that has shrunk went into a checkpoint that may have kept its deleted rows.
  logged_since_vacuum_ += log_bytes_ < before ? kLogBytesPerVacuum : log_bytes_ - before;
}

void AutoVacuum::poll(Connection& connection) {
  constexpr double kWorkPerVacuum = 20;
  Warehouse& warehouse = connection.warehouse();
  if (warehouse.file().empty()) return;
  note_log_size(warehouse);
  // DuckDB skips a checkpoint of an empty log. Beside a long transaction, writers would be held up
  // in vain.
  if (logged_since_vacuum_ < kLogBytesPerVacuum || log_bytes_ == 0 ||
      since_last_.milliseconds() < kWorkPerVacuum * last_took_ms_ ||
      !warehouse.transactions().await_open_transactions(connection.activity(), kLongestDrain))
    return;
  const Stopwatch watch;
  try_without_transactions(connection, kLongestDrain, [&] {
    // Reset first, so that a full disk is not tried again at each poll.
    logged_since_vacuum_ = 0;
    // Spark's engine would also vacuum every Delta table.
    connection.local().raw().run("CHECKPOINT");
    log_bytes_ = 0;
  });
  last_took_ms_ = watch.milliseconds();
  since_last_ = {};
}

}  // namespace ingot::storage
