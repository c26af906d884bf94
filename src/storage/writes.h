#pragma once

#include <atomic>

namespace ingot::storage {

/// Whether a transaction has written to the warehouse since it was opened.
struct Writes {
  std::atomic<bool> has_any = false;
};

}  // namespace ingot::storage
