#include <iostream>

#include "base/clock.h"
#include "property/case.h"

namespace property = ingot::testing::property;

namespace {

constexpr double kProgressMilliseconds = 60'000;

struct Totals {
  int cases = 0;
  int failed = 0;
  int abandoned = 0;
  int refused = 0;
  int reached_delta = 0;
  property::Outcome sum;

  void add(const property::Outcome& outcome) {
    ++cases;
    failed += outcome.failure.empty() ? 0 : 1;
    abandoned += outcome.abandoned ? 1 : 0;
    refused += outcome.refused ? 1 : 0;
    reached_delta += outcome.spark_statements > 0 && !outcome.refused ? 1 : 0;
    sum.compared += outcome.compared;
    sum.compared_with_rows += outcome.compared_with_rows;
    sum.spark_statements += outcome.spark_statements;
    for (const auto& [name, count] : outcome.executors) sum.executors[name] += count;
  }

  void print() {
    std::cout << cases << " cases, " << failed << " failed, " << refused << " refused, "
              << abandoned << " too large or that DuckDB could not finish; " << sum.compared
              << " comparisons, " << sum.compared_with_rows
              << " with rows; refreshes: " << sum.executors["NATIVE"] << " native, "
              << sum.executors["MIXED"] << " mixed, " << sum.executors["SQL"] << " by SQL";
    if (sum.spark_statements > 0)
      std::cout << "; " << reached_delta << " cases reached Delta, and Spark ran "
                << sum.spark_statements << " statements";
    std::cout << "\n" << std::flush;
  }
};

Totals run(int64_t first, int64_t count, property::Variation variation) {
  // Shrinking knows no variations, and would take hours on Spark.
  const bool shrinks = variation == property::Variation::None && !std::getenv("INGOT_ENGINE");
  Totals totals;
  ingot::Stopwatch silence;
  for (int64_t seed = first; seed < first + count; ++seed) {
    if (silence.milliseconds() > kProgressMilliseconds) {
      totals.print();
      silence = {};
    }
    const property::Case test = property::generate(seed);
    const property::Outcome outcome = property::check(test, variation);
    totals.add(outcome);
    if (outcome.failure.empty()) continue;
    std::cout << (shrinks ? property::report(seed)
                          : fmt::format("Seed {}: {}\n{}", seed, outcome.failure, test.script()))
              << std::flush;
  }
  return totals;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto first = ingot::parse_integer(argc > 1 ? argv[1] : "");
  if (first && argc == 2) {
    std::cout << property::generate(*first).script();
    return 0;
  }
  const std::map<std::string, property::Variation> variations{
      {"", property::Variation::None},
      {"redefining", property::Variation::Redefining},
      {"cloning", property::Variation::Cloning},
      {"tracing", property::Variation::Tracing}};
  const auto variation = variations.find(argc == 4 ? argv[3] : "");
  const auto count = ingot::parse_integer(argc == 3 || argc == 4 ? argv[2] : "");
  if (!first || !count || variation == variations.end()) {
    std::cerr << "Usage: ingot_property FIRST_SEED [COUNT [redefining|cloning|tracing]]\n";
    return 2;
  }
  Totals totals = run(*first, *count, variation->second);
  totals.print();
  return totals.failed == 0 && totals.sum.compared > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
