#include <cmath>
#include <numbers>

#include "duck/functions/row_function.h"

// Snowflake's functions that generate data. Each value follows from `seed` alone, so a constant
// seed gives a constant, and RANDOM() gives a random value.

namespace ingot::duck {
namespace {

/// The SplitMix64 generator, which needs no warming up.
class SeededNumbers {
 public:
  explicit SeededNumbers(int64_t seed) : state_(static_cast<uint64_t>(seed)) {}

  uint64_t next() {
    uint64_t value = state_ += 0x9E3779B97F4A7C15;
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EB;
    return value ^ (value >> 31);
  }
  /// From zero up to, and not including, one.
  double fraction() { return std::ldexp(static_cast<double>(next() >> 11), -53); }

 private:
  uint64_t state_;
};

double uniform_fraction(int64_t seed) { return SeededNumbers(seed).fraction(); }

int64_t uniform_integer(int64_t least, int64_t greatest, int64_t seed) {
  if (greatest < least) throw invalid("UNIFORM takes its lower bound first");
  const uint64_t count = static_cast<uint64_t>(greatest) - static_cast<uint64_t>(least) + 1;
  const uint64_t drawn = SeededNumbers(seed).next();
  return static_cast<int64_t>(static_cast<uint64_t>(least) + (count == 0 ? drawn : drawn % count));
}

// The Box-Muller transform.
double standard_normal(int64_t seed) {
  SeededNumbers numbers(seed);
  const double radius = std::sqrt(-2 * std::log(1 - numbers.fraction()));
  return radius * std::cos(2 * std::numbers::pi * numbers.fraction());
}

int64_t zipf_rank(double exponent, int64_t ranks, int64_t seed) {
  if (ranks < 1 || ranks >= int64_t{1} << 24)
    throw invalid("ZIPF takes from 1 to 16,777,215 elements");
  thread_local std::pair<double, int64_t> known;
  thread_local std::vector<double> totals;
  if (std::exchange(known, {exponent, ranks}) != std::pair(exponent, ranks)) {
    totals.clear();
    for (int64_t rank = 1; rank <= ranks; ++rank)
      totals.push_back((rank == 1 ? 0 : totals.back()) +
                       std::pow(static_cast<double>(rank), -exponent));
  }
  return 1 + (std::ranges::lower_bound(totals, uniform_fraction(seed) * totals.back()) -
              totals.begin());
}

std::string random_text(int64_t length, int64_t seed) {
  constexpr std::string_view kLetters =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (length < 0 || length > int64_t{1} << 24)
    throw invalid("RANDSTR takes a length from 0 to 16,777,216");
  SeededNumbers numbers(seed);
  std::string text(static_cast<size_t>(length), ' ');
  for (char& letter : text) letter = kLetters[numbers.next() % kLetters.size()];
  return text;
}

}  // namespace

RowFunctions distribution_functions() {
  return {row_function<uniform_fraction>("_uniform_fraction"),
          row_function<uniform_integer>("_uniform_integer"),
          row_function<standard_normal>("_standard_normal"), row_function<zipf_rank>("_zipf"),
          row_function<random_text>("_random_text")};
}

}  // namespace ingot::duck
