#include "property/case.h"

#include <atomic>
#include <regex>
#include "base/ranges.h"
#include "duck/vectors/plan_rewrites.h"
#include "sql/build.h"
#include "sql/print.h"
#include "support/harness.h"

namespace ingot::testing::property {
namespace {

// A chain of joins can square the number of rows several times.
constexpr int64_t kTooManyRows = 100'000;

std::string create_statement(const Definition& definition) {
  return "CREATE DYNAMIC TABLE " + definition.name +
         " TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS " + definition.relation.query();
}

// The cases' tables are so small that by default none would reach Delta.
std::map<std::string, std::string> spark_settings() {
  const char* rows = std::getenv("INGOT_PROPERTY_LOCAL_ROWS");
  return {{"spark.ingot.localRows", rows ? rows : "8"}};
}

std::atomic<int> spark_statements = 0;

void count_spark_statement(const std::string& text, double /*milliseconds*/) {
  spark_statements += text.starts_with("/* Spark") ? 1 : 0;
}

const std::shared_ptr<FakeClock>& spark_clock() {
  static const auto clock = std::make_shared<FakeClock>();
  return clock;
}

// Spark is slow to start, so its cases share a warehouse.
std::shared_ptr<session::Instance> warehouse_for(const Case& test, const TempFolder& folder) {
  const auto engine = engine::engine_named("");
  const bool reopens = std::ranges::any_of(
      test.steps, [](const Step& step) { return step.statement.ends_with("CHECKPOINT"); });
  storage::WarehouseOptions options{
      .path = reopens && engine != engine::EngineKind::Spark ? folder.file("w.ingot") : ":memory:",
      .threads = 1,
      .large_row_count = test.reduces_scans ? 0 : storage::WarehouseOptions().large_row_count,
      .most_batch_values = test.batch_values,
      .index_memory_limit = test.index_memory,
      .engine = engine};
  if (options.engine != engine::EngineKind::Spark)
    return std::make_shared<session::Instance>(options);
  options.spark_settings = spark_settings();
  options.trace = count_spark_statement;
  options.clock = spark_clock();
  static const auto& shared =
      *new std::shared_ptr<session::Instance>(std::make_shared<session::Instance>(options));
  return shared;
}

// It is unspecified which of two equal zeros represents a group, and so is the sign of a NaN.
Strings with_unsigned_keys(Strings rows) {
  for (auto& row : rows) {
    if (row.starts_with("-0.0|") || row.starts_with("-nan|")) row.erase(0, 1);
    row = replace_all(row, "|-nan|", "|nan|");
  }
  return sorted(std::move(rows));
}

// Some edits leave every stage as it is, some a few, and some none.
Relation edited(Relation relation, size_t kind) {
  const auto filter = [](const Relation& input) {
    return Relation{"SELECT k, v, s FROM <0> AS kept WHERE s IS DISTINCT FROM 'a'", {input}};
  };
  if (kind % 4 == 1 || relation.inputs.empty()) return filter(relation);
  if (kind % 4 == 2) relation.inputs.back() = edited(relation.inputs.back(), kind / 4 % 2 + 1);
  return kind % 4 == 3 ? relation.inputs[0] : relation;
}

// Under one operator whose rows can change when others go, a trace is enough. Under two, an
// untraced row of the lower one may change, and then count in the upper.
int nonmonotonic_depth(const Relation& relation, const std::vector<Definition>& definitions) {
  const auto defined = std::ranges::find(definitions, relation.text, &Definition::name);
  if (defined != definitions.end()) return nonmonotonic_depth(defined->relation, definitions);
  int below = 0;
  for (const Relation& input : relation.inputs)
    below = std::max(below, nonmonotonic_depth(input, definitions));
  const auto has = [&](const char* pattern) {
    return std::regex_search(relation.text, std::regex(pattern, std::regex::icase)) ? 1 : 0;
  };
  return below + has(R"(NOT |EXCEPT|ANTI|LEFT|RIGHT|FULL|ASOF| ALL ?\(|CASE.*EXISTS| OR )") +
         has(R"(GROUP BY|OVER|LIMIT|OFFSET|DISTINCT ON|PIVOT|INTERSECT ALL|EXCEPT ALL|\b(sum|count|min|max|avg|median|list)\()");
}

// Starting DuckDB would take a fifteenth of each case's time. It is never closed, as DuckDB's
// thread-local state is gone before any static is destroyed.
duck::Database& oracle_database() {
  static duck::Database& shared = []() -> duck::Database& {
    auto& database = *new duck::Database(duck::Settings{{"threads", "1"}});
    duck::Connection connection(database);
    duck::install_plan_rewrites(connection);
    return database;
  }();
  return shared;
}

/// Runs a case on Ingot and on plain DuckDB, where each dynamic table is a table that is recomputed
/// from its query.
class Comparison {
 public:
  Comparison(Case test, Variation variation)
      : test_(std::move(test)), variation_(variation), oracle_(oracle_database()) {
    oracle_.run("DROP SCHEMA IF EXISTS example CASCADE; CREATE SCHEMA example; USE example");
    // DuckDB 2.0.0 returns wrong rows without this and the plan rewrites; see docs/internals.md.
    oracle_.run("SET force_update_to_del_and_insert = true");
    // Without the optimizer, the oracle shares none of its faults with Ingot.
    oracle_.run("PRAGMA disable_optimizer");
  }

