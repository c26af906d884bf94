#include <array>
#include <thread>

#include "support/traced_warehouse.h"

namespace ingot::testing {
namespace {

class DirectWrites : public TracedWarehouse {
 protected:
  /// The table's rows and changes after the statement, or else its error.
  Strings outcome_of(const std::string& statement, const char* executor) {
    sql(fmt::format("SET executor = {}; BEGIN", executor));
    const std::string error = error_of(statement);
    const int64_t affected = session_->state().rows_affected;
    Strings rows = error == "no error"
                       ? concatenated(sorted(sql("SELECT * FROM t")), {std::to_string(affected)})
                       : Strings{error};
    sql("ROLLBACK");
    return rows;
  }

  void expect_same_on_both(const std::string& statement) {
    EXPECT_EQ(outcome_of(statement, "native"), outcome_of(statement, "sql")) << statement;
  }
};

TEST_F(DirectWrites, ConstantsMeanWhatTheDialectSays) {
  const Strings constants = split(
      "0|-0|-0.0|007|(-12)|1.5|1.50|1.255|99999999999|1e2|0.1234567890123456789|'5'|' "
      "5'|'1.5'|''|'a''b'|'long text'|"
      "NULL|true|'t'|'2026-02-28'|'2026-02-30'|'2026-02-28 10:30:00.25'|DATE '2026-02-28'|"
      "'2026-02-28 10:30:00'::TIMESTAMP|CAST('1.5' AS DOUBLE)|CAST('t' AS BOOLEAN)|1 + 1",
      '|');
  for (const char* dialect : {"snowflake", "singdata", "duckdb", "postgres"}) {
    for (const char* type :
         {"INT", "DECIMAL(6, 2)", "DOUBLE", "VARCHAR(4)", "BOOLEAN", "DATE", "TIMESTAMP"}) {
      sql(fmt::format("SET dialect = {}; DROP TABLE IF EXISTS t; CREATE TABLE t (c {})", dialect,
                      type));
      for (const auto& constant : constants) {
        const std::string insert = fmt::format("INSERT INTO t VALUES ({})", constant);
        statements_.clear();
        const Strings direct = outcome_of(insert, "native");
        const bool ran_query = std::ranges::any_of(
            statements_, [](const auto& text) { return text.starts_with("INSERT"); });
        if (!ran_query && direct.size() > 1) {
          EXPECT_EQ(direct, outcome_of(insert, "sql")) << dialect << " " << type << " " << constant;
        }
      }
    }
  }
}

TEST_F(DirectWrites, EditsByKeyEqualThoseByQuery) {
  open({.large_row_count = 0});
  sql("CREATE TABLE t (id INT NOT NULL, part TEXT, v DOUBLE DEFAULT 2.5, tags TEXT[]);"
      "INSERT INTO t SELECT i // 2, 'p' || i % 3, i, [i::TEXT] FROM range(20) r(i);"
      "CREATE TABLE s AS FROM (VALUES (1::BIGINT, 10), (50, 20), (NULL, 30), (9000000000, 40)) "
      "s(id, v)");
  for (const char* statement :
       {"INSERT INTO t (part, id) VALUES ('x', 1), (NULL, 2)",
        "INSERT INTO t (part) VALUES ('x')",
        "INSERT INTO t (id, id) VALUES (1, 2)",
        "INSERT INTO t (id) VALUES (1), (2, 3)",
        "DELETE FROM t WHERE id IN (1, 3, 3, 77)",
        "DELETE FROM t x WHERE x.id = 1 AND part = 'p0'",
        "DELETE FROM t WHERE id = 1 OR id = 2 AND part = 'p1'",
        "DELETE FROM t WHERE v BETWEEN 1 AND 2 AND id = 1",
        "DELETE FROM t WHERE id = 1 + 1",
        "DELETE FROM t WHERE id = 1 AND id = 2",
        "DELETE FROM t WHERE id = 1.5",
        "DELETE FROM t WHERE id = NULL",
        "DELETE FROM t WHERE id = 99999999999",
        "DELETE FROM t x WHERE t.id = 1",
        "UPDATE t SET v = v * 2 + id, part = 'q', id = 7 WHERE id = 3",
        "UPDATE t SET id = NULL WHERE id = 3",
        ("UPDATE t SET v = DEFAULT, tags = list_transform(tags, v -> v || 'x') WHERE part = 'p1' "
         "AND id IN (0, 2)"),
        "UPDATE t SET v = part::DOUBLE WHERE id = 3",
        "UPDATE t SET v = sum(v) WHERE id = 3",
        "UPDATE t SET v = (SELECT count(*) FROM t) WHERE id = 3",
        "UPDATE t SET v = 1, v = 2 WHERE id = 3",
        "UPDATE t SET v = nope WHERE id = 99",
        "UPDATE t SET v = 0 WHERE id = 3 AND v > (SELECT min(v) + 6 FROM t)",
        ("INSERT INTO t (id) VALUES (40); UPDATE t SET id = 41 WHERE id = 40; DELETE FROM t WHERE "
         "id IN (41, 1)"),
        ("MERGE INTO t USING (FROM s WHERE id < 99) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET "
         "v = s.v WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, s.v)"),
        "MERGE INTO t USING s ON s.id = t.id AND t.part = 'p0' WHEN MATCHED THEN DELETE",
        ("MERGE INTO t USING (SELECT 5 AS id, {'id': 7} AS p) s ON t.id = p.id WHEN MATCHED THEN "
         "DELETE"),
        "MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED BY SOURCE THEN DELETE",
        "MERGE INTO t USING t o ON t.id = o.id WHEN MATCHED THEN UPDATE SET v = o.v"})
    expect_same_on_both(statement);
}

TEST_F(DirectWrites, NeedNoStatementAndKeepTheTablesHistory) {
  sql("CREATE TABLE t AS SELECT i AS id, 0 AS v FROM range(5) r(i); CREATE STREAM changed ON TABLE "
      "t;"
      "UPDATE t SET v = v + 1 WHERE id = 99");
  EXPECT_EQ(statements_of("INSERT INTO t VALUES (7, 7); UPDATE t SET v = v + 1 WHERE id = 1; "
                          "DELETE FROM t WHERE id IN (2)"),
            Strings());
  EXPECT_EQ(
      sorted(sql("SELECT id, v, METADATA$ACTION, METADATA$ISUPDATE FROM changed")),
      (Strings{"1|0|DELETE|true", "1|1|INSERT|true", "2|0|DELETE|false", "7|7|INSERT|false"}));
}

TEST_F(DirectWrites, ComputeNumbersAndTheClockInEachSessionsZone) {
  sql("SET dialect = snowflake; CREATE TABLE t (id INT, n INT AUTOINCREMENT START 10 INCREMENT 5, "
      "seen TIMESTAMP_LTZ DEFAULT CURRENT_TIMESTAMP(), wall TIMESTAMP_NTZ DEFAULT "
      "CURRENT_TIMESTAMP(), twice INT DEFAULT 1 + 1)"
      "ROW_TIMESTAMP = TRUE; INSERT INTO t (id) VALUES (0), (0)");
  EXPECT_EQ(statements_of("INSERT INTO t (id, n) VALUES (0, 20)"), Strings());
  EXPECT_EQ(sql("SELECT n, twice FROM t ORDER BY n"), (Strings{"10|2", "15|2", "20|2"}));
  sql("DELETE FROM t");
  {
    std::array<std::jthread, 4> writers;
    for (int hours = 0; hours < 4; ++hours) {
      writers.at(hours) = std::jthread([&, hours] {
        session::Session own(*instance_);
        own.execute(fmt::format("SET timezone = 'Etc/GMT-{}'", hours));
        for (int n = 0; n < 50; ++n)
          own.execute(fmt::format("INSERT INTO t (id) VALUES ({})", hours));
      });
    }
  }
  EXPECT_EQ(
      sql("SELECT count(DISTINCT n), count_if(datediff(hour, seen::TIMESTAMP_NTZ, wall) = id), "
          "count_if(seen BETWEEN dateadd(minute, -9, CURRENT_TIMESTAMP()) AND CURRENT_TIMESTAMP()) "
          "FROM t"),
      Strings{"200|200|200"});
}

TEST_F(DirectWrites, ConcurrentInsertsShareCommitsAndFailAlone) {
  constexpr int kWriters = 8;
  constexpr int kRows = 100;
  sql("CREATE TABLE t (writer INT, n INT NOT NULL)");
  std::atomic<int> refused = 0;
  {
    std::array<std::jthread, kWriters> writers;
    for (int writer = 0; writer < kWriters; ++writer) {
      writers.at(writer) = std::jthread([&, writer] {
        session::Session own(*instance_);
        for (int n = 0; n < kRows; ++n) {
          try {
            own.execute(fmt::format("INSERT INTO t VALUES ({}, {})", writer,
                                    n == writer ? "NULL" : std::to_string(n)));
          } catch (const Error& error) {
            refused += error.condition() == Condition::NotNullViolation ? 1 : 100;
          }
        }
      });
    }
  }
  EXPECT_EQ(refused, kWriters);
  EXPECT_EQ(sql("SELECT count(*), count(DISTINCT (writer, n)), count(DISTINCT "
                "METADATA$ROW_VERSION) < count(*) FROM t"),
            Strings{fmt::format("{0}|{0}|true", kWriters * (kRows - 1))});
}

}  // namespace
}  // namespace ingot::testing
