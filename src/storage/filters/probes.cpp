#include "storage/filters/probes.h"

#include <algorithm>

namespace ingot::storage {

// The first column often follows the order of storage, so it is always chosen. Unless it tells the
// rows apart by itself, the other column with the most distinct values is added. Text is slow to
// scan, and counts for less.
std::vector<Probe> best_probes(std::vector<Probe> candidates, int64_t rows) {
  if (candidates.size() < 2) return candidates;
  const auto worth = [](const Probe& probe) {
    return probe.distinct_count / (probe.type.is_text() ? 4 : 1);
  };
  std::stable_sort(candidates.begin() + 1, candidates.end(),
                   [&](const Probe& a, const Probe& b) { return worth(a) > worth(b); });
  const Probe& first = candidates[0];
  const bool first_suffices = !first.has_nulls && first.distinct_count > 20 &&
                              first.distinct_count * 2 > rows &&
                              worth(candidates[1]) < worth(first) * 3 / 4;
  candidates.resize(first_suffices ? 1 : 2);
  return candidates;
}

}  // namespace ingot::storage
