#include "base/hash_chains.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace ingot {
namespace {

TEST(HashChains, AgreeWithAMapUnderPushingUnlinkingAndTruncating) {
  constexpr uint32_t kHashes = 40;
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat
  HashChains chains;
  std::map<int64_t, uint32_t> linked;
  for (int step = 0; step < 2000; ++step) {
    const auto kind = random() % 20;
    if (kind == 0) {
      chains.truncate(chains.size() - random() % (chains.size() / 8 + 1));
      linked.erase(linked.lower_bound(static_cast<int64_t>(chains.size())), linked.end());
    } else if (kind == 1) {
      std::vector<int64_t> rows;
      for (size_t row = random() % 9; row < chains.size(); row += 1 + random() % 30) {
        rows.push_back(static_cast<int64_t>(row));
        linked.erase(rows.back());
      }
      chains.unlink(rows);
    } else {
      const uint32_t hash = linked[static_cast<int64_t>(chains.size())] = random() % kHashes * 64;
      chains.reserve(chains.size() + 1);
      chains.push(hash);
    }
    const uint32_t hash = random() % kHashes * 64;
    std::vector<int64_t> found;
    std::vector<int64_t> expected;
    chains.for_each(hash, [&](uint32_t row) { return found.emplace_back(row) >= 0; });
    for (const auto& [row, own] : linked) {
      if (own == hash) expected.insert(expected.begin(), row);
    }
    ASSERT_EQ(found, expected) << "at step " << step;
  }
}

}  // namespace
}  // namespace ingot
