#include <iostream>

#include "bench.h"

int main(int argc, char** argv) {
  namespace bench = ingot::bench;
  const std::vector<std::pair<std::string, bool (*)(const std::string&)>> suites{
      {"nhl", bench::nhl},
      {"operators", bench::operators},
      {"large_groups", bench::large_groups},
      {"orders", bench::orders},
      {"tpch", bench::tpch},
      {"strategy", bench::strategy},
      {"idle", bench::idle},
      {"endurance", bench::endurance},
      {"sizes", bench::sizes},
      {"load", bench::load},
      {"contracts", bench::contracts}};
  const std::string wanted = argc > 1 ? argv[1] : "";
  const auto is_wanted = [&](const auto& suite) { return wanted.empty() || suite.first == wanted; };
  if (argc > 3 || std::ranges::none_of(suites, is_wanted)) {
    std::cerr
        << "Usage: ingot_bench [nhl [SCALE] | operators [FAMILY] | large_groups [SHAPE] | orders | "
           "tpch [SCALE_FACTOR] | "
           "strategy | idle | "
           "endurance [DAYS] | sizes | load [MEGABYTES] | contracts]\n";
    return 2;
  }
  try {
    bool all_met = true;
    for (const auto& suite : suites)
      all_met = (!is_wanted(suite) || suite.second(argc > 2 ? argv[2] : "")) && all_met;
    return all_met ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "Error: " << error.what() << '\n';
    return 1;
  }
}
