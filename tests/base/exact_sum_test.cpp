#include "base/exact_sum.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "base/error.h"

namespace ingot {
namespace {

ExactSum sum_of(const std::vector<double>& values) {
  ExactSum sum;
  for (const double value : values) sum.add(value, 1);
  return sum;
}

TEST(ExactSum, RoundsOnce) {
  EXPECT_EQ(sum_of({1e308, 1e308, 1, -1e308, -1e308}).rounded(), 1);
  EXPECT_EQ(sum_of({0x1p53, 1}).rounded(), 0x1p53);
  EXPECT_EQ(sum_of({0x1p53, 1, 1e-300}).rounded(), 0x1p53 + 2);
  EXPECT_EQ(sum_of({-5e-324, -5e-324}).rounded(), -1e-323);
  EXPECT_EQ(sum_of({1e308, 1e308}).rounded(), INFINITY);
  EXPECT_TRUE(std::isnan(sum_of({INFINITY, -INFINITY}).rounded()));
}

TEST(ExactSum, DependsOnItsTermsAlone) {
  std::seed_seq seed{1};
  std::mt19937_64 random(seed);
  std::vector<double> values(500);
  for (double& value : values)
    value = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random),
                       static_cast<int>(random() % 2000) - 1000);
  const std::string bytes = sum_of(values).serialized();
  std::ranges::shuffle(values, random);
  ExactSum rest = ExactSum::parse(bytes);
  EXPECT_EQ(sum_of(values).serialized(), bytes);
  for (size_t i = 1; i < values.size(); ++i) rest.add(values[i], -1);
  EXPECT_EQ(rest.rounded(), values[0]);
  EXPECT_THROW(ExactSum::parse("x"), Error);
}

TEST(ExactSum, GivesTheVarianceOfValuesFarFromZero) {
  const std::vector<double> values{-1e15 - 1, -1e15 - 2, -1e15 - 6};
  ExactSum squares;
  for (const double value : values) squares.add_square(value, 1);
  EXPECT_EQ(ExactSum::variance(sum_of(values), squares, 3, 2), 7);
}

}  // namespace
}  // namespace ingot
