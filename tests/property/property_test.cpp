#include <gtest/gtest.h>

#include "property/case.h"

namespace ingot::testing::property {
namespace {

constexpr int kCasesInBatch = 50;

class RandomPipelines : public ::testing::TestWithParam<int> {};

TEST_P(RandomPipelines, EqualPlainDuckDB) {
  int with_rows = 0;
  int abandoned = 0;
  std::map<std::string, int> executors;
  for (int seed = GetParam() * kCasesInBatch; seed < (GetParam() + 1) * kCasesInBatch; ++seed) {
    const Outcome outcome = check(generate(seed));
    ASSERT_EQ(outcome.failure, "") << report(seed);
    with_rows += outcome.compared_with_rows;
    for (const auto& [name, count] : outcome.executors) executors[name] += count;
    abandoned += outcome.abandoned ? 1 : 0;
  }
  EXPECT_GT(with_rows, 2 * kCasesInBatch);
  EXPECT_LE(abandoned, 2);
  EXPECT_GT(executors["NATIVE"], kCasesInBatch);
  EXPECT_GT(executors["SQL"], kCasesInBatch / 5);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomPipelines, ::testing::Range(0, 4));

Outcome total_of(Variation variation) {
  Outcome total;
  for (int seed = 0; seed < kCasesInBatch; ++seed) {
    const Outcome outcome = check(generate(seed), variation);
    EXPECT_EQ(outcome.failure, "") << generate(seed).script();
    total.reused += outcome.reused;
    total.narrow_traces += outcome.narrow_traces;
  }
  return total;
}

TEST(RandomChanges, EditedDefinitionsEqualPlainDuckDB) {
  EXPECT_GT(total_of(Variation::Redefining).reused, kCasesInBatch / 5);
}

TEST(RandomChanges, ClonesGoOnIncrementally) {
  EXPECT_GT(total_of(Variation::Cloning).reused, kCasesInBatch / 5);
}

TEST(RandomChanges, TracedRowsFollowFromTheirTrace) {
  EXPECT_GT(total_of(Variation::Tracing).narrow_traces, kCasesInBatch / 5);
}

TEST(Shrinking, KeepsOnlyWhatTheFailureNeeds) {
  const auto has_join = [](const Case& test) {
    return test.script().find(" JOIN ") != std::string::npos;
  };
  uint64_t seed = 0;
  while (!has_join(generate(seed))) ++seed;
  const Case small = shrink(generate(seed), has_join);
  EXPECT_TRUE(has_join(small));
  EXPECT_TRUE(small.steps.empty());
  ASSERT_EQ(small.definitions.size(), 1U);
  for (const auto& input : small.definitions[0].relation.inputs) EXPECT_EQ(input.text, "t0");
}

}  // namespace
}  // namespace ingot::testing::property
