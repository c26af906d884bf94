#include <iostream>

#include "property/case.h"

namespace property = ingot::testing::property;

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
  int failed = 0;
  int abandoned = 0;
  int refused = 0;
  property::Outcome total;
  for (int64_t seed = *first; seed < *first + *count; ++seed) {
    const property::Outcome outcome = property::check(property::generate(seed), variation->second);
    total.compared += outcome.compared;
    total.compared_with_rows += outcome.compared_with_rows;
    for (const auto& [name, count] : outcome.executors) total.executors[name] += count;
    abandoned += outcome.abandoned ? 1 : 0;
    refused += outcome.refused ? 1 : 0;
    failed += outcome.failure.empty() ? 0 : 1;
    // Shrinking would take hours on Spark.
    if (!outcome.failure.empty())
      std::cout << (std::getenv("INGOT_ENGINE") || argc == 4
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
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
