#pragma once

#include <thread>

#include "engine/warehouse.h"

namespace ingot::refresh {

/// Makes DuckDB run each statement on its caller's thread alone, while several workers keep the
/// cores busy with small statements. Work that lasts gains from DuckDB's threads, so they come
/// back after a moment, or when this is destroyed.
class SerialStatements {
 public:
  SerialStatements(engine::Warehouse& warehouse, size_t threads);

 private:
  void set_threads(size_t threads);

  duck::Connection connection_;
  std::jthread timer_;
};

}  // namespace ingot::refresh
