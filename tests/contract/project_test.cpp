#include <random>

#include "support/contract_folder.h"
#include "support/shared_data.h"

namespace ingot::testing {
namespace {

constexpr const char* kOrders = R"(version: 1.0.0
info: {title: Orders, target_layer: silver, table_name: orders}
primary_key: [id]
links: [{name: customers, type: table, table: bronze.customers}]
model: {fields: [{name: id, type: int, required: true}, {name: customer, type: string}, {name: amount, type: int}]}
transformations: [{lookup: {field: sk, reference: customers, on: customer, key: name, value: sk, default_value: -1}}]
quality: {row_rules: [{range: {field: amount, min: 0}}]}
lineage: {enabled: true}
)";

class ContractProject : public ContractFolder {
 protected:
  void write_pipeline(const std::string& rest) const {
    write("orders.yaml", kOrders + rest);
    write("tables.sql",
          "CREATE SCHEMA bronze; CREATE SCHEMA gold;\nCREATE TABLE bronze.customers (name TEXT, sk "
          "INT); INSERT INTO bronze.customers VALUES ('ann', 1);\n"
          "CREATE TABLE bronze.orders (id INT, customer TEXT, amount TEXT);\nCREATE DYNAMIC TABLE "
          "gold.totals TARGET_LAG = '1 hour' AS SELECT sk, sum(amount) AS total FROM silver.orders "
          "GROUP BY sk;");
  }

  void expect_incremental() {
    for (const auto& row : run())
      EXPECT_TRUE(!row.starts_with("refresh") || row.ends_with("INCREMENTAL") ||
                  row.ends_with("NO_DATA"))
          << last_.out;
    EXPECT_EQ(last_.out.find("REBUILT"), std::string::npos) << last_.out;
  }