  Outcome run() {
    try {
      // The earlier cases' tables expire, or else each checkpoint would vacuum them all.
      spark_clock()->advance(std::chrono::days(2));
      open("CREATE OR REPLACE DATABASE example");
      on_oracle(test_.zone_setting());
      for (const auto& table : test_.tables) on_both(table);
      for (const auto& load : test_.loads) on_both(load.text());
      recompute();
      for (const auto& definition : test_.definitions)
        session_->execute(create_statement(definition));
      compare("");
      for (const auto& step : test_.steps) take(step);
      if (variation_ == Variation::Tracing) trace();
    } catch (const Error& error) {
      outcome_.refused =
          instance_ && instance_->warehouse.capabilities().most_local_bytes && is_refusal(error);
      if (!outcome_.abandoned && !outcome_.refused) outcome_.failure = error.message();
    }
    outcome_.spark_statements = spark_statements.exchange(0);
    return outcome_;
  }

 private:
  // Spark refuses a definition at its creation, and a NaN when it has to write one as text.
  bool is_refusal(const Error& error) const {
    return (error.kind() == ErrorKind::Unsupported && outcome_.compared == 0) ||
           error.message().ends_with("writing this number as text: NaN");
  }

  void open(const std::string& preparation) {
    session_.reset();
    instance_.reset();
    instance_ = warehouse_for(test_, folder_);
    session_ = std::make_unique<session::Session>(*instance_,
                                                  session::SessionOptions{sql::Dialect::DuckDB});
    testing::run(*session_,
                 preparation + "; USE DATABASE " + database_name_ + "; " + test_.zone_setting());
  }

  void take(const Step& step) {
    if (step.statement == kReopen) return open("SELECT 1");
    if (step.statement.starts_with(kSetExecutor))
      return static_cast<void>(session_->execute(step.statement));
    step.statement.empty() ? refresh(step) : on_both(step.text());
  }

  duck::Result on_oracle(const std::string& statement) {
    outcome_.abandoned = true;
    duck::Result result = oracle_.run(statement);
    outcome_.abandoned = false;
    return result;
  }

  void on_both(const std::string& statement) {
    on_oracle(statement);
    session_->execute(statement);
  }

  void recompute() {
    for (const auto& [name, relation] : test_.definitions) {
      const std::string statement = fmt::format("CREATE OR REPLACE TABLE {} AS FROM ({}) LIMIT {}",
                                                name, relation.query(), kTooManyRows);
      outcome_.abandoned = on_oracle(statement).count() == kTooManyRows;
      if (outcome_.abandoned) throw invalid(name + " is too large");
    }
  }

  void redefine() {
    const size_t index = variations_ % originals_.size();
    Definition& definition = test_.definitions[index];
    definition.relation = edited(originals_[index].relation, ++variations_);
    session_->execute(
        replace_all(create_statement(definition), "CREATE DYNAMIC", "CREATE OR ALTER DYNAMIC"));
  }

  void move_to_clone() {
    const std::string original =
        std::exchange(database_name_, "clone" + std::to_string(++variations_));
    session_->execute("CREATE DATABASE " + database_name_ + " CLONE " + original);
    session_->execute("DELETE FROM t0 WHERE v > " + std::to_string(variations_ % 3));
    for (const auto& definition : test_.definitions)
      session_->execute("REFRESH DYNAMIC TABLE " + definition.name);
    session_->execute("USE DATABASE " + database_name_);
  }

