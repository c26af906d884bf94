#include "support/contract_folder.h"

namespace ingot::testing {
namespace {

/// Files, models and masks that change between the runs of one contract.
class ContractChanges : public ContractFolder {
 protected:
  void write_contract(const std::string& rest, const std::string& source = "") const {
    write("t.yaml",
          "version: 1\ninfo: {target_layer: silver, table_name: t}\nprimary_key: [id]\nsource: "
          "{type: landing, path: in" +
              source + "}\nmodel: {fields: [{name: id, type: int}, {name: v, type: int}]}\n" +
              rest);
  }

  void land(const std::string& file, const std::string& rows, const std::string& header = "id,v") {
    write("in/" + file, header + "\n" + rows);
    run();
  }
};

TEST_F(ContractChanges, TheCountsStayRightWhenTheChangeHasExpired) {
  write_contract("");
  land("a.csv", "1,x\n2,y\n3,3\n");
  sql("ALTER DYNAMIC TABLE silver._t_checked SET DATA_RETENTION_TIME_IN_DAYS = 0, "
      "MAX_DATA_EXTENSION_TIME_IN_DAYS = 0;"
      "DELETE FROM bronze.t_raw WHERE id = '1'; REFRESH DYNAMIC TABLE silver._t_checked; "
      "CHECKPOINT");
  sql("REFRESH DYNAMIC TABLE silver.t");
  EXPECT_EQ(sql("SELECT refresh_action FROM sys.refresh_history WHERE name = 't' ORDER BY "
                "refresh_id DESC LIMIT 1"),
            Strings{"REINITIALIZE"});
  EXPECT_EQ(sql("SELECT rows_read, rows_quarantined FROM sys.quality_history WHERE kind = "
                "'reconciliation' ORDER BY refresh_id DESC LIMIT 1"),
            Strings{"2,1"});
}

class KeyedChanges : public ContractChanges, public ::testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override { write_contract(GetParam()); }

