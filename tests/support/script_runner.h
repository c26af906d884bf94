#pragma once

#include "support/harness.h"

namespace ingot::testing {

/// Runs a script whose comments state the results; docs/development.md has the format.
/// Returns one message for each expectation that is not met.
Strings run_script(const std::filesystem::path& path, int64_t large_row_count);

}  // namespace ingot::testing