  void trace() {
    refresh({});
    const Definition& last = test_.definitions.back();
    const Strings keys = testing::run(*session_, "SELECT min(k) FROM " + last.name);
    if (keys.at(0) == "NULL") return;
    const std::string traced = last.name + " WHERE k = " + sql::to_sql(sql::string(keys[0]));
    const std::string query = "SELECT k, v + 0, s FROM " + traced;
    const Strings before = with_unsigned_keys(plain_rows(oracle_, query));
    for (const auto& counted_rows : testing::run(*session_, "TRACE " + traced)) {
      const std::string table = split(counted_rows, '|').at(1);
      if (table.starts_with('t'))
        keep_only(table, session_->execute(fmt::format("TRACE {} TO {}", traced, table)));
    }
    if (nonmonotonic_depth(last.relation, test_.definitions) > 1) return;
    recompute();
    const Strings after = with_unsigned_keys(plain_rows(oracle_, query));
    if (!std::ranges::includes(after, before))
      throw invalid("from their trace, [" + join(before, ", ") + "] of " + traced + " become [" +
                    join(after, ", ") + "]");
  }

  void keep_only(const std::string& table, std::optional<session::Rows> rows) {
    if (!rows) throw invalid("TRACE gave no result");
    const std::vector<duck::Row> kept = rows->values.all_rows();
    outcome_.narrow_traces +=
        oracle_.run("DELETE FROM " + table).count() > std::ssize(kept) ? 1 : 0;
    for (const duck::Row& row : kept)
      oracle_.run("INSERT INTO " + table + " VALUES (" +
                  join(mapped(row,
                              [](const duck::Cell& cell) {
                                return cell ? sql::to_sql(sql::string(*cell)) : "NULL";
                              }),
                       ", ") +
                  ")");
  }

  void refresh(const Step& step) {
    if (variation_ == Variation::Redefining) redefine();
    if (variation_ == Variation::Cloning) move_to_clone();
    recompute();
    for (const auto& row : testing::run(*session_, step.text())) {
      const std::string action = split(row, '|').at(4);
      outcome_.reused += row.find("it reuses") != std::string::npos ||
                                 row.find("it starts from") != std::string::npos
                             ? 1
                             : 0;
      if (!is_one_of(action, "INCREMENTAL NO_DATA") && variation_ != Variation::Redefining)
        throw invalid("not incremental: " + row);
      ++outcome_.executors[split(row, '|').back()];
    }
    compare(step.refreshed);
  }

  void compare(const std::string& only) {
    for (const auto& definition : test_.definitions) {
      if (!only.empty() && only != definition.name) continue;
      const std::string query = "SELECT k, v + 0, s FROM " + definition.name;
      const Strings expected = with_unsigned_keys(plain_rows(oracle_, query));
      const Strings actual = with_unsigned_keys(testing::run(*session_, query));
      ++outcome_.compared;
      outcome_.compared_with_rows += expected.empty() ? 0 : 1;
      if (actual != expected)
        throw invalid(definition.name + " holds [" + join(actual, ", ") + "], and DuckDB gives [" +
                      join(expected, ", ") + "]");
    }
  }

  Case test_;
  Variation variation_;
  std::vector<Definition> originals_ = test_.definitions;
  size_t variations_ = 0;
  std::string database_name_ = "example";
  TempFolder folder_;
  std::shared_ptr<session::Instance> instance_;
  std::unique_ptr<session::Session> session_;
  duck::Connection oracle_;
  Outcome outcome_;
};

}  // namespace

std::string Relation::from_item() const { return inputs.empty() ? text : "(" + query() + ")"; }

std::string Relation::query() const {
  if (inputs.empty()) return "SELECT k, v, s FROM " + text;
  std::string result = text;
  for (size_t i = 0; i < inputs.size(); ++i)
    result = replace_all(result, "<" + std::to_string(i) + ">", inputs[i].from_item());
  return result;
}

std::string Step::text() const {
  if (!statement.empty()) return statement + join(rows, ", ");
  return refreshed.empty() ? "REFRESH ALL DYNAMIC TABLES" : "REFRESH DYNAMIC TABLE " + refreshed;
}

std::string Case::zone_setting() const { return "SET TimeZone = '" + time_zone + "'"; }

std::string Case::script() const {
  Strings statements = concatenated({zone_setting()}, tables);
  append(statements, mapped(loads, std::mem_fn(&Step::text)));
  append(statements, mapped(definitions, create_statement));
  append(statements, mapped(steps, std::mem_fn(&Step::text)));
  return "-- With batches of " + std::to_string(batch_values) + " values" +
         (index_memory ? ", " + std::to_string(*index_memory) + " bytes for indexes" : "") +
         (reduces_scans ? ", and every table counted as large.\n" : ".\n") +
         join(statements, ";\n") + ";\n";
}

Outcome check(const Case& test, Variation variation) { return Comparison(test, variation).run(); }

}  // namespace ingot::testing::property
