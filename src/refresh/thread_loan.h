#pragma once

#include <condition_variable>
#include <thread>

#include "engine/warehouse.h"

namespace ingot::refresh {

/// Lets `workers` stand in for DuckDB's own threads. With both on the cores, a small statement
/// waits for a thread that holds its one task and is not running. Work that lasts gains from
/// DuckDB's threads after all, so the loan ends early by itself.
class ThreadLoan {
 public:
  ThreadLoan(engine::Warehouse& warehouse, size_t workers);

 private:
  void lend(size_t workers);

  duck::Connection connection_;
  std::jthread timer_;
};

}  // namespace ingot::refresh
