#pragma once

#include <vector>

#include "base/type.h"

namespace ingot::storage {

/// A column by which to search a table for the rows that a change removes.
struct Probe {
  size_t index = 0;
  Type type;
  bool has_nulls = false;
  /// The number of distinct values among the removed rows.
  int64_t distinct_count = 0;
};

inline constexpr size_t kMostProbeCandidates = 8;

/// Chooses the one or two columns that best tell `rows` distinct rows apart. `candidates` are in
/// the table's order.
std::vector<Probe> best_probes(std::vector<Probe> candidates, int64_t rows);

}  // namespace ingot::storage
