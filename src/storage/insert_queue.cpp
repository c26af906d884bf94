#include "storage/insert_queue.h"

#include <utility>

#include "base/ranges.h"

namespace ingot::storage {

// The caller that finds the queue idle becomes the leader, and writes for all that are waiting.
std::optional<Time> InsertQueue::insert(Connection& connection, const catalog::ObjectPtr& table,
                                        const Source& source) {
  constexpr auto kCancellationPoll = std::chrono::milliseconds(20);
  Request request{table, source};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&request);
  while (!finished_.wait_for(lock, kCancellationPoll,
                             [&] { return request.is_finished || !is_writing_; })) {
    if (connection.activity().is_cancelled() && std::erase(waiting_, &request) > 0)
      return std::nullopt;
  }
  if (request.is_finished) return request.result();
  const std::vector<Request*> taken = std::exchange(waiting_, {});
  is_writing_ = true;
  lock.unlock();
  write(connection, taken);
  lock.lock();
  for (Request* finished : taken) finished->is_finished = true;
  is_writing_ = false;
  finished_.notify_all();
  return request.result();
}

std::optional<Time> InsertQueue::Request::result() const {
  if (failure) std::rethrow_exception(failure);
  return committed;
}

void InsertQueue::write(Connection& connection, const std::vector<Request*>& requests) try {
  // Long enough for another small write to commit. Requests that time out fall back to a
  // transaction each, and then compete with the queue for the lock.
  constexpr auto kLongestWait = std::chrono::milliseconds(10);
  Transaction transaction(connection);
  std::map<ObjectId, std::vector<Request*>> by_table;
  for (Request* request : requests) by_table[request->table->id].push_back(request);
  std::erase_if(by_table, [&](const auto& table) {
    return !transaction.try_lock(table.first, kLongestWait);
  });
  std::vector<Request*> written;
  for (auto& [id, own] : by_table) {
    const catalog::ObjectPtr table =
        transaction.catalog().is_live(id) ? transaction.catalog().find(id) : nullptr;
    std::vector<BatchRows> all;
    for (Request* request : own) {
      std::optional<BatchRows> rows =
          request->table == table ? request->source(transaction) : std::nullopt;
      if (!rows) continue;
      all.push_back(std::move(*rows));
      written.push_back(request);
    }
    if (all.empty()) continue;
    const auto batches = mapped(all, std::mem_fn(&BatchRows::batch));
    Writer(transaction, id, "INSERT")
        .replace({}, {duck::RowBatch::concatenated(batches), all[0].stored_columns});
  }
  try {
    transaction.commit();
    for (Request* request : written) request->committed = transaction.commit_time();
  } catch (const Error&) {
    throw;
  } catch (const std::exception&) {
    // Memory may have run out after the commit, so a second try could repeat the rows.
    for (Request* request : written) request->failure = std::current_exception();
  }
} catch (const std::exception&) {
  // Nothing is committed. Each statement now runs by itself, and the one at fault reports this.
  return;
}

}  // namespace ingot::storage
