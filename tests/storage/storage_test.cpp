#include <gtest/gtest.h>

#include <csignal>
#include <thread>

#include "sql/print.h"
#include "support/process.h"

namespace ingot::testing {
namespace {

class Storage : public ::testing::Test {
 protected:
  Strings in_new_session(const std::string& script) {
    session::Instance instance({path_});
    session::Session session(instance);
    return run(session, script);
  }

  void in_plain_duckdb(const std::string& script) {
    duck::Database database;
    duck::Connection(database).run("ATTACH " + sql::quote_string(path_) + " AS w; USE w; " +
                                   script);
  }

  std::string error_of(const std::string& script) {
    try {
      in_new_session(script);
    } catch (const Error& error) {
      return error.message();
    }
    return "no error";
  }

  TempFolder folder_;
  std::string path_ = folder_.file("w.ingot");
};

TEST_F(Storage, RefusesOtherFormatsAndOtherFiles) {
  in_new_session("SELECT 1");
  in_plain_duckdb("UPDATE _ingot.format SET version = 99");
  EXPECT_NE(error_of("").find("it has format 99"), std::string::npos);
  path_ = folder_.file("plain.duckdb");
  in_plain_duckdb("CREATE TABLE mine (x INT)");
  EXPECT_NE(error_of("").find("not an Ingot warehouse"), std::string::npos);
  path_ = folder_.write("notes.csv", "a,b\n1,2\n");
  EXPECT_NE(error_of("").find("cannot open"), std::string::npos);
  EXPECT_EQ(read_file(path_), "a,b\n1,2\n");
}

TEST_F(Storage, RowNumbersGoOnAfterReopeningAndAfterARollback) {
  in_new_session("CREATE TABLE t AS SELECT range AS n FROM range(300000)");
  in_new_session("BEGIN; INSERT INTO t VALUES (-1); ROLLBACK; INSERT INTO t VALUES (-2)");
  EXPECT_EQ(in_new_session("INSERT INTO t VALUES (-3); SELECT count(DISTINCT METADATA$ROW_NUMBER), "
                           "max_by(n, METADATA$ROW_NUMBER) FROM t"),
            Strings{"300002|-3"});
}

TEST_F(Storage, VerifyFindsWrongRowsAndForgivesRounding) {
  in_new_session(
      "CREATE DYNAMIC TABLE d AS SELECT range AS k, (range / 3)::FLOAT AS x FROM range(5)");
  in_plain_duckdb(
      "UPDATE _ingot.t3 SET f2 = f2 + CASE f1 WHEN 1 THEN 0.01 ELSE 1e-12 END; DELETE FROM "
      "_ingot.t3 WHERE f1 = 2");
  EXPECT_EQ(in_new_session("VERIFY DYNAMIC TABLE d"), Strings{"public|d|false|2|1|NULL"});
}

TEST_F(Storage, BrokenStateIsLoudAndMended) {
  in_new_session(
      "CREATE TABLE t AS SELECT range AS k FROM range(3); CREATE DYNAMIC TABLE d AS SELECT k FROM "
      "t; DELETE FROM t WHERE k = 1");
  in_plain_duckdb("DELETE FROM _ingot.t4 WHERE f1 >= 1");
  EXPECT_NE(
      in_new_session("REFRESH DYNAMIC TABLE d").at(0).find("FULL|the incremental refresh failed"),
      std::string::npos);
  EXPECT_EQ(in_new_session("SELECT k FROM d ORDER BY k"), (Strings{"0", "2"}));
}

TEST_F(Storage, LatestRowOfAppendsReadsNoHistory) {
  Strings statements;
  session::Instance instance({.trace = [&](const std::string& text, double /*milliseconds*/) {
    statements.push_back(text);
  }});
  session::Session session(instance);
  run(session,
      "CREATE TABLE t AS SELECT range % 3 AS k, range AS seen FROM range(100);"
      "CREATE DYNAMIC TABLE d AS SELECT * FROM t QUALIFY row_number() OVER (PARTITION BY k ORDER "
      "BY seen DESC) = 1;"
      "INSERT INTO t VALUES (0, 500), (1, -1); SET executor = sql");
  statements.clear();
  run(session, "REFRESH DYNAMIC TABLE d");
  std::erase_if(statements, [](const std::string& text) {
    return text.find("_ingot.t3 ") == std::string::npos || text.starts_with("DESCRIBE") ||
           text.starts_with("/*");
  });
  ASSERT_EQ(statements.size(), 1U);
  EXPECT_NE(statements[0].find("_written_in"), std::string::npos);
  EXPECT_EQ(run(session, "SELECT seen FROM d ORDER BY k"), (Strings{"500", "97", "98"}));
}

TEST_F(Storage, FileStopsGrowingUnderSteadyChurn) {
  const auto clock = std::make_shared<FakeClock>();
  session::Instance instance({.path = path_, .clock = clock});
  session::Session session(instance);
  run(session,
      "CREATE TABLE t AS SELECT range AS k, md5(range::VARCHAR) AS v FROM range(20000); CREATE "
      "DYNAMIC TABLE d TARGET_LAG = '1 hour' AS SELECT k, max(v) AS v FROM t GROUP BY k");
  const auto largest_size_over = [&](int rounds) {
    uintmax_t largest = 0;
    for (int round = 0; round < rounds; ++round) {
      clock->advance(std::chrono::hours(8));
      run(session, "UPDATE t SET v = md5(v); REFRESH DYNAMIC TABLE d; CHECKPOINT");
      largest = std::max(largest, std::filesystem::file_size(path_));
    }
    return largest;
  };
  const uintmax_t early = largest_size_over(20);
  EXPECT_LE(largest_size_over(40), early * 5 / 4);
}

TEST_F(Storage, AKilledProcessLosesNoCommitAndAppliesNothingTwice) {
  in_new_session("CREATE TABLE t (x INT); CREATE DYNAMIC TABLE n AS SELECT count(*) AS n FROM t");
  {
    Conversation program({kIngot, "sql", "--format", "csv", "--db", path_},
                         Conversation::Medium::Pipe, folder_.file(""));
    for (int i = 0; i < 100; ++i)
      program.send("INSERT INTO t VALUES (1); REFRESH DYNAMIC TABLE n;\n");
    for (int i = 0; i < 10; ++i) program.await("INCREMENTAL");
    EXPECT_NE(error_of("").find("another process has it open"), std::string::npos);
    program.signal(SIGKILL);
  }
  EXPECT_EQ(in_new_session(
                "REFRESH DYNAMIC TABLE n; SELECT n >= 10, n = (SELECT count(*) FROM t) FROM n"),
            Strings{"true|true"});
}

}  // namespace
}  // namespace ingot::testing
