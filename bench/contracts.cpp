#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <filesystem>

#include "base/ranges.h"
#include "bench.h"
#include "sql/print.h"
#include "support/process.h"

namespace ingot::bench {
namespace {

constexpr int64_t kRows = 5'000'000;
constexpr const char* kPeer = INGOT_BUILD "/peers/lakelogic/bin/lakelogic";
constexpr const char* kContract = R"(version: 1.0.0
info: {title: Orders, target_layer: silver, table_name: orders}
source: {type: landing, path: in}
model:
  fields:
    - {name: order_id, type: long, required: true}
    - {name: customer_id, type: long, required: true}
    - {name: email, type: string}
    - {name: day, type: date}
    - {name: amount, type: double}
    - {name: quantity, type: int}
    - {name: status, type: string}
    - {name: country, type: string}
quality:
  row_rules:
    - not_null: day
    - regex_match: {field: email, pattern: "^[^@]+@[^@]+$"}
    - range: {field: amount, min: 0, max: 995}
    - range: {field: quantity, min: 1, max: 100}
    - accepted_values: {field: status, values: [open, paid, sent]}
    - {name: country_code, sql: "length(country) = 2"}
    - {name: recent, sql: "day >= DATE '2020-01-02'"}
    - {name: total, sql: "amount * quantity < 90000"}
)";

struct Cost {
  double milliseconds = 0;
  double megabytes = 0;
};

Cost cost_of(const testing::TempFolder& folder, const Strings& command) {
  std::vector<char*> arguments =
      mapped(command, [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  arguments.push_back(nullptr);
  const std::string start = folder.file("");
  const std::unique_ptr<FILE, int (*)(FILE*)> log(std::fopen(folder.file("log").c_str(), "w"),
                                                  std::fclose);
  const Stopwatch watch;
  const pid_t child = fork();
  if (child == 0) {
    if (chdir(start.c_str()) == 0 && dup2(fileno(log.get()), STDOUT_FILENO) >= 0 &&
        dup2(STDOUT_FILENO, STDERR_FILENO) >= 0)
      execv(arguments[0], arguments.data());
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  if (status != 0) throw invalid(command[0] + " failed: " + testing::read_file(folder.file("log")));
  return {watch.milliseconds(), static_cast<double>(usage.ru_maxrss) / 1024};
}

void write_orders(const testing::TempFolder& folder, const std::string& name, int64_t first,
                  int64_t count) {
  const std::string path = folder.land("p/in/" + name, "");
  cost_of(folder, {testing::kIngot, "sql", "--db", ":memory:", "--dialect", "duckdb", "-c",
                   R"(COPY (
    SELECT range AS order_id, hash(range) % 1000000 AS customer_id, 'user' || (hash(range, 3) % 1000000) || IF(range % 500 = 0, '', '@example.com') AS email,
           DATE '2020-01-01' + (range % 2000)::INT AS day, (hash(range, 1) % 100000 / 100)::DECIMAL(9, 2) AS amount, 1 + hash(range, 2) % 100 AS quantity,
           ['open', 'paid', 'sent'][1 + range % 3] AS status, ['DE', 'FR', 'US'][1 + range % 3] AS country
    FROM range()" + std::to_string(first) +
                       ", " + std::to_string(first + count) + ")) TO " + sql::quote_string(path)});
  std::filesystem::last_write_time(
      path, std::filesystem::file_time_type::clock::now() - std::chrono::minutes(1));
}

double further_in_a_running_process(const testing::TempFolder& folder) {
  session::Instance instance({folder.file("warehouse.ingot")});
  session::Session session(instance);
  std::vector<double> times;
  for (int64_t file = 5; file < 10; ++file) {
    write_orders(folder, std::to_string(file) + ".csv", kRows + file * kRows / 1000, kRows / 1000);
    const Stopwatch watch;
    testing::run(session, "REFRESH ALL PIPES; REFRESH ALL DYNAMIC TABLES");
    times.push_back(watch.milliseconds());
  }
  const Strings validated = testing::run(
      session,
      "SELECT count(*) + (SELECT count(*) FROM silver.orders_quarantine) FROM silver.orders");
  if (validated != Strings{std::to_string(kRows + kRows / 100)})
    throw invalid("not every row was validated");
  return median(times);
}

/// What plain DuckDB takes to store the same rows, with no rule, history or report.
struct Floors {
  double to_parquet = 0;
  double three_tables = 0;
  double further_in_a_new_database = 0;
  double further = 0;
};

// Bronze commits first, and then the checked and the good rows together.
std::string three_writes(const std::string& verb, const std::string& between,
                         const std::string& file, int version) {
  return fmt::format(R"(
    {0} raw {1} SELECT *, filename, order_id::BIGINT AS line, line AS _identity, false AS _is_update, {3} AS _written_in
      FROM read_csv({2}, auto_detect = false, header = true, columns = {{order_id: TEXT, customer_id: TEXT,
        email: TEXT, day: TEXT, amount: TEXT, quantity: TEXT, status: TEXT, country: TEXT}});
    BEGIN;
    {0} checked {1} SELECT * REPLACE (order_id::BIGINT AS order_id, customer_id::BIGINT AS customer_id,
      day::DATE AS day, amount::DOUBLE AS amount, quantity::INT AS quantity) FROM raw WHERE _written_in = {3};
    {0} good {1} SELECT * EXCLUDE (filename, line) FROM checked WHERE _written_in = {3};
    COMMIT)",
                     verb, between, sql::quote_string(file), version);
}

Floors floors_of(const testing::TempFolder& folder) {
  const std::string attach =
      "ATTACH " + sql::quote_string(folder.file("plain.duckdb")) + " AS p; USE p;";
  const auto further = [&](int file) {
    return three_writes("INSERT INTO", "", folder.file(fmt::format("p/in/{}.csv", file)), file);
  };
  const auto time = [](duck::Connection& plain, const std::string& script) {
    const Stopwatch watch;
    plain.run(script);
    return watch.milliseconds();
  };
  Floors floors;
  {
    duck::Database database;
    duck::Connection plain(database);
    const std::string first = folder.file("p/in/first.csv");
    floors.to_parquet = time(plain, fmt::format("COPY (FROM {}) TO {}", sql::quote_string(first),
                                                sql::quote_string(folder.file("plain.parquet"))));
    floors.three_tables = time(plain, attach + three_writes("CREATE TABLE", "AS", first, -1));
    floors.further = median(
        mapped(std::vector{5, 6, 7, 8, 9}, [&](int file) { return time(plain, further(file)); }));
  }
  floors.further_in_a_new_database = median(mapped(std::vector{0, 1, 2, 3, 4}, [&](int file) {
    const Stopwatch watch;
    duck::Database database;
    duck::Connection(database).run(attach + further(file) + "; CHECKPOINT");
    return watch.milliseconds();
  }));
  return floors;
}

std::string digest_of_good_rows(const testing::TempFolder& folder) {
  return testing::run_program({testing::kIngot, "sql", "--db", ":memory:", "--format", "csv", "-c",
                               "SELECT count(*), sum(order_id), sum(quantity) FROM 'good.parquet'"},
                              "", folder.file(""))
      .out;
}

}  // namespace

bool contracts(const std::string& /*argument*/) {
  const testing::TempFolder folder;
  folder.land("p/orders.yaml", kContract);
  write_orders(folder, "first.csv", 0, kRows);
  const Strings once{
      "run",           "-c",           "p/orders.yaml", "-s",         "p/in/first.csv",
      "--output-good", "good.parquet", "--output-bad",  "bad.parquet"};
  const auto show = [](const std::string& name, Cost cost) {
    std::printf("| %s | %.0f | %.0f |\n", name.c_str(), cost.milliseconds, cost.megabytes);
  };
  std::printf("\n| 5 million CSV rows, ten rules | ms | Peak MiB |\n|---|--:|--:|\n");
  const Cost ours = cost_of(folder, concatenated({testing::kIngot}, once));
  const std::string digest = digest_of_good_rows(folder);
  show("`ingot run --contract`", ours);
  Cost fastest{INFINITY};
  for (const std::string engine : {"polars", "duckdb"}) {
    const Cost theirs =
        cost_of(folder, concatenated(concatenated({kPeer}, once), {"--engine", engine}));
    if (digest_of_good_rows(folder) != digest)
      throw invalid("LakeLogic on " + engine + " keeps other rows");
    show("LakeLogic on " + engine, theirs);
    if (theirs.milliseconds < fastest.milliseconds) fastest = theirs;
  }
  bool all_met = true;
  const auto judged = [&](bool is_met) {
    all_met = all_met && is_met;
    return verdict(is_met);
  };
  const Cost gain{fastest.milliseconds / ours.milliseconds, fastest.megabytes / ours.megabytes};
  std::printf("| Its faster engine over the one run | %.1f%s | %.1f%s |\n", gain.milliseconds,
              judged(gain.milliseconds >= 3), gain.megabytes, judged(gain.megabytes >= 3));
  const Cost first = cost_of(folder, {testing::kIngot, "run", "p"});
  show(fmt::format("`ingot run` of a project, the first time: {:.1f} times the one run{}",
                   first.milliseconds / ours.milliseconds,
                   judged(first.milliseconds <= 1.5 * ours.milliseconds)),
       first);
  std::vector<Cost> further;
  for (int64_t file = 0; file < 5; ++file) {
    write_orders(folder, std::to_string(file) + ".csv", kRows + file * kRows / 1000, kRows / 1000);
    further.push_back(cost_of(folder, {testing::kIngot, "run", "p"}));
  }
  const auto share = [&](double milliseconds, double target) {
    const double ratio = ours.milliseconds / milliseconds;
    return "1/" + std::to_string(static_cast<int>(ratio)) + " of the one run" +
           judged(ratio >= target);
  };
  const Cost typical{median(mapped(further, std::mem_fn(&Cost::milliseconds))),
                     further.back().megabytes};
  show("A further 0.1% of the rows: " + share(typical.milliseconds, 25), typical);
  const double running = further_in_a_running_process(folder);
  std::printf("| The same in a running process: %s | %.0f | |\n", share(running, 100).c_str(),
              running);
  const Floors floors = floors_of(folder);
  for (const auto& [name, time] :
       {std::pair("the file as Parquet", floors.to_parquet),
        {"three tables", floors.three_tables},
        {"further rows, from opening the file to its checkpoint", floors.further_in_a_new_database},
        {"further rows in a running process", floors.further}})
    std::printf("| Plain DuckDB with no rule: %s | %.0f | |\n", name, time);
  return all_met;
}

}  // namespace ingot::bench
