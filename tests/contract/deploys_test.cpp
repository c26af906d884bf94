#include "support/contract_folder.h"

namespace ingot::testing {
namespace {

constexpr const char* kPlants =
    "version: 1\nprimary_key: [id]\nmodel: {fields: [{name: id, type: int}, {name: soil, type: "
    "string}, {name: day, type: date}]}\n";

/// What a strategy has recorded, through deploys and reverts.
class Reverts : public ContractFolder, public ::testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    write("a.sql", "CREATE TABLE beds (id INT, soil TEXT, day DATE);");
    deploy("");
    change("INSERT INTO beds VALUES (1, 'clay', '2025-03-01')");
    change("UPDATE beds SET soil = 'loam', day = '2025-04-01'");
  }

  void deploy(const std::string& more) {
    write("plants.yaml", std::string(kPlants) + "source: {type: table, path: beds}\n" + more +
                             "\nmaterialization: " + GetParam());
    run();
  }

  void change(const std::string& statement) {
    sql(statement);
    run();
  }

  Strings rows() const { return sql("FROM plants"); }
};

constexpr const char* kBadDeploys[] = {
    "quality: {row_rules: [{name: never, sql: 'id < 0'}]}", "transformations: [{filter: 'id < 0'}]",
    "quality: {row_rules: [{not_null: day}]}\ntransformations: [{derive: {field: day, sql: "
    "'CAST(NULL AS DATE)'}, phase: pre}]"};

TEST_P(Reverts, ARevertRestoresTheRowsWhetherOrNotTheSourceStillHasThem) {
  const Strings before = rows();
  for (const char* bad : kBadDeploys) {
    deploy(bad);
    EXPECT_FALSE(contains(sql("SELECT soil FROM plants"), "loam")) << bad;
    deploy("");
    EXPECT_EQ(rows(), before) << bad;
  }
  deploy(kBadDeploys[2]);
  change("DELETE FROM beds");
  deploy("");
  EXPECT_EQ(rows(), before);
}

TEST_P(Reverts, ARejectedRowStaysOutUntilItsRuleGoes) {
  const Strings before = rows();
  const std::string rule = "{name: heavy, sql: \"soil <> 'loam'\"}";
  deploy("quality: {row_rules: [" + rule + "]}");
  change("DELETE FROM beds");
  deploy("quality: {row_rules: [{not_null: id}, " + rule + "]}");
  EXPECT_FALSE(contains(sql("SELECT soil FROM plants"), "loam"));
  deploy("quality: {row_rules: [{not_null: id}]}");
  EXPECT_EQ(rows(), before);
}

TEST_P(Reverts, AColumnThatIsDroppedKeepsItsValues) {
  const Strings before = rows();
  deploy("transformations: [{drop: {columns: [soil]}, phase: post}]");
  change("DELETE FROM beds");
  deploy("");
  if (std::string_view(GetParam()) == "{strategy: scd2}") {
    EXPECT_TRUE(contains(sql("SELECT soil, _version FROM plants"), "loam,2"));
  } else {
    EXPECT_EQ(rows(), before);
  }
}

TEST_P(Reverts, ARenameTakesTheHistoryAlong) {
  const Strings before = rows();
  change("DELETE FROM beds");
  edit("plants.yaml", "version: 1", "version: 1\ninfo: {target_layer: garden, table_name: crops}");
  EXPECT_TRUE(contains(run(), "apply garden.crops RENAMED"));
  EXPECT_EQ(sql("FROM garden.crops"), before);
  deploy("");
  EXPECT_EQ(rows(), before);
  EXPECT_EQ(last_.out.find("NOT_IN_PROJECT"), std::string::npos);
}

INSTANTIATE_TEST_SUITE_P(Strategies, Reverts,
                         ::testing::Values("{strategy: append}", "{strategy: merge}",
                                           "{strategy: scd2}",
                                           "{strategy: scd2, scd2: {timestamp_field: day}}"));

class Deploys : public ContractFolder {
 protected:
  void write_plants(const std::string& table, const std::string& path,
                    const std::string& strategy = "") const {
    const Strings name = split(table, '.');
    write("plants.yaml",
          std::string(kPlants) + "info: {target_layer: '" + name[0] + "', table_name: " + name[1] +
              "}\nsource: {type: landing, path: '" + path + "'}\n" +
              (strategy.empty() ? "" : "materialization: {strategy: " + strategy + "}"));
  }

