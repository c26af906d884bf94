#include <iostream>

#include "property/case.h"

namespace property = ingot::testing::property;

int main(int argc, char** argv) {
  const auto first = argc > 1 ? ingot::parse_integer(argv[1]) : std::nullopt;
  if (first && argc == 2) {
    std::cout << property::generate(*first).script();
    return 0;
  }
  const auto count = argc == 3 ? ingot::parse_integer(argv[2]) : std::nullopt;
  if (!first || !count) {
    std::cerr << "Usage: ingot_property FIRST_SEED [COUNT]\n";
    return 2;
  }
  int failed = 0;
  int abandoned = 0;
  int refused = 0;
  property::Outcome total;
  for (int64_t seed = *first; seed < *first + *count; ++seed) {
    const property::Outcome outcome = property::check(property::generate(seed));
    total.compared += outcome.compared;
    total.compared_with_rows += outcome.compared_with_rows;
    for (const auto& [name, count] : outcome.executors) total.executors[name] += count;
    abandoned += outcome.abandoned ? 1 : 0;
    refused += outcome.refused ? 1 : 0;
    failed += outcome.failure.empty() ? 0 : 1;
    // Shrinking would take hours on Spark.
    if (!outcome.failure.empty())
      std::cout << (std::getenv("INGOT_ENGINE")
                        ? outcome.failure + "\n" + property::generate(seed).script()
                        : property::report(seed))
                << std::flush;
  }
  std::cout << *count << " cases, " << failed << " failed, " << refused << " refused, " << abandoned
            << " that DuckDB itself could not finish; " << total.compared << " comparisons, "
            << total.compared_with_rows << " with rows; refreshes: " << total.executors["NATIVE"]
            << " native, " << total.executors["MIXED"] << " mixed, " << total.executors["SQL"]
            << " by SQL\n";
  return failed == 0 && total.compared > 0 ? 0 : 1;
}