  void expect_verified() const {
    for (const auto& row : sql("VERIFY ALL DYNAMIC TABLES"))
      EXPECT_NE(split(row, ',').at(2), "false") << row;
  }
};

TEST_F(ContractProject, AFileWithTheKeyReleasesARowWhoseTimeWasBad) {
  for (const std::string rest : {"materialization: {strategy: scd2, scd2: {timestamp_field: at}}",
                                 "transformations: [{deduplicate: {on: [id], sort_by: [at]}}]"}) {
    std::filesystem::remove_all(folder_.file("p"));
    std::filesystem::remove(folder_.file("warehouse.ingot"));
    write("t.yaml",
          "version: 1.0.0\nsource: {type: landing, path: in}\nprimary_key: [id]\n"
          "model: {fields: [{name: id, type: int}, {name: owner's name, type: string}, {name: at, "
          "type: date}]}\n" +
              rest);
    write("in/a.csv", "id,owner's name,at\n1,a,2024-01-01\n1,b,soon\n2,c,soon\n");
    run();
    EXPECT_EQ(sql("SELECT id FROM t_quarantine"), (Strings{"1", "2"})) << rest;
    write("in/b.csv", "id,owner's name,at\n1,b,2024-02-01\n");
    run();
    EXPECT_EQ(sql("SELECT id FROM t_quarantine"), Strings{"2"}) << rest;
  }
}

TEST_F(ContractProject, FollowsALinkThatGainsTextAndStaysIncrementalOverDates) {
  write("t.yaml",
        "version: 1.0.0\nsource: {type: landing, path: in}\nlinks: [{name: r, path: r.csv}]\n"
        "transformations: [{date_range_explode: {output: day, start_col: a, end_col: a}}]\n"
        "quality: {row_rules: [{referential_integrity: {field: code, reference: r, key: k}}]}");
  write("r.csv", "k\n1\n");
  EXPECT_EQ(ingot({"check", "p"}).code, 0);
  write("in/a.csv", "code,a\n1,2024-01-01\nA1,2024-01-01\n");
  run();
  EXPECT_EQ(sql("SELECT code FROM t"), Strings{"1"});
  write("r.csv", "k\n1\nA1\n");
  run();
  EXPECT_EQ(sql("SELECT code FROM t"), (Strings{"1", "A1"}));
  write("in/b.csv", "code,a\nA1,2024-01-02\n");
  expect_incremental();
}

TEST_F(ContractProject, ClosesTheCorrectionLoopOnFiles) {
  write_pipeline("source: {type: landing, path: landing}");
  write("landing/m.csv", "id,customer,amount\n1,ann,10\n2,ann,lots\n3,bo,5\n4,ann,-1\n5\n");
  EXPECT_EQ(ingot({"check", "p"}).code, 0);
  EXPECT_TRUE(contains(run(), "check silver.orders PASSED"));
  EXPECT_EQ(sql("FROM gold.totals"), (Strings{"-1,5", "1,10"}));
  EXPECT_EQ(sql("SELECT id, amount, _source_text, _lakelogic_source FROM silver.orders_quarantine"),
            (Strings{",,5,landing/m.csv", "2,lots,,landing/m.csv", "4,-1,,landing/m.csv"}));
  const Strings stamp = sql("SELECT _lakelogic_run_id FROM silver.orders WHERE id = 1");

  write("landing/a_correction.csv", "id,customer,amount\n2,ann,20\n");
  sql("INSERT INTO bronze.customers VALUES ('bo', 2); DELETE FROM bronze.orders_raw WHERE "
      "_load_error IS NOT NULL");
  expect_incremental();
  EXPECT_EQ(sql("FROM gold.totals"), (Strings{"1,30", "2,5"}));
  EXPECT_EQ(sql("SELECT id FROM silver.orders_quarantine"), Strings{"4"});
  EXPECT_EQ(sql("SELECT _lakelogic_run_id FROM silver.orders WHERE id = 1"), stamp);
  EXPECT_EQ(sql("SELECT rows_read, rows_good, rows_quarantined, rows_deduplicated FROM "
                "sys.quality_history WHERE kind = 'reconciliation'"),
            (Strings{"5,2,3,0", "5,3,1,1"}));

  edit("orders.yaml", "min: 0", "min: -5, max: 15");
  run();
  EXPECT_EQ(sql("FROM gold.totals"), (Strings{"1,9", "2,5"}));
  EXPECT_EQ(sql("SELECT amount FROM silver.orders_quarantine"), Strings{"20"});
  expect_verified();
}

TEST_F(ContractProject, AnAppendTableHealsAndKeepsItsRows) {
  write_pipeline("source: {type: table, path: bronze.orders}\nmaterialization: {strategy: append}");
  run();
  sql("INSERT INTO bronze.orders VALUES (1, 'ann', '10'), (2, 'bo', '5'), (3, 'ann', 'x')");
  expect_incremental();
  sql("UPDATE bronze.orders SET amount = '7' WHERE id = 3; DELETE FROM bronze.orders WHERE id = 1; "
      "INSERT INTO bronze.customers VALUES ('bo', 2)");
  expect_incremental();
  EXPECT_EQ(sql("FROM gold.totals"), (Strings{"1,17", "2,5"}));
  edit("orders.yaml", "min: 0", "min: 6");
  run();
  EXPECT_EQ(sql("FROM gold.totals"), Strings{"1,17"});
  edit("orders.yaml", "materialization: {strategy: append}", "");
  expect_refusal("--rebuild silver.orders");
  run({"--rebuild", "silver.orders"});
  EXPECT_EQ(sql("FROM gold.totals"), Strings{"1,7"});
}

TEST_F(ContractProject, DatasetRulesFollowTheChange) {
  write_pipeline("source: {type: table, path: bronze.orders}");
  edit("orders.yaml", "quality: {",
       "quality: {dataset_rules: [{null_ratio: {field: customer, max: 0.5}}, {name: total, sql: "
       "'sum(amount)'}, "
       "{name: usual, sql: 'mode(amount)'}], ");
  run();
  const auto values_after = [&](const std::string& change) {
    sql(change);
    expect_incremental();
    return sql(
        "SELECT rule, value FROM sys.quality_history WHERE kind = 'dataset' "
        "QUALIFY rank() OVER (ORDER BY refresh_id DESC) = 1 ORDER BY rule");
  };
  EXPECT_EQ(values_after("INSERT INTO bronze.orders SELECT i, IF(i % 4 = 0, NULL, 'ann'), '2' FROM "
                         "range(2000) r(i)"),
            (Strings{"customer_null_ratio,0.25", "id_unique,0.0", "total,4000.0", "usual,2.0"}));
  EXPECT_EQ(values_after("UPDATE bronze.orders SET id = 7, amount = '3' WHERE id IN (8, 9)"),
            (Strings{"customer_null_ratio,0.25", "id_unique,2.0", "total,4002.0", "usual,2.0"}));
  EXPECT_EQ(values_after("DELETE FROM bronze.orders WHERE id > 7"),
            (Strings{"customer_null_ratio,0.3", "id_unique,2.0", "total,22.0", "usual,2.0"}));
  expect_verified();
}

TEST_F(ContractProject, DatasetRulesOfMergeAndScd2ReadStagesAndNotTheTable) {
  write_pipeline("source: {type: table, path: bronze.orders}\nmaterialization: {strategy: merge}");
  edit("orders.yaml", "quality: {",
       "quality: {dataset_rules: [{unique: customer}, {name: total, sql: 'sum(amount)'}], ");
  const auto values_after = [&](const std::string& change) {
    sql(change);
    run();
    return sql(
        "SELECT value FROM sys.quality_history WHERE kind = 'dataset' "
        "QUALIFY rank() OVER (ORDER BY refresh_id DESC) = 1 ORDER BY rule");
  };
  for (const char* strategy : {"merge", "scd2"}) {
    edit("orders.yaml", "strategy: merge", std::string("strategy: ") + strategy);
    run({"--rebuild", "silver.orders"});
    EXPECT_EQ(
        values_after("INSERT INTO bronze.orders SELECT i, 'c' || i, '2' FROM range(2000) r(i)"),
        (Strings{"0.0", "4000.0"}));
    EXPECT_EQ(
        values_after("UPDATE bronze.orders SET customer = 'c1', amount = '3' WHERE id IN (8, 9)"),
        (Strings{"2.0", "4002.0"}));
    sql("INSERT INTO bronze.orders VALUES (-2, 'other', '0')");
    run({"--trace"});
    expect_said("(SELECT _0 FROM _stored_measures)");
    expect_said("(SELECT _1 FROM _stored_measures)");
    EXPECT_EQ(values_after("ERASE FROM bronze.orders WHERE id = 9"), (Strings{"1.0", "3999.0"}));
    EXPECT_EQ(values_after("INSERT INTO bronze.orders VALUES (-1, 'new', '10')"),
              (Strings{"1.0", "4009.0"}));
    sql("DELETE FROM bronze.orders");
  }
}

TEST_F(ContractProject, AnEditedLimitInADatasetRuleCounts) {
  write_pipeline("source: {type: table, path: bronze.orders}\nmaterialization: {strategy: merge}");
  edit("orders.yaml", "quality: {",
       "quality: {dataset_rules: [{name: top, sql: 'SELECT sum(id) FROM (FROM source ORDER BY id "
       "DESC LIMIT 1)'}], ");
  run();
  sql("INSERT INTO bronze.orders SELECT i, 'ann', '2' FROM range(10) r(i)");
  run();
  edit("orders.yaml", "LIMIT 1", "LIMIT 2");
  run();
  EXPECT_EQ(sql("SELECT value FROM sys.quality_history WHERE rule = 'top' ORDER BY refresh_id DESC "
                "LIMIT 2"),
            (Strings{"17.0", "9.0"}));
}

TEST_F(ContractProject, AHistoryFollowsUpdatesAndAGateHoldsItBack) {
  write_pipeline("source: {type: table, path: bronze.orders}\nmaterialization: {strategy: scd2}");
  edit("orders.yaml", "quality: {",
       "quality: {on_dataset_failure: stop, dataset_rules: [{row_count_between: {max: 1}}], ");
  run();
  for (const char* change : {"INSERT INTO bronze.orders VALUES (1, 'ann', '10')",
                             "UPDATE bronze.orders SET amount = '11'"}) {
    sql(change);
    expect_incremental();
  }
  const Strings history{"10,false", "11,true"};
  sql("INSERT INTO bronze.orders VALUES (2, 'ann', '1')");
  EXPECT_TRUE(contains(run({}, 3), "check silver.orders STOPPED"));
  EXPECT_EQ(sql("SELECT amount, is_current FROM silver.orders"), history);
  sql("DELETE FROM bronze.orders WHERE id = 2");
  run();
  EXPECT_EQ(sql("SELECT amount, is_current FROM silver.orders"), history);
}

TEST_F(ContractProject, ReadsADynamicTableAndReleasesRowsThatWaitForAKey) {
  write("a.sql",
        "CREATE TABLE keys (k INT); CREATE TABLE facts (k INT); INSERT INTO facts VALUES "
        "(1);\nCREATE DYNAMIC TABLE next TARGET_LAG = DOWNSTREAM AS SELECT k + 1 AS k FROM facts;");
  write("c.yaml",
        "version: 1\ninfo: {target_layer: gold, table_name: g}\ntarget_lag: 5 minutes\nsource: "
        "{type: table, path: next}\nquality: {row_rules: [{referential_integrity: {field: k, "
        "reference: keys, key: k}}]}");
  run();
  EXPECT_EQ(sql("SELECT k FROM gold.g_quarantine"), Strings{"2"});
  sql("INSERT INTO keys VALUES (2); REFRESH DYNAMIC TABLE gold.g");
  EXPECT_EQ(sql("SELECT k, (SELECT count(*) FROM gold.g_quarantine) FROM gold.g"), Strings{"2,0"});
}

TEST_F(ContractProject, ADeduplicatingContractGivesTampaBayItsTrueSeason) {
  const std::filesystem::path data = INGOT_ROOT "/../shared/nhl";
  REQUIRE_SHARED_DATA(data);
  write("load.sql", replace_all(replace_all(read_file(data / "load.sql"), "'data/",
                                            "'" + (data / "data/").string()),
                                "nhl_game_data.game AS", "nhl_game_data.unused AS"));
  write("game.yaml",
        "version: 1\ninfo: {target_layer: nhl_game_data, table_name: game}\nsource: {type: "
        "landing, path: " +
            (data / "data/game.csv").string() +
            "}\nprimary_key: [game_id]\ntransformations: [{deduplicate: {on: [game_id], sort_by: "
            "[date_time_GMT]}}]");
  write("pipeline.sql", read_file(data / "pipeline.sql"));
  run();
  EXPECT_EQ(sql("SELECT games_played, wins, losses, points FROM gold.team_season_summary WHERE "
                "season = 20192020 AND team_abbr = 'TBL'"),
            Strings{"95,61,34,122"});
}

class ContractProperty : public ContractFolder, public ::testing::WithParamInterface<int> {
 protected:
  std::string any(const Strings& choices) { return choices[random_() % choices.size()]; }