  void land(const std::string& file, const std::string& rows) const {
    write(file, "id,soil,day\n" + rows);
  }

  void archive(const std::string& file) const {
    std::filesystem::remove(folder_.file("p/" + file));
  }
};

TEST_F(Deploys, AVersionOutlivesARuleThatRejectsIt) {
  write("a.sql", "CREATE TABLE beds (id INT, soil TEXT); INSERT INTO beds VALUES (1, 'clay');");
  const std::string contract =
      std::string(kPlants) +
      "source: {type: table, path: beds}\nmaterialization: {strategy: scd2}\n";
  write("plants.yaml", contract);
  run();
  sql("UPDATE beds SET soil = 'loam'");
  run();
  const std::string starts = "SELECT soil, effective_from, _sk FROM plants";
  const Strings before = sql(starts);
  write("plants.yaml", contract + "quality: {row_rules: [{name: never, sql: 'id < 0'}]}");
  run();
  sql("UPDATE beds SET soil = 'sand'");
  run();
  write("plants.yaml", contract);
  run();
  EXPECT_EQ(sql(starts + " WHERE NOT is_current"), before);
  EXPECT_EQ(sql("SELECT soil, _version FROM plants WHERE is_current"), Strings{"sand,3"});
  // Versions from before there was a change time keep their order.
  edit("plants.yaml", "scd2}", "scd2, scd2: {timestamp_field: day}}");
  sql("ALTER TABLE beds ADD COLUMN day DATE; UPDATE beds SET soil = 'peat', day = '2999-01-01'");
  run();
  EXPECT_EQ(sql("SELECT soil FROM plants WHERE is_current"), Strings{"peat"});
}

TEST_F(Deploys, ARevertRestoresTheValuesThatAStepSpoiled) {
  const std::string contract =
      std::string(kPlants) +
      "source: {type: landing, path: in}\nmaterialization: {strategy: merge}\n";
  land("in/a.csv", "1,clay,\n2,loam,\n");
  write("plants.yaml", contract);
  run();
  write("plants.yaml", contract + "transformations: [{derive: {field: soil, sql: 'soil[1]'}}]");
  run();
  land("in/a.csv", "2,loam,\n");
  run();
  EXPECT_EQ(sql("SELECT soil FROM plants"), (Strings{"c", "l"}));
  write("plants.yaml", contract);
  run();
  EXPECT_EQ(sql("SELECT soil FROM plants"), (Strings{"clay", "loam"}));
}

TEST_F(Deploys, ARenameKeepsTheRowsOfArchivedFiles) {
  for (const std::string strategy : {"append", "scd2"}) {
    std::filesystem::remove(folder_.file("warehouse.ingot"));
    write_plants("silver.plants", "in", strategy);
    archive("in/b.csv");
    land("in/a.csv", "1,clay,\n");
    run();
    archive("in/a.csv");
    land("in/b.csv", "1,loam,\n");
    for (const std::string name : {"silver.crops", "clean.crops", "silver.plants"}) {
      write_plants(name, "in", strategy);
      run();
      EXPECT_EQ(sql("SELECT soil FROM " + name), (Strings{"clay", "loam"})) << strategy << name;
    }
  }
}

TEST_F(Deploys, WhatMayBeARenameIsRefusedAndASecondContractIsNone) {
  write_plants("silver.plants", "in", "merge");
  land("in/a.csv", "1,clay,\n");
  land("other/a.csv", "2,sand,\n");
  run();
  write("second.yaml", replace_all(read_file(folder_.file("p/plants.yaml")), "plants", "twins"));
  EXPECT_EQ(ingot({"run", "p/second.yaml"}).code, 0);
  EXPECT_EQ(sql("SELECT count(*) FROM silver.plants, silver.twins"), Strings{"1"});
  write_plants("silver.crops", "other", "merge");
  expect_refusal("silver.crops may be silver.plants under a new name");
  run({"--rebuild", "silver.crops"});
  EXPECT_EQ(last_.err.find("DROP DYNAMIC TABLE"), std::string::npos) << last_.err;
  EXPECT_EQ(sql("SELECT soil FROM silver.crops"), Strings{"sand"});
}

