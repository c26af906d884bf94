#pragma once

#include "support/harness.h"

namespace ingot::testing {

/// The ways in which every script must pass.
enum class ScriptMode {
  Native,
  /// Every table counts as large, so that semi-join reduction applies to its scans.
  Sql,
  /// Each statement gets either executor, with little room for batches and indexes.
  Mixed,
};

/// Runs a script whose comments state the results; docs/development.md has the format.
/// Returns one message for each expectation that is not met.
Strings run_script(const std::filesystem::path& path, ScriptMode mode);

}  // namespace ingot::testing
