#include "support/traced_warehouse.h"

namespace ingot::testing {
namespace {

class Native : public TracedWarehouse {
 protected:
  Native() {
    sql("CREATE TABLE t AS SELECT i AS id, (i % 700)::INT AS k, (i * 7 % 13)::INT AS v, 'w' || i % "
        "5 AS s "
        "FROM range(7000) r(i);"
        "CREATE TABLE u AS SELECT i AS k, i % 3 AS tier, 'n' || i AS name FROM range(50, 800) "
        "r(i)");
  }

  void change(int round) {
    sql(replace_all(
        "INSERT INTO t VALUES (-1 - ?, 60 + ?, 12, 'w1'), (-9 - ?, NULL, NULL, NULL), (-20 - ?, "
        "750, 0, '');"
        "UPDATE t SET v = v + 1, k = k + 1 WHERE id % 1500 = ?; DELETE FROM t WHERE k = 100 + ?;"
        "UPDATE u SET tier = tier + 1 WHERE k = 200 + ?; DELETE FROM u WHERE k = 300 + ?;"
        "INSERT INTO u VALUES (?, 1, 'new')",
        "?", std::to_string(round)));
  }

  void expect_executor(const Strings& queries, const std::string& executor) {
    for (size_t i = 0; i < queries.size(); ++i)
      sql(fmt::format("CREATE DYNAMIC TABLE d{} AS {}", i, queries[i]));
    for (int round = 0; round < 3; ++round) {
      change(round);
      for (size_t i = 0; i < queries.size(); ++i)
        EXPECT_EQ(refresh(fmt::format("d{}", i)), "INCREMENTAL " + executor) << queries[i];
    }
  }