TEST_F(Deploys, ContractsThatShareASourceAreRenamedOneAtATime) {
  const auto write_twin = [&](const std::string& name) {
    write_plants("silver." + name, "in", "scd2");
    write("twin.yaml", read_file(folder_.file("p/plants.yaml")));
  };
  write_twin("twins");
  write_plants("silver.plants", "in", "scd2");
  land("in/a.csv", "1,clay,\n");
  run();
  archive("in/a.csv");
  write_twin("pairs");
  write_plants("silver.crops", "in", "scd2");
  expect_refusal("renamed_from");
  write_plants("silver.plants", "in", "scd2");
  run();
  write_plants("silver.crops", "in", "scd2");
  run();
  EXPECT_EQ(sql("SELECT c.soil, p.soil FROM silver.crops c, silver.pairs p"), Strings{"clay,clay"});
}

TEST_F(Deploys, Scd2ByTheClockTellsOnceOfVersionsThatItSkips) {
  write_plants("silver.plants", "in", "scd2");
  land("in/a.csv", "1,clay,\n2,clay,\n");
  land("in/b.csv", "1,loam,\n2,clay,\n");
  run();
  expect_said("silver.plants: this run has differing rows for 1 key");
  land("in/c.csv", "1,sand,\n");
  run();
  EXPECT_EQ(last_.err.find("differing rows"), std::string::npos) << last_.err;
  EXPECT_EQ(sql("SELECT soil FROM silver.plants WHERE id = 1"), (Strings{"loam", "sand"}));
}

TEST_F(Deploys, ANameThatARenameFreesIsNotTakenInTheSameRun) {
  write_plants("silver.plants", "in", "scd2");
  land("in/a.csv", "1,clay,\n");
  land("other/a.csv", "1,sand,\n");
  run();
  write("crops.yaml", replace_all(read_file(folder_.file("p/plants.yaml")), "plants", "crops"));
  write_plants("silver.plants", "other", "scd2");
  expect_refusal("silver.plants has another source now, and silver.crops has its old one");
}

TEST_F(Deploys, ARenameWithANewFieldAndANewPathIsRefused) {
  write_plants("silver.plants", "in", "scd2");
  land("in/a.csv", "1,clay,\n");
  run();
  write("other/a.csv", "id,soil,sown\n2,sand,\n");
  write_plants("silver.crops", "other", "scd2");
  write("plants.yaml",
        replace_all(read_file(folder_.file("p/plants.yaml")), "{name: day", "{name: sown"));
  expect_refusal("silver.crops may be silver.plants under a new name");
}

TEST_F(Deploys, AContractThatCannotBeReadIsNotTakenAsRenamed) {
  write_plants("silver.plants", "in", "merge");
  const std::string plants = read_file(folder_.file("p/plants.yaml"));
  write("plants.yaml", plants + "\nquality: {row_rules: [{name: low, sql: 'id < ${most}'}]}");
  land("in/a.csv", "1,clay,\n");
  run({"--var", "most=9"});
  write("second.yaml", replace_all(plants, "plants", "twins"));
  EXPECT_EQ(ingot({"run", "p/second.yaml"}).code, 1);
  EXPECT_EQ(sql("SELECT soil FROM silver.plants"), Strings{"clay"});
}

TEST_F(Deploys, APathThatChangesWithTheEnvironmentIsItsOwnHoweverItIsWritten) {
  land("in/live/a.csv", "1,clay,\n");
  land("in/trial/a.csv", "2,sand,\n");
  write("a.sql", "CREATE PIPE p AS COPY INTO beds_live FROM 'in/${env}/';");
  run({"--env", "trial"});
  expect_refusal("which is not of the environment live", {"--env", "live"});
  write("a.sql", "");
  write_plants("silver.plants", "${folder}/", "append");
  run({"--env", "live", "--var", "folder=in/live"});
  expect_refusal("which is not of the environment trial",
                 {"--env", "trial", "--var", "folder=in/trial"});
}