  std::string contract() {
    const Strings strategies{"", "materialization: {strategy: append}",
                             "materialization: {strategy: merge}",
                             "materialization: {strategy: merge, merge_dedup_guard: true}",
                             "materialization: {strategy: scd2, scd2: {timestamp_field: day}}"};
    Strings steps;
    for (const char* step :
         {"{upper: {fields: [tag]}}", "{filter: \"tag IS DISTINCT FROM 'c'\"}",
          "{deduplicate: {on: [id], sort_by: [day]}}",
          "{lookup: {field: sk, reference: dim, on: n, key: n, value: sk, default_value: -1}}",
          "{sql: 'SELECT *, n * 2 AS twice FROM source WHERE id <> 4'}",
          "{sql: 'SELECT id, n, lower(tag) AS tag, day FROM source'}"}) {
      if (random_() % 2 == 0) steps.emplace_back(step);
    }
    return "version: 1\ninfo: {target_layer: silver, table_name: t}\nsource: {type: landing, path: "
           "in}\nlinks: [{name: dim, path: dim}]\nprimary_key: [id]\n"
           "model: {fields: [{name: id, type: int}, {name: n, type: int}, {name: tag, type: "
           "string}, {name: day, type: date}]}\ntransformations: [" +
           join(steps, ", ") + "]\nquality: {row_rules: [" +
           any({"{range: {field: n, max: 10}}",
                "{referential_integrity: {field: n, reference: dim, key: n}}", "{not_null: tag}"}) +
           "]}\n" + strategies[static_cast<size_t>(GetParam()) % strategies.size()];
  }

