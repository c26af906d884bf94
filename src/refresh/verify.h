#pragma once

#include "refresh/compile.h"

namespace ingot::refresh {

struct Verdict {
  /// Unset, with a reason, when there is nothing to compare the table with.
  std::optional<bool> ok;
  int64_t missing_rows = 0;
  int64_t extra_rows = 0;
  std::string reason;
};

/// Compares a dynamic table with its query, run on the sources as they were at its last refresh.
Verdict verify(Transaction& transaction, const catalog::Object& table);

}  // namespace ingot::refresh
