#include "base/ranges.h"
#include "bench.h"

namespace ingot::bench {
namespace {

constexpr int kFacts = 5'000'000;
constexpr int kOperatorRounds = 7;
constexpr double kTarget = 25;
constexpr double kMedianTarget = 80;

struct Family {
  std::string_view name;
  std::string_view query;
};

// clang-format off
constexpr Family kFamilies[] = {
    {"Filter and project", "SELECT id, account, amount * 2 AS doubled, upper(note) AS note FROM events WHERE amount > 5"},
    {"Inner join", "SELECT e.id, e.amount, a.name FROM events e JOIN accounts a USING (account)"},
    {"Right join", "SELECT e.id, e.amount, a.name FROM events e RIGHT JOIN accounts a USING (account)"},
    {"Full join", "SELECT e.id, e.amount, a.name FROM events e FULL JOIN accounts a USING (account)"},
    {"Self join with an inequality", "SELECT x.id, y.id AS later FROM events x JOIN events y ON x.account = y.account AND y.amount > x.amount + 70"},
    {"Semi join", "SELECT id, amount, note FROM events e SEMI JOIN accounts a ON e.account = a.account AND a.tier > 0"},
    {"Anti join", "SELECT account, name FROM accounts a ANTI JOIN events e ON e.account = a.account AND e.amount > a.tier + 90"},
    {"ASOF join", "SELECT e.id, r.rate FROM events e ASOF JOIN rates r ON e.kind = r.kind AND e.seen >= r.since"},
    {"LATERAL", "SELECT a.account, t.id FROM accounts a, LATERAL (SELECT id FROM events e WHERE e.account = a.account ORDER BY amount DESC, id LIMIT 2) t"},
    {"UNNEST", "SELECT id, unnest(string_split(note, ' ')) AS word FROM events"},
    {"EXISTS", "SELECT id, note FROM events x WHERE EXISTS (SELECT 1 FROM events y WHERE y.account = x.account AND y.amount > x.amount)"},
    {"NOT IN", "SELECT id, note FROM events WHERE account NOT IN (SELECT account FROM events WHERE amount = 99)"},
    {"Correlated scalar subquery", "SELECT id, amount - (SELECT min(amount) FROM events y WHERE y.account = x.account) AS above FROM events x"},
    {"DISTINCT", "SELECT DISTINCT account, kind FROM events"},
    {"DISTINCT ON", "SELECT DISTINCT ON (account) account, id, note FROM events ORDER BY account, amount DESC, id"},
    {"UNION", "SELECT account, kind FROM events UNION SELECT account, tier FROM accounts"},
    {"INTERSECT", "SELECT account, kind FROM events INTERSECT SELECT account, tier FROM accounts"},
    {"EXCEPT ALL", "SELECT account, kind FROM events EXCEPT ALL SELECT account, tier FROM accounts"},
    {"PIVOT", "FROM (SELECT account, kind, amount FROM events) PIVOT (sum(amount) FOR kind IN (0, 1, 2, 3))"},
    {"UNPIVOT", "FROM (SELECT id, kind, amount FROM events) UNPIVOT (value FOR measure IN (kind, amount))"},
    {"SUM, COUNT and AVG", "SELECT account, sum(amount) AS total, count(*) AS events, avg(amount) AS mean FROM events GROUP BY account"},
    {"MIN and MAX", "SELECT account, min(amount) AS least, max(seen) AS latest FROM events GROUP BY account"},
    {"MEDIAN and COUNT DISTINCT", "SELECT account, median(amount) AS middle, count(DISTINCT kind) AS kinds FROM events GROUP BY account"},
    {"ROLLUP", "SELECT kind, account, sum(amount) AS total FROM events GROUP BY ROLLUP (kind, account)"},
    {"Window", "SELECT id, sum(amount) OVER (PARTITION BY account ORDER BY seen) AS running FROM events"},
    {"Latest row", "SELECT * FROM events QUALIFY row_number() OVER (PARTITION BY account ORDER BY seen DESC) = 1"},
    {"ORDER BY with LIMIT (no keys)", "SELECT id, amount FROM events ORDER BY amount DESC, id LIMIT 100"},
};
// clang-format on

std::string events(int from, int to) {
  return "SELECT i AS id, (hash(i) % 500000)::INTEGER AS account, (hash(i, 1) % 8)::INTEGER AS "
         "kind, (hash(i, 2) % 100)::INTEGER AS amount, "
         "TIMESTAMP '2026-01-01' + to_seconds(i) AS seen, 'note ' || hash(i, 3) % 10000 AS note "
         "FROM range(" +
         std::to_string(from) + ", " + std::to_string(to) + ") t(i)";
}

// 50 new rows, and 25 updates and 25 deletes that are scattered over the whole table.
void change(Pair& pair, int round) {
  const auto scattered = [&](int salt) {
    return "id IN (SELECT hash(i, " + std::to_string(2 * round + salt) + ") % " +
           std::to_string(kFacts) + " FROM range(25) t(i))";
  };
  pair.on_both("INSERT INTO events ?", events(kFacts + 50 * round, kFacts + 50 * (round + 1)));
  pair.on_both("UPDATE events SET amount = (amount + 7) % 100 WHERE " + scattered(0));
  pair.on_both("DELETE FROM events WHERE " + scattered(1));
}

}  // namespace

bool operators(const std::string& only) {
  Pair pair(sql::Dialect::DuckDB);
  pair.on_both("CREATE TABLE events AS ?", events(0, kFacts));
  pair.on_both(
      "CREATE TABLE accounts AS SELECT i::INTEGER AS account, 'account ' || i AS name, (i % "
      "4)::INTEGER AS tier FROM range(1000, 501000) t(i)");
  pair.on_both(
      "CREATE TABLE rates AS SELECT (i % 8)::INTEGER AS kind, TIMESTAMP '2026-01-01' + to_hours(i "
      "// 8) AS since, i AS rate FROM range(12000) t(i)");
  print_header("5 million rows, 100 changed");
  bool all_met = true;
  int round = 0;
  std::vector<double> ratios;
  for (const auto& family : kFamilies) {
    if (!only.empty() && !contains(split(only, ';'), std::string(family.name))) continue;
    const std::string query(family.query);
    pair.ingot.execute("CREATE DYNAMIC TABLE result REFRESH_MODE = INCREMENTAL AS " + query);
    pair.checkpoint();
    // The two take turns, so that a slow minute of the machine slows both.
    std::vector<double> refreshes;
    std::vector<double> recomputes;
    while (refreshes.size() < kOperatorRounds) {
      change(pair, round++);
      const TimedRefresh timed = time_refresh(pair, "REFRESH DYNAMIC TABLE result");
      if (!timed.actions.contains("INCREMENTAL"))
        throw invalid(std::string(family.name) + " was not refreshed incrementally");
      refreshes.push_back(timed.milliseconds);
      if (refreshes.size() % 3 == 1)
        recomputes.push_back(time_plain(pair, "CREATE OR REPLACE TABLE result AS " + query));
    }
    pair.verify();
    ratios.push_back(median(recomputes) / median(refreshes));
    all_met = print_result(std::string(family.name), median(recomputes), median(refreshes),
                           family.name.ends_with("(no keys)") ? 0 : kTarget) &&
              all_met;
    pair.ingot.execute("ALTER DYNAMIC TABLE result SET DATA_RETENTION_TIME_IN_DAYS = 0");
    pair.on_both("DROP TABLE result");
  }
  const bool is_median_met = median(ratios) >= kMedianTarget;
  std::printf("\nThe median ratio is %.0f%s.\n", median(ratios), verdict(is_median_met));
  return all_met && is_median_met;
}

}  // namespace ingot::bench