  void land(int round) {
    std::string rows = "id,n,tag,day\n";
    for (int row = 0; row < 6; ++row)
      rows += any({"1", "2", "3", "4", "5", "", "x"}) + "," +
              any({"1", "2", "9", "10", "11", "", "?"}) + "," + any({"a", "b", "c", ""}) +
              any({",2024-01-01", ",2024-01-02", ",2024-01-03", ",2024-01-04", ",", ""}) + "\n";
    write("in/" + std::to_string(round) + ".csv", rows);
    write("dim/" + std::to_string(round) + ".csv",
          "n,sk\n" + any({"1", "2", "9", "10"}) + "," + std::to_string(round) + "\n");
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(ContractProperty, IncrementalRunsEqualOneRunOverAllTheData) {
  const std::string text = contract();
  SCOPED_TRACE(text);
  write("t.yaml", text);
  for (int round = 1; round <= 4; ++round) {
    land(round);
    run();
    EXPECT_TRUE(round == 1 || last_.out.find(",FULL,") == std::string::npos) << last_.out;
  }
  last_ = ingot({"run", "-c", "p/t.yaml", "--materialize", "--materialize-target", "all.csv",
                 "--output-bad", "bad.csv"});
  ASSERT_EQ(last_.code, 0) << last_.err;
  EXPECT_EQ(sql("FROM silver.t"), sorted(rows_of(read_file(folder_.file("all.csv")))));
  EXPECT_EQ(sql("SELECT id, n, _source_line, to_json(_lakelogic_errors) FROM silver.t_quarantine"),
            sql("SELECT id, n, _source_line, _lakelogic_errors FROM read_csv('bad.csv', "
                "all_varchar = true)"));
}

INSTANTIATE_TEST_SUITE_P(Seeds, ContractProperty, ::testing::Range(0, 10));

}  // namespace
}  // namespace ingot::testing
