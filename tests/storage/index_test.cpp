#include "support/traced_warehouse.h"

namespace ingot::testing {
namespace {

class Indexes : public TracedWarehouse {
 protected:
  // Three row groups, whose keys are scattered over all of them.
  void create() {
    sql("CREATE TABLE t AS SELECT i AS id, i * 7919 % 30000 AS k, 'text number ' || i AS s FROM "
        "range(300000) r(i);"
        "CREATE TABLE wanted (k BIGINT); CREATE DYNAMIC TABLE d REFRESH_MODE = INCREMENTAL AS FROM "
        "wanted JOIN t USING (k)");
  }

  void probe() {
    sql(fmt::format("INSERT INTO wanted SELECT {} + 300 * i FROM range(100) r(i)", probes_++));
    EXPECT_EQ(refresh("d"), "INCREMENTAL NATIVE");
  }

  Strings kept(const std::string& kind) {
    return sorted(
        sql("SELECT columns FROM sys.indexes WHERE name = 't' AND kind = '" + kind + "'"));
  }

  /// Changes when a checkpoint renumbers the rows of t.
  int64_t addresses() {
    return session_->connection()
        .local()
        .raw()
        .run("SELECT sum(rowid)::BIGINT FROM _ingot.t3")
        .count();
  }

  int probes_ = 0;
};

TEST_F(Indexes, AreBuiltForTheirSecondUseAndSharedBetweenTables) {
  create();
  probe();
  EXPECT_EQ(kept("INDEX"), Strings());
  probe();
  EXPECT_EQ(kept("INDEX"), Strings{"k"});
  EXPECT_EQ(kept("COLUMN"), (Strings{"id", "k", "s"}));
  sql("CREATE DYNAMIC TABLE e AS SELECT id FROM wanted JOIN t ON wanted.k::INT = t.k; DELETE FROM "
      "t WHERE k = 9");
  probe();
  EXPECT_EQ(refresh("e"), "INCREMENTAL NATIVE");
  EXPECT_EQ(kept("INDEX"), Strings{"k"});
}

TEST_F(Indexes, FollowRowsThatACheckpointMoves) {
  create();
  probe();
  int moves = 0;
  for (const char* change : {"DELETE FROM t WHERE id % 100 = 0",
                             "DELETE FROM t WHERE id BETWEEN 130000 AND 260000 AND id % 9 > 0",
                             "INSERT INTO t SELECT -id, k, s FROM t",
                             "DELETE FROM t WHERE id BETWEEN 0 AND 125000", "TRUNCATE t"}) {
    probe();
    sql(change);
    refresh("d");
    const int64_t before = addresses();
    sql("CHECKPOINT");
    moves += addresses() == before ? 0 : 1;
    probe();
  }
  EXPECT_GE(moves, 2);
}

// A checkpoint of DuckDB's newest storage version drops an empty row group without renumbering.
void expect_keyed_writes_after_a_gap(session::Session& session) {
  run(session,
      "CREATE TABLE t AS SELECT i AS id, 0 AS v FROM range(10) r(i); CHECKPOINT;"
      "BEGIN; DELETE FROM t; INSERT INTO t SELECT i, 0 FROM range(130000) r(i); COMMIT; CHECKPOINT;"
      "CREATE DYNAMIC TABLE d AS SELECT sum(a.v) AS n FROM t a JOIN t b USING (id)");
  for (int id = 1; id <= 4; ++id) {
    run(session, fmt::format("UPDATE t SET v = 1 WHERE id = {0}; DELETE FROM t WHERE id = 9{0};"
                             "INSERT INTO t VALUES (-{0}, 1); REFRESH DYNAMIC TABLE d",
                             id));
  }
  EXPECT_EQ(run(session, "SELECT count(*), sum(v), (FROM d) FROM t"), Strings{"130000|8|8"});
}

TEST_F(Indexes, AreRightInMemoryAndInAFileThatDuckdbMade) {
  const std::string made = folder_.file("made.duckdb");
  session_->connection().local().raw().run("ATTACH '" + made +
                                           "' AS made (STORAGE_VERSION 'v2.0.0'); DETACH made");
  for (const std::string& path : {std::string(":memory:"), made}) {
    session::Instance instance({.path = path});
    session::Session session(instance, {sql::Dialect::DuckDB});
    expect_keyed_writes_after_a_gap(session);
  }
}

TEST_F(Indexes, SurviveRollbacksAndChangesOfSchema) {
  create();
  probe();
  probe();
  sql("BEGIN; UPDATE t SET k = 2 WHERE k = 700; DELETE FROM t WHERE k = 2; ROLLBACK");
  probe();
  sql("ALTER TABLE t ADD COLUMN note TEXT; UPDATE t SET k = 3, note = 'moved' WHERE k = 701");
  sql("INSERT INTO wanted VALUES (3)");
  refresh("d");
  probe();
  EXPECT_EQ(sql("SELECT count(*) FROM d WHERE note = 'moved'"), Strings{"20"});
}

TEST_F(Indexes, StayWithinTheirShareOfMemory) {
  constexpr size_t kRoomForOne = size_t{4} * 5'000'000;
  open({.index_memory_limit = kRoomForOne});
  create();
  for (int round = 0; round < 3; ++round) probe();
  EXPECT_EQ(kept("INDEX"), Strings{"k"});
  for (int round = 0; round < 3; ++round) sql(fmt::format("DELETE FROM t WHERE id = {}", round));
  EXPECT_EQ(kept("INDEX"), Strings{"id"});
  probe();
  EXPECT_EQ(sql(fmt::format("SELECT sum(bytes) <= {} FROM sys.indexes", kRoomForOne * 3 / 8)),
            Strings{"true"});
}

TEST_F(Indexes, HoldNothingAfterAnErasure) {
  create();
  probe();
  probe();
  sql("ERASE FROM t WHERE id = 0");
  EXPECT_EQ(kept("COLUMN"), Strings());
  probe();
}

}  // namespace
}  // namespace ingot::testing