TEST_F(Deploys, EachEnvironmentHasItsOwnRows) {
  write_plants("silver_${env}.plants", "in/${env}/", "merge");
  write("a.sql", "CREATE DATABASE shed_${env};");
  land("in/live/a.csv", "1,clay,\n");
  land("in/trial/a.csv", "2,sand,\n");
  for (const char* env : {"live", "trial", "live", "trial"}) {
    run({"--env", env});
    EXPECT_EQ(last_.err.find("no longer in the project"), std::string::npos) << last_.err;
  }
  EXPECT_EQ(sql("SELECT soil FROM silver_live.plants"), Strings{"clay"});
  EXPECT_EQ(sql("SELECT soil FROM silver_trial.plants"), Strings{"sand"});
  write("a.sql", "CREATE VIEW raw_${env} AS SELECT * FROM bronze.plants_raw;");
  expect_refusal("are in bronze.silver_trial_plants_raw", {"--env", "trial"});
  EXPECT_TRUE(contains(run({"--env", "live"}), "apply shed_live NOT_IN_PROJECT"));
  EXPECT_EQ(last_.out.find("shed_trial"), std::string::npos);
}

TEST_F(Deploys, OnlyTheVariablesOfANameTellItsEnvironment) {
  write_plants("plot_${side}.plants", "in", "append");
  land("in/a.csv", "1,clay,\n");
  for (const char* side : {"side=n", "side=s"}) run({"--var", side, "--env", "plant"});
  EXPECT_EQ(sql("SELECT count(*) FROM plot_n.plants, plot_s.plants"), Strings{"1"});
  write_plants("silver.trial_beds", "more/beds_${env}-*.csv");
  land("more/beds_live-1.csv", "1,clay,\n");
  land("more/beds_trial-1.csv", "2,sand,\n");
  run({"--env", "live"});
  expect_refusal("beds_live-1.csv, which is not of the environment trial", {"--env", "trial"});
}

TEST_F(Deploys, OneTableTakesNoTwoEnvironments) {
  land("in/live/a.csv", "1,clay,\n");
  land("in/trial/a.csv", "2,sand,\n");
  write("a.sql", "COPY INTO beds FROM 'in/${env}/';");
  run({"--env", "live"});
  expect_refusal("in/live/a.csv, which is not of the environment trial", {"--env", "trial"});
  write("a.sql", "");
  write_plants("silver.plants", "in/{env}", "append");
  run({"--env", "live"});
  expect_refusal("Put ${env} in the name of silver.plants", {"--env", "trial"});
  write("a.sql", "CREATE TABLE beds_${env} (id INT); INSERT INTO beds_${env} VALUES (1);");
  write("plants.yaml",
        "version: 1\nsource: {type: table, path: 'beds_${env}'}\nmaterialization: {strategy: "
        "append}");
  run({"--env", "live"});
  expect_refusal("which is of another environment", {"--env", "trial"});
}

TEST_F(Deploys, AFileThatOneEnvironmentHasReadIsNewToAnother) {
  const std::string contract =
      "source: {type: landing, load_mode: incremental}\nmetadata: {run_log_dir: log}\n"
      "materialization: {target_path: '{env}.csv'}";
  once(contract, "id\n4\n", {"--materialize", "--env", "trial"});
  for (int run = 0; run < 2; ++run)
    EXPECT_EQ(ingot({"run", "-c", "c.yaml", "-s", "in.csv", "--materialize", "--env", "live"}).code,
              0);
  EXPECT_EQ(lines("live.csv"), (Strings{"id", "4"}));
}

TEST_F(Deploys, ALateFileIsWarnedOfAndKeepsItsLoadOrderInARebuild) {
  write_plants("silver.plants", "in");
  land("in/week-31.csv", "1,clay,\n2,clay,\n");
  run();
  land("in/week-29.csv", "3,peat,\n");
  run();
  EXPECT_EQ(last_.err.find("late file"), std::string::npos) << last_.err;
  land("in/week-30.csv", "1,sand,\n");
  run();
  expect_said("the late file in/week-30.csv supersedes 1 row of in/week-31.csv");
  expect_said("deduplicate: {on: [id]");
  for (const char* table : {"silver.plants", "bronze.plants_raw", "bronze.plants_raw"}) {
    run({"--rebuild", table});
    EXPECT_EQ(sql("SELECT id, soil FROM silver.plants"), (Strings{"1,sand", "2,clay", "3,peat"}));
  }
}

}  // namespace
}  // namespace ingot::testing
