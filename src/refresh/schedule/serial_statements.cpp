#include "refresh/schedule/serial_statements.h"

#include <condition_variable>

#include "sql/print.h"

namespace ingot::refresh {

SerialStatements::SerialStatements(storage::Warehouse& warehouse, size_t threads)
    : connection_(warehouse.database()) {
  set_threads(1);
  timer_ = std::jthread([this, threads](const std::stop_token& stop) {
    constexpr auto kSerialPeriod = std::chrono::milliseconds(400);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, kSerialPeriod, [] { return false; });
    set_threads(threads);
  });
}

void SerialStatements::set_threads(size_t threads) {
  try {
    connection_.run(sql::print(sql::command::Set{"threads", std::to_string(threads)}).text());
  } catch (const Error&) {
    // This fails only after a storage error, which the refresh itself reports.
    return;
  }
}

}  // namespace ingot::refresh
