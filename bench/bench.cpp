#include "bench.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "sql/print.h"

namespace ingot::bench {
namespace {

storage::WarehouseOptions options_for(const testing::TempFolder& folder) {
  storage::WarehouseOptions options{folder.file("bench.ingot")};
  if (std::getenv("INGOT_TRACE"))
    options.trace = [](const std::string& text, double ms) {
      std::fprintf(stderr, "%8.1f ms  %s\n", ms, text.c_str());
    };
  return options;
}

}  // namespace

Pair::Pair(std::optional<sql::Dialect> dialect)
    : instance(options_for(folder)), ingot(instance, {dialect}), plain(database) {
  plain.run("ATTACH " + sql::quote_string(folder.file("plain.duckdb")) + " AS plain; USE plain");
}

void Pair::on_both(const std::string& statement, const std::string& query) {
  const std::string file = sql::quote_string(folder.file("rows.parquet"));
  if (!query.empty()) plain.run("COPY (" + query + ") TO " + file);
  const std::string filled =
      replace_all(statement, "?", "SELECT * FROM read_parquet(" + file + ")");
  plain.run(filled);
  ingot.execute(filled);
}

void Pair::checkpoint() {
  plain.run("CHECKPOINT");
  ingot.execute("CHECKPOINT");
}

void Pair::verify() {
  for (const auto& row : testing::run(ingot, "VERIFY ALL DYNAMIC TABLES")) {
    if (split(row, '|').at(2) != "true") throw invalid("VERIFY fails: " + row);
  }
}

TimedRefresh time_refresh(Pair& pair, const std::string& statement) {
  const Stopwatch watch;
  const Strings rows = testing::run(pair.ingot, statement);
  TimedRefresh timed{watch.milliseconds()};
  for (const auto& row : rows) ++timed.actions[split(row, '|').at(4)];
  return timed;
}

double time_plain(Pair& pair, const std::string& statement) {
  const Stopwatch watch;
  pair.plain.run(statement);
  return watch.milliseconds();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

void print_header(const std::string& title, const char* peer, const char* ours) {
  std::printf("\n| %s | %s, ms | %s, ms | Ratio |\n|---|--:|--:|--:|\n", title.c_str(), peer, ours);
}

bool print_result(const std::string& name, double plain_ms, double ingot_ms, double target) {
  const bool is_met = plain_ms / ingot_ms >= target;
  std::printf("| %s | %.*f | %.*f | %.2f%s |\n", name.c_str(), plain_ms < 10 ? 1 : 0, plain_ms,
              ingot_ms < 100 ? 1 : 0, ingot_ms, plain_ms / ingot_ms, verdict(is_met));
  std::fflush(stdout);
  return is_met;
}

}  // namespace ingot::bench
