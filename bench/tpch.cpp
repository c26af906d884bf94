#include "support/tpch.h"

#include "bench.h"

namespace ingot::bench {

bool tpch(const std::string& scale_factor) {
  constexpr int kRounds = 3;
  Pair pair(sql::Dialect::DuckDB);
  const testing::Tpch data(scale_factor, 1000);
  for (const auto& statement : data.load()) pair.on_both(statement);
  const auto queries = testing::Tpch::queries();
  for (const auto& [name, query] : queries)
    pair.ingot.execute(testing::Tpch::definition(name, query));
  pair.checkpoint();

  std::map<std::string, std::vector<double>> refreshes;
  std::map<std::string, std::vector<double>> recomputes;
  for (int round = 0; round < kRounds; ++round) {
    for (const auto& statement : data.change(round)) pair.on_both(statement);
    for (const auto& [name, query] : queries) {
      const TimedRefresh timed = time_refresh(pair, "REFRESH DYNAMIC TABLE " + name);
      if (timed.actions.contains("FULL")) throw invalid(name + " was refreshed in full");
      refreshes[name + (timed.actions.contains("NO_DATA") ? " (reads no orders)" : "")].push_back(
          timed.milliseconds);
      recomputes[name].push_back(
          time_plain(pair, join({"CREATE OR REPLACE TABLE", name, "AS", query}, " ")));
    }
  }
  pair.verify();
  print_header("TPC-H, scale factor " + scale_factor);
  for (const auto& [label, times] : refreshes)
    print_result(label, median(recomputes.at(label.substr(0, label.find(' ')))), median(times));
  return true;
}

}  // namespace ingot::bench
