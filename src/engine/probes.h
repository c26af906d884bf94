#pragma once

#include <vector>

#include "base/type.h"

namespace ingot::engine {

/// A column by which rows that are to be removed can be looked for.
struct Probe {
  size_t index = 0;
  Type type;
  bool has_nulls = false;
  /// How many different values those rows have in it.
  int64_t variety = 0;
};

inline constexpr size_t kMostProbeCandidates = 8;

/// The one or two that best tell `rows` different rows apart. `candidates` are in the table's
/// order.
std::vector<Probe> best_probes(std::vector<Probe> candidates, int64_t rows);

}  // namespace ingot::engine
