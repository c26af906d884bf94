#include "refresh/thread_loan.h"

#include "sql/print.h"

namespace ingot::refresh {

ThreadLoan::ThreadLoan(engine::Warehouse& warehouse, size_t workers)
    : connection_(warehouse.database()) {
  lend(workers);
  timer_ = std::jthread([this](const std::stop_token& stop) {
    constexpr auto kLongestLoan = std::chrono::milliseconds(400);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, kLongestLoan, [] { return false; });
    lend(1);
  });
}

// DuckDB refuses if a session has just lowered its threads. Only speed depends on the loan.
void ThreadLoan::lend(size_t workers) {
  try {
    connection_.run(
        sql::print(sql::command::Set{"external_threads", std::to_string(workers)}).text());
  } catch (const Error&) {
    return;
  }
}

}  // namespace ingot::refresh
