#include <array>

#include "bench.h"

namespace ingot::bench {
namespace {

constexpr int kSales = 1'000'000;
constexpr double kAutoTarget = 1 / 1.3;

bool sweep(const std::string& name, const std::string& query) {
  Pair pair(sql::Dialect::DuckDB);
  testing::run(
      pair.ingot,
      "CREATE TABLE sales AS SELECT i AS id, hash(i) % 50000 AS shop, 0 AS amount FROM range(" +
          std::to_string(kSales) +
          ") t(i);"
          "CREATE TABLE shops AS SELECT i AS shop, 'shop ' || i AS name FROM range(50000) t(i);"
          "CREATE DYNAMIC TABLE chosen AS " +
          query + "; CREATE DYNAMIC TABLE whole REFRESH_MODE = FULL AS " + query);
  bool all_met = true;
  for (const int percent : {1, 5, 15, 29, 50, 100}) {
    std::vector<double> chosen;
    std::vector<double> whole;
    for (int round = 0; round < 3; ++round) {
      pair.ingot.execute("UPDATE sales SET amount = amount + 1 WHERE hash(id, " +
                         std::to_string(round) + ") % 100 < " + std::to_string(percent));
      for (const auto& [table, times] : {std::pair("chosen", &chosen), {"whole", &whole}}) {
        pair.checkpoint();
        times->push_back(
            time_refresh(pair, std::string("REFRESH DYNAMIC TABLE ") + table).milliseconds);
      }
    }
    all_met = print_result(name + ", " + std::to_string(percent) + "%", median(whole),
                           median(chosen), kAutoTarget) &&
              all_met;
  }
  pair.verify();
  return all_met;
}

// Each round deletes the first row.
bool one_row_changes_all(const std::string& name, const std::string& query) {
  Pair pair(sql::Dialect::DuckDB);
  testing::run(
      pair.ingot,
      fmt::format(
          "CREATE TABLE sales AS SELECT i AS id, 1 + hash(i) % 100 AS amount FROM range({0}) t(i);"
          "CREATE DYNAMIC TABLE chosen AS {1}; CREATE DYNAMIC TABLE whole REFRESH_MODE = FULL AS "
          "{1}",
          kSales, query));
  std::map<std::string, std::vector<double>> times;
  for (int round = 0; round < 3; ++round) {
    pair.ingot.execute("DELETE FROM sales WHERE id = " + std::to_string(round));
    for (const std::string table : {"chosen", "whole"}) {
      pair.checkpoint();
      times[table].push_back(time_refresh(pair, "REFRESH DYNAMIC TABLE " + table).milliseconds);
    }
  }
  pair.verify();
  return print_result(name, median(times["whole"]), median(times["chosen"]), kAutoTarget);
}

}  // namespace

bool strategy(const std::string& /*argument*/) {
  print_header("A million rows, some updated", "FULL", "AUTO");
  const std::array results{
      sweep("Join", "SELECT id, name, amount FROM sales JOIN shops USING (shop)"),
      sweep("Aggregate",
            "SELECT shop, sum(amount) AS total, max(amount) AS most FROM sales GROUP BY shop"),
      one_row_changes_all("A running sum, its first row",
                          "SELECT id, sum(amount) OVER (ORDER BY id) AS running FROM sales"),
      one_row_changes_all(
          "A share of the total, one row",
          "SELECT id, amount / (SELECT sum(amount) FROM sales) AS share FROM sales")};
  return std::ranges::all_of(results, std::identity());
}

bool idle(const std::string& /*argument*/) {
  constexpr int kTables = 500;
  Pair pair(sql::Dialect::DuckDB);
  pair.ingot.execute("CREATE TABLE d0 AS SELECT range AS k, 1 AS n FROM range(100)");
  for (int i = 1; i <= kTables; ++i)
    pair.ingot.execute("CREATE DYNAMIC TABLE d" + std::to_string(i) +
                       " AS SELECT k, max(n) AS n FROM d" + std::to_string(i / 3) + " GROUP BY k");
  std::vector<double> times;
  while (times.size() < 5) {
    TimedRefresh timed = time_refresh(pair, "REFRESH ALL DYNAMIC TABLES");
    if (timed.actions["NO_DATA"] != kTables) throw invalid("a table was not idle");
    times.push_back(timed.milliseconds / kTables);
  }
  std::printf("\nWith nothing changed, %d dynamic tables take %.2f ms each%s.\n", kTables,
              median(times), verdict(median(times) < 1));
  return median(times) < 1;
}

}  // namespace ingot::bench