  std::string explained(const std::string& table) {
    return join(sql("EXPLAIN REFRESH DYNAMIC TABLE " + table), "\n");
  }
};

TEST_F(Native, RunsEveryKindOfJoinAndSubquery) {
  expect_executor(
      {"SELECT id, name FROM t JOIN u USING (k)", "SELECT id, name FROM t FULL JOIN u USING (k)",
       "SELECT id, name FROM t JOIN u ON 'n' || t.k = u.name AND v > tier",
       "SELECT id, name FROM t LEFT JOIN u ON t.k::DOUBLE IS NOT DISTINCT FROM u.k",
       "SELECT * FROM u ANTI JOIN t USING (k)", "SELECT id FROM t WHERE k NOT IN (SELECT k FROM u)",
       "SELECT name, (SELECT max(v) FROM t WHERE t.k = u.k) AS most FROM u",
       "SELECT name, id FROM u, LATERAL (SELECT id FROM t WHERE t.k = u.k ORDER BY v, id LIMIT 2)",
       "SELECT x.id, y.id AS before FROM t x ASOF LEFT JOIN t y ON x.k = y.k AND x.id > y.id",
       "SELECT id, n FROM t, range(v % 3) r(n)",
       "SELECT id, unnest([v, k]) AS a, unnest([s]) AS b FROM t"},
      "NATIVE");
}

TEST_F(Native, RunsAggregatesSetOperationsAndWindows) {
  expect_executor(
      {("SELECT k, sum(v) AS a, min(s) AS b, avg(v) FILTER (v > 2) AS c FROM t GROUP BY ROLLUP (k) "
        "HAVING grouping(k) = 0"),
       ("SELECT k, median(v) AS a, count(DISTINCT s) AS b, list(v ORDER BY id DESC) AS c, "
        "geomean(v + 1) AS d FROM t GROUP BY k"),
       "SELECT tier, name, max(v) AS most FROM t LEFT JOIN u USING (k) GROUP BY ALL",
       "SELECT DISTINCT [k, v] AS pair, to_days(v) AS span FROM t",
       "SELECT k FROM t EXCEPT ALL SELECT k FROM u",
       "SELECT * FROM t QUALIFY row_number() OVER (PARTITION BY k ORDER BY id DESC) = 1",
       "SELECT id FROM t ORDER BY v DESC, id LIMIT 5 OFFSET 2",
       ("SELECT id, dense_rank() OVER w AS a, percent_rank() OVER w AS b, cume_dist() OVER w AS c, "
        "sum(v) OVER w AS d FROM t WINDOW w AS (PARTITION BY k ORDER BY s NULLS FIRST)"),
       ("SELECT id, ntile(3) OVER w AS a, lag(s, 2, 'none') OVER w AS b, nth_value(v, 2) OVER w AS "
        "c, min(v) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) AS d FROM t WINDOW w AS "
        "(PARTITION BY k ORDER BY id)"),
       "SELECT id FROM t WHERE to_timestamp(id * 1000000) < now()",
       ("WITH RECURSIVE r(k) AS (SELECT min(k) FROM u UNION SELECT u.k FROM r JOIN u ON u.k = r.k "
        "+ "
        "100) FROM r")},
      "NATIVE");
}

TEST_F(Native, RunsAnOperatorWithNoNativeFormAsOneStatement) {
  expect_executor(
      {"SELECT id, sum(v) OVER (PARTITION BY k ORDER BY id RANGE 800 PRECEDING) AS near FROM t",
       "SELECT id, len(list(DISTINCT v) OVER (PARTITION BY k ORDER BY id)) AS seen FROM t",
       "SELECT id, n, place FROM t, unnest([v, k]) WITH ORDINALITY r(n, place)",
       ("WITH RECURSIVE r(k) AS (SELECT min(k) FROM u UNION SELECT min(u.k) FROM r JOIN u ON u.k > "
        "r.k + "
        "100) FROM r")},
      "MIXED");
  EXPECT_TRUE(explained("d3").find("needed SQL, because the step of its recursive CTE") !=
              std::string::npos);
}

TEST_F(Native, LeavesToSqlWhatItCannotCompareOrHold) {
  open({.most_batch_values = 20'000});
  expect_executor({"SELECT k, max(TIMETZ '10:00:00+01' + to_hours(v)) AS latest FROM t GROUP BY k",
                   "SELECT s, mad(v) AS spread FROM t GROUP BY s"},
                  "SQL");
  EXPECT_TRUE(explained("d0").find("Executor: SQL, because it has values of type TIME") !=
              std::string::npos);
  EXPECT_TRUE(explained("d1").find("needed SQL, because one of its steps has more than") !=
              std::string::npos);
}

TEST_F(Native, LeavesToSqlWhatItCannotSortOrEvaluate) {
  std::string cleaned = "SELECT s FROM t";
  for (int level = 0; level < 14; ++level)
    cleaned = fmt::format("SELECT CASE WHEN s = 'q{}' THEN upper(s) ELSE s END AS s FROM ({})",
                          level, cleaned);
  expect_executor(
      {("SELECT id, rank() OVER (PARTITION BY k ORDER BY [if(v > 6, to_days(1), to_hours(24))]) AS "
        "r FROM t"),
       "SELECT id FROM t JOIN u ON t.k = CASE WHEN u.k < 0 THEN error('negative') ELSE u.k END",
       "SELECT name FROM u JOIN (" + cleaned + ") c ON c.s = u.name"},
      "SQL");
}

TEST_F(Native, AStepOfZeroFailsAsInAQuery) {
  sql("CREATE TABLE steps (n INT); CREATE DYNAMIC TABLE d AS FROM steps, range(0, 5, n); INSERT "
      "INTO steps VALUES (0)");
  EXPECT_NE(error_of("REFRESH DYNAMIC TABLE d"), "no error");
}

TEST_F(Native, TheSizeOfTheChangeOrTheSettingChoosesTheExecutor) {
  const std::string large = "INSERT INTO t SELECT i, 1, 1, 'x' FROM range(60000) r(i)";
  sql("CREATE DYNAMIC TABLE d REFRESH_MODE = INCREMENTAL AS SELECT k, count(*) AS n FROM t GROUP "
      "BY k");
  EXPECT_EQ(refresh("d"), "NO_DATA NULL");
  sql(large);
  EXPECT_EQ(refresh("d"), "INCREMENTAL SQL");
  sql(large + "; SET executor = native");
  EXPECT_EQ(refresh("d"), "INCREMENTAL NATIVE");
  sql("DELETE FROM t WHERE id = 5; SET executor = 'sql'");
  EXPECT_EQ(refresh("d"), "INCREMENTAL SQL");
  EXPECT_EQ(sql("SELECT executor FROM sys.refresh_history ORDER BY refresh_id"),
            (Strings{"SQL", "NULL", "SQL", "NATIVE", "SQL"}));
  EXPECT_EQ(error_of("SET executor = fast"), "'fast' is not an executor");
  EXPECT_EQ(sql("SET executor = sql; SELECT $executor"), Strings{"sql"});
  EXPECT_EQ(sql("SET executor = 'Ann'; SELECT $executor"), Strings{"Ann"});
}

TEST_F(Native, AGraphOfSmallChangesIsOneCommitAndNoStatement) {
  sql("CREATE DYNAMIC TABLE a AS SELECT id, v, tier FROM t JOIN u USING (k);"
      "CREATE DYNAMIC TABLE b AS SELECT tier, sum(v) AS total FROM a GROUP BY tier;"
      "CREATE DYNAMIC TABLE c AS SELECT id, total FROM a JOIN b USING (tier) WHERE id % 1000 = 0");
  for (int round = 0; round < 3; ++round) {
    change(round);
    sql("REFRESH ALL DYNAMIC TABLES");
  }
  change(3);
  EXPECT_EQ(statements_of("REFRESH ALL DYNAMIC TABLES"), Strings());
  EXPECT_EQ(sql("SELECT count(DISTINCT start_time) FROM (FROM sys.refresh_history ORDER BY "
                "refresh_id DESC LIMIT 3)"),
            Strings{"1"});
  EXPECT_EQ(refresh("c"), "NO_DATA NULL");
}

TEST_F(Native, ATableThatFailsIsLeftOutOfItsGroup) {
  sql("CREATE TABLE x AS SELECT '1' AS s; CREATE DYNAMIC TABLE copied AS FROM x;"
      "CREATE DYNAMIC TABLE numbers AS SELECT s::INT AS n FROM copied;"
      "CREATE DYNAMIC TABLE doubled AS SELECT 2 * n AS n FROM numbers;"
      "CREATE DYNAMIC TABLE counted AS SELECT count(*) AS n FROM copied; INSERT INTO x VALUES "
      "('two')");
  EXPECT_TRUE(error_of("REFRESH ALL DYNAMIC TABLES").starts_with("refresh of numbers failed"));
  EXPECT_EQ(
      sorted(sql("SELECT name, state FROM sys.refresh_history WHERE refresh_trigger = 'MANUAL'")),
      (Strings{"copied|SUCCEEDED", "counted|SUCCEEDED", "doubled|UPSTREAM_FAILED",
               "numbers|FAILED"}));
  EXPECT_EQ(sql("SELECT (FROM counted), (FROM doubled)"), Strings{"2|2"});
}

}  // namespace
}  // namespace ingot::testing
