#include "support/tpch.h"

#include <cmath>

#include "bench.h"

namespace ingot::bench {

bool tpch(const std::string& scale_factor) {
  const std::string scale = scale_factor.empty() ? "1" : scale_factor;
  constexpr int kRounds = 7;
  Pair pair(sql::Dialect::DuckDB);
  const testing::Tpch data(scale, 1000);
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
  print_header("TPC-H, scale factor " + scale);
  double plain_logs = 0;
  double our_logs = 0;
  bool all_met = true;
  for (const auto& [label, times] : refreshes) {
    const double plain = median(recomputes.at(label.substr(0, label.find(' '))));
    all_met = print_result(label, plain, median(times), 2) && all_met;
    plain_logs += std::log(plain) / static_cast<double>(refreshes.size());
    our_logs += std::log(median(times)) / static_cast<double>(refreshes.size());
  }
  return print_result("Geometric mean", std::exp(plain_logs), std::exp(our_logs), 8) && all_met;
}

}  // namespace ingot::bench
