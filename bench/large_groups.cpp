#include "base/ranges.h"
#include "bench.h"

namespace ingot::bench {
namespace {

constexpr int kAppended = 30;

struct Shape {
  std::string_view name;
  std::string_view query;
  /// Whether deleting an old row would change the values of all later ones.
  bool is_running = false;
};

// clang-format off
constexpr Shape kShapes[] = {
    {"RANK with no partition", "SELECT id, rank() OVER (ORDER BY seen) AS place FROM readings", true},
    {"A running sum with LAG in three partitions", "SELECT id, sum(amount) OVER w AS running, lag(amount) OVER w AS previous FROM readings WINDOW w AS (PARTITION BY region ORDER BY seen)", true},
    {"A moving MAX", "SELECT id, max(amount) OVER (ORDER BY seen ROWS 99 PRECEDING) AS peak FROM readings"},
    {"COUNT DISTINCT, MEDIAN and a float sum in three groups", "SELECT region, count(DISTINCT device) AS devices, median(level) AS middle, sum(level) AS total FROM readings GROUP BY region"},
    {"A recursive CTE over a tree", "WITH RECURSIVE tree AS (SELECT id, 0 AS depth FROM readings WHERE parent IS NULL UNION ALL SELECT r.id, depth + 1 FROM readings r JOIN tree ON r.parent = tree.id) FROM tree"},
    {"A filter on a scalar subquery", "SELECT id, level FROM readings WHERE seen > (SELECT max(seen) FROM readings) - INTERVAL 4 DAY"},
};
// clang-format on

// Each row has up to ten children, so nine in ten are leaves.
std::string readings(int from, int to) {
  return fmt::format(
      "SELECT i AS id, CASE WHEN i > 0 THEN (i - 1) // 10 END AS parent, (hash(i) % 3)::INTEGER AS "
      "region, "
      "(hash(i, 1) % 100000)::INTEGER AS device, (hash(i, 2) % 1000)::INTEGER AS amount, "
      "hash(i, 3) % 10000000 / 997 AS level, TIMESTAMP '2026-01-01' + to_seconds(i) AS seen "
      "FROM range({}, {}) t(i)",
      from, to);
}

/// The median times of plain DuckDB and of Ingot. `rows` is kept up to date.
std::pair<double, double> measure(Pair& pair, const Shape& shape, int& rows) {
  // An index is built only once scans have cost as much, which takes up to a dozen refreshes.
  constexpr int kRounds = 31;
  const std::string query(shape.query);
  pair.ingot.execute("CREATE DYNAMIC TABLE result AS " + query);
  pair.checkpoint();
  std::vector<double> refreshes;
  std::vector<double> rebuilds;
  for (int round = 0; round < kRounds; ++round, rows += kAppended) {
    pair.on_both("INSERT INTO readings ?", readings(rows, rows + kAppended));
    pair.on_both(fmt::format("DELETE FROM readings WHERE id = {}",
                             shape.is_running ? rows - 100 : rows / 2 + 997 * round));
    const TimedRefresh timed = time_refresh(pair, "REFRESH DYNAMIC TABLE result");
    if (!timed.actions.contains("INCREMENTAL"))
      throw invalid(std::string(shape.name) + " was not refreshed incrementally");
    refreshes.push_back(timed.milliseconds);
    if (round % 15 == 0)
      rebuilds.push_back(time_plain(pair, "CREATE OR REPLACE TABLE result AS " + query));
  }
  pair.verify();
  pair.ingot.execute("ALTER DYNAMIC TABLE result SET DATA_RETENTION_TIME_IN_DAYS = 0");
  pair.on_both("DROP TABLE result");
  return {median(rebuilds), median(refreshes)};
}

}  // namespace

bool large_groups(const std::string& only) {
  constexpr double kTarget = 20;
  constexpr double kMostGrowth = 2;
  bool all_met = true;
  std::map<std::string_view, std::vector<double>> times;
  for (const int size : {500'000, 5'000'000}) {
    Pair pair(sql::Dialect::DuckDB);
    int rows = size;
    pair.on_both("CREATE TABLE readings AS ?", readings(0, rows));
    print_header(fmt::format("{} million rows, 30 appended and one deleted", size / 1e6));
    for (const Shape& shape : kShapes) {
      if (shape.name.find(only) == std::string_view::npos) continue;
      const auto [plain, ours] = measure(pair, shape, rows);
      const bool has_target = !times[shape.name].empty() && &shape != std::end(kShapes) - 1;
      all_met =
          print_result(std::string(shape.name), plain, ours, has_target ? kTarget : 0) && all_met;
      times[shape.name].push_back(ours);
    }
  }
  double growth = 0;
  for (const auto& [name, both] : times) growth = std::max(growth, both[1] / both[0]);
  std::printf("\nTen times the rows take at most %.1f times as long%s.\n", growth,
              verdict(growth <= kMostGrowth));
  return all_met && growth <= kMostGrowth;
}

}  // namespace ingot::bench
