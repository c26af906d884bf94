#include "storage/file/checkpoint.h"

namespace ingot::storage {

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

// A checkpoint renumbers rows, and an open transaction may hold their addresses. A reader that
// comes in later waits for the commit mutex before it writes.
bool try_checkpoint(Connection& connection, Duration timeout) {
  TransactionManager& transactions = connection.warehouse().transactions();
  bool is_done = false;
  const auto checkpoint = [&] {
    const std::scoped_lock lock(transactions.commit_mutex);
    is_done = transactions.open_transactions() == 0;
    if (is_done) connection.engine().checkpoint();
  };
  while (!is_done &&
         transactions.try_alone(TransactionManager::Excluded::Writers, timeout, checkpoint))
    connection.activity().throw_if_cancelled();
  return is_done;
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
    try_checkpoint(connection, std::chrono::milliseconds(100));
  } catch (const Error&) {
    // What was committed is safe in the log, and the next transaction reports a file that has
    // failed.
    return;
  }
}

}  // namespace ingot::storage