  Strings current() const {
    return sql(std::string("SELECT id, v FROM silver.t") +
               (std::string_view(GetParam()).find("scd2") == std::string::npos
                    ? ""
                    : " WHERE is_current"));
  }
};

TEST_P(KeyedChanges, MendingAnOldFileRevertsNoOtherKey) {
  land("a.csv", "3,x\n4,y\n1,1\n");
  land("b.csv", "1,2\n");
  land("a.csv", "4,4\n1,1\n");
  EXPECT_EQ(current(), (Strings{"1,2", "4,4"}));
  EXPECT_EQ(sql("FROM silver.t_quarantine"), Strings());
}

TEST_P(KeyedChanges, TheCountsFollowRowsIntoTheQuarantineAndOut) {
  const auto counts = [&] {
    return sql(
        "SELECT rows_read, rows_quarantined FROM sys.quality_history WHERE kind = 'reconciliation' "
        "ORDER BY refresh_id DESC LIMIT 1");
  };
  land("a.csv", "1,x\n2,y\n3,3\n");
  EXPECT_EQ(counts(), Strings{"3,2"});
  land("b.csv", "4,z\n5,5\n");
  EXPECT_EQ(counts(), Strings{"5,3"});
  land("a.csv", "1,1\n2,2\n3,3\n");
  EXPECT_EQ(counts(), Strings{"5,1"});
}

TEST_P(KeyedChanges, ACorrectionFileReleasesTheQuarantine) {
  land("a.csv", "1,x\n2,y\n");
  land("b.csv", "1,5\n");
  EXPECT_EQ(current(), Strings{"1,5"});
  EXPECT_EQ(sql("SELECT id FROM silver.t_quarantine"), Strings{"2"});
}

TEST_P(KeyedChanges, AFileThatRepeatsAnEarlierOneIsNews) {
  land("a.csv", "1,1\n");
  land("b.csv", "1,2\n");
  land("c.csv", "1,1\n");
  EXPECT_EQ(current(), Strings{"1,1"});
}

INSTANTIATE_TEST_SUITE_P(Strategies, KeyedChanges,
                         ::testing::Values("", "materialization: {strategy: merge}",
                                           "materialization: {strategy: scd2}"));

TEST_F(ContractChanges, AnUndeclaredColumnBecomesTextWhenItMust) {
  write_contract("materialization: {strategy: merge}");
  land("a.csv", "1,1,7\n", "id,v,code");
  land("b.csv", "2,2,A7\n", "id,v,code");
  EXPECT_EQ(sql("SELECT code FROM silver.t"), (Strings{"7", "A7"}));
}

TEST_F(ContractChanges, ANewWayToReadFilesSaysHowToApplyIt) {
  write_contract("");
  land("a.csv", "1,1,1.10\n", "id,v,code");
  edit("t.yaml", "{name: v, type: int}", "{name: v, type: int}, {name: code, type: string}");
  run();
  expect_said("--rebuild bronze.t_raw");
  run({"--rebuild", "bronze.t_raw"});
  EXPECT_EQ(sql("SELECT code FROM silver.t"), Strings{"1.10"});
  write("other/a.csv", "id,v,code\n2,2,b\n");
  edit("t.yaml", "path: in", "path: other");
  run();
  expect_said("keep their rows");
}

TEST_F(ContractChanges, AFirstMaskAppliesAtOnceAndAStoredOneChangesOnlyByARebuild) {
  write_contract("materialization: {strategy: merge}");
  edit("t.yaml", "v, type: int", "v, type: string");
  land("a.csv", "1,secret\n");
  edit("t.yaml", "type: string", "type: string, masking: redact");
  run();
  EXPECT_EQ(sql("SELECT v FROM silver.t"), Strings{"***REDACTED***"});
  run({"--rebuild", "silver.t"});
  EXPECT_EQ(sql("SELECT v FROM silver.t"), Strings{"***REDACTED***"});
  edit("t.yaml", "masking: redact", "masking: nullify");
  expect_refusal("--rebuild silver.t");
}

TEST_F(ContractChanges, UnderAppendTheContractSaysWhatAChangedFileMeans) {
  write_contract("materialization: {strategy: append}");
  land("a.csv", "1,x\n");
  write("in/a.csv", "id,v\n1,1\n");
  run({}, 1);
  expect_said("source.on_change");
  write_contract("materialization: {strategy: append}", ", on_change: replace");
  run();
  EXPECT_EQ(sql("FROM silver.t"), Strings{"1,1"});
}

TEST_F(ContractChanges, AnIncrementalOverwriteForgetsEarlierLoads) {
  write_contract("materialization: {strategy: overwrite}", ", load_mode: incremental");
  land("a.csv", "1,1\n2,x\n");
  land("b.csv", "3,3\n");
  EXPECT_EQ(sql("FROM silver.t"), Strings{"3,3"});
  EXPECT_EQ(sql("FROM silver.t_quarantine"), Strings());
}

TEST_F(ContractChanges, AFileMergeLeavesEarlierValuesOfUndeclaredColumnsAlone) {
  const std::string contract =
      "primary_key: [id]\nmodel: {fields: [{name: id, type: int}]}\nmaterialization: {strategy: "
      "merge, target_path: t.csv}";
  once(contract, "id,price,zip\n1,9.75,00701\n", {"--materialize"});
  once(contract, "id,price,zip\n2,3,12345\n", {"--materialize"});
  EXPECT_EQ(lines("t.csv"), (Strings{"id,price,zip", "1,9.75,00701", "2,3,12345"}));
}

TEST_F(ContractChanges, APreviewLeavesTheFilesForTheTarget) {
  const std::string contract =
      "source: {type: landing, load_mode: incremental}\nmetadata: {run_log_dir: "
      "log}\nmaterialization: {strategy: append, target_path: t.csv}";
  once(contract, "id\n1\n");
  EXPECT_EQ(ingot({"run", "-c", "c.yaml", "-s", "in.csv", "--materialize"}).code, 0);
  EXPECT_EQ(lines("t.csv"), (Strings{"id", "1"}));
}

TEST_F(ContractChanges, ReadsDebeziumsTimesAndTombstonesAndTellsOfNewColumns) {
  write_contract("materialization: {strategy: merge}", ", cdc_op_field: op");
  edit("t.yaml", "v, type: int}", "day, type: date}, {name: seen, type: timestamp}");
  write("in/a.jsonl",
        R"({"op":"c","before":null,"after":{"id":1,"day":19723,"seen":1704067200000001,"extra":1}})"
        "\nnull\n");
  run();
  expect_said("kept in spite of unknown_fields");
  EXPECT_EQ(sql("SELECT day, seen FROM silver.t"),
            Strings{"2024-01-01,2024-01-01 00:00:00.000001"});
  EXPECT_EQ(sql("FROM silver.t_quarantine"), Strings());
}

}  // namespace
}  // namespace ingot::testing
