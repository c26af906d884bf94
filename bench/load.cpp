#include <filesystem>
#include <iostream>

#include "bench.h"
#include "sql/print.h"

namespace ingot::bench {
namespace {

double plain_load(const std::string& query) {
  const testing::TempFolder scratch;
  duck::Database database(duck::Settings{{"memory_limit", "2GB"}});
  duck::Connection plain(database);
  plain.run("ATTACH " + sql::quote_string(scratch.file("plain.duckdb")) + " AS p; USE p");
  const Stopwatch watch;
  plain.run("CREATE TABLE orders AS " + query + "; CHECKPOINT");
  return watch.milliseconds();
}

}  // namespace

bool load(const std::string& wanted) {
  const int64_t megabytes = wanted.empty() ? 1000 : std::stoi(wanted);
  constexpr int64_t kBytesPerRow = 91;
  constexpr int kRounds = 3;
  const testing::TempFolder folder;
  const std::string file = sql::quote_string(folder.file("orders.csv"));
  {
    duck::Database database;
    duck::Connection(database).run(R"(COPY (
      SELECT range AS order_id, hash(range) % 1000000 AS customer_id, DATE '2020-01-01' + (range % 2000)::INT AS day,
             TIMESTAMP '2020-01-01' + to_seconds(range * 7) AS updated_at, (hash(range, 1) % 100000 / 100)::DECIMAL(9, 2) AS amount,
             ['open', 'paid', 'sent', 'returned'][1 + range % 4] AS status, range % 3 = 0 AS is_gift,
             IF(range % 10 = 0, 'call first, then ', 'leave at door ') || (hash(range, 2) % 100000000000) AS note
      FROM range()" + std::to_string(megabytes * 1'000'000 / kBytesPerRow) +
                                   ")) TO " + file);
  }
  const auto size =
      static_cast<int64_t>(std::filesystem::file_size(folder.file("orders.csv")) / 1'000'000);
  print_header("One CSV file of " + counted(size, "megabyte") + ", with a memory limit of 2 GB");
  std::vector<double> plain_times;
  std::vector<double> stamped_times;
  std::vector<double> ingot_times;
  for (int round = 0; round < kRounds; ++round) {
    const testing::TempFolder scratch;
    plain_times.push_back(plain_load("FROM read_csv(" + file + ")"));
    stamped_times.push_back(plain_load(fmt::format(
        "SELECT *, filename, order_id + 2 AS line, 1::BIGINT AS load, {} FROM read_csv({})",
        stamps_from("order_id"), file)));
    session::Instance instance({.path = scratch.file("w.ingot"), .memory_limit = "2GB"});
    session::Session session(instance);
    const Stopwatch watch;
    testing::run(session, "CREATE PIPE p AS COPY INTO orders FROM " + file + "; CHECKPOINT");
    ingot_times.push_back(watch.milliseconds());
    if (testing::run(session, "SELECT count(*) FROM orders") !=
        Strings{std::to_string(megabytes * 1'000'000 / kBytesPerRow)})
      throw invalid("rows are missing");
  }
  const bool is_met =
      print_result("A pipe, beside CREATE TABLE AS", median(plain_times), median(ingot_times), 1);
  print_result("The same, if DuckDB stores each row's file, line and stamps too",
               median(stamped_times), median(ingot_times));
  return is_met;
}

}  // namespace ingot::bench
