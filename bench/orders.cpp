#include "bench.h"

namespace ingot::bench {
namespace {

constexpr int kOrders = 2'000'000;
constexpr int kCustomers = 200'000;
constexpr int kOrderRounds = 21;

constexpr const char* kJoined =
    "SELECT o.id, o.amount, o.customer, c.name, c.region FROM orders o JOIN customers c ON "
    "o.customer = c.id";
constexpr const char* kTotals =
    "SELECT region, count(*) AS orders, sum(amount) AS total FROM joined GROUP BY region";

std::string order_rows(int from, int to) {
  return fmt::format(
      "SELECT i AS id, (i * 7919 % {})::INTEGER AS customer, (i % 1000)::INTEGER AS amount FROM "
      "range({}, {}) t(i)",
      kCustomers, from, to);
}

struct OrderChange {
  const char* name;
  std::string (*statement)(int round);
  double target;
  std::vector<double> whole;
  std::vector<double> refresh;
};

std::string one_insert(int round) {
  return fmt::format("INSERT INTO orders VALUES ({}, {}, 5)", -1 - round, 1000 + round);
}

std::string scattered_updates(int round) {
  Strings ids;
  for (int64_t i = 0; i < 100; ++i)
    ids.push_back(std::to_string((int64_t{100} * round + i) * 104729 % kOrders));
  return "UPDATE orders SET amount = amount + 1 WHERE id IN (" + join(ids, ", ") + ")";
}

std::string customer_moves(int round) {
  return fmt::format("UPDATE customers SET region = {} WHERE id = {}", 50 + round,
                     77 + 9001 * round);
}

std::string many_inserts(int round) {
  return "INSERT INTO orders " +
         order_rows(kOrders + 10'000 * round, kOrders + 10'000 * (round + 1));
}

}  // namespace

bool orders(const std::string& /*argument*/) {
  Pair pair(sql::Dialect::DuckDB);
  pair.on_both("CREATE TABLE orders AS " + order_rows(0, kOrders));
  pair.on_both(fmt::format(
      "CREATE TABLE customers AS SELECT i::INTEGER AS id, 'customer ' || i AS name, (i % "
      "50)::INTEGER AS region FROM range({}) t(i)",
      kCustomers));
  const Stopwatch building;
  pair.ingot.execute(std::string("CREATE DYNAMIC TABLE joined AS ") + kJoined);
  pair.ingot.execute(std::string("CREATE DYNAMIC TABLE totals AS ") + kTotals);
  const double first_build = building.milliseconds();
  pair.checkpoint();
  std::vector<OrderChange> changes{{"One insert", one_insert, 60},
                                   {"100 scattered changes", scattered_updates, 20},
                                   {"One customer moves", customer_moves, 40},
                                   {"10,000 inserts", many_inserts, 5}};
  std::vector<double> rebuilds;
  for (int round = 0; round < kOrderRounds; ++round) {
    for (auto& change : changes) {
      const std::string statement = change.statement(round);
      pair.plain.run(statement);
      const Stopwatch watch;
      pair.ingot.execute(statement);
      change.refresh.push_back(time_refresh(pair, "REFRESH DYNAMIC TABLE totals").milliseconds);
      change.whole.push_back(watch.milliseconds());
    }
    if (round % 4 == 0)
      rebuilds.push_back(time_plain(
          pair, fmt::format("BEGIN; CREATE OR REPLACE TABLE joined AS {}; CREATE OR REPLACE TABLE "
                            "totals AS {}; COMMIT",
                            kJoined, kTotals)));
  }
  pair.verify();
  print_header("2 million orders, the change and its refresh");
  bool all_met = print_result("First build", median(rebuilds), first_build, 1 / 1.3);
  for (const auto& change : changes)
    all_met =
        print_result(change.name, median(rebuilds), median(change.whole), change.target) && all_met;
  return print_result("The refresh alone of the 100 changes", median(rebuilds),
                      median(changes[1].refresh), 30) &&
         all_met;
}

}  // namespace ingot::bench
