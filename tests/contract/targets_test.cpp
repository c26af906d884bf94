#include <random>

#include "support/contract_folder.h"

namespace ingot::testing {
namespace {

constexpr const char* kModel =
    "primary_key: [id]\nmodel: {fields: [{name: id, type: int}, {name: v, type: string}, {name: "
    "at, type: date}]}\n";

class ContractTargets : public ContractFolder {
 protected:
  void materialize(const std::string& contract, const std::string& rows, int code = 0) {
    once(contract, "id,v,at\n" + rows, {"--materialize"}, code);
  }
};

TEST_F(ContractTargets, MergeSetsNullsAndQuarantinesAmbiguousRows) {
  const std::string contract =
      std::string(kModel) + "materialization: {strategy: merge, target_path: out, format: csv}";
  materialize(contract, "1,a,\n2,b,2024-01-01\n");
  for (int run = 0; run < 2; ++run) materialize(contract, "1,,\n2,x,\n2,y,\n,z,\n3,c,\n3,c,\n");
  EXPECT_EQ(lines("out/data.csv"), (Strings{"id,v,at", "1,,", "2,b,2024-01-01", "3,c,"}));
  EXPECT_EQ(read("SELECT v FROM {}", "bad.csv"), (Strings{"x", "y", "z"}));
}

TEST_F(ContractTargets, AKeyThatOnlyBeginsLikeTheUnknownMembersIsKept) {
  const std::string contract =
      "primary_key: [v, id]\nmodel: {fields: [{name: id, type: int}]}\nmaterialization: {strategy: "
      "merge, target_path: t.csv, unknown_member: {enabled: true}}";
  for (const char* rows : {"1,Unknown,\n", "2,b,\n"}) materialize(contract, rows);
  EXPECT_EQ(read("SELECT id, v FROM {}", "t.csv"), (Strings{"-1|Unknown", "1|Unknown", "2|b"}));
}

TEST_F(ContractTargets, MergeKeepsTheOrderOfDeduplicationAcrossRuns) {
  const std::string contract = std::string(kModel) +
                               "transformations: [{deduplicate: {on: [id], sort_by: "
                               "[at]}}]\nmaterialization: {strategy: merge, target_path: t.csv}";
  materialize(contract, "1,new,2024-01-09\n2,old,2024-01-01\n3,first,2024-01-01\n");
  materialize(contract, "1,old,2024-01-01\n2,new,2024-01-09\n3,second,2024-01-01\n");
  EXPECT_EQ(read("SELECT id, v FROM {}", "t.csv"), (Strings{"1|new", "2|new", "3|second"}));
}

TEST_F(ContractTargets, ValuesThatShareAFolderAreReplacedApart) {
  for (const std::string format : {"csv", "parquet"}) {
    const std::string contract =
        join({kModel, "materialization: {strategy: overwrite, partition_by: [v], format: ", format,
              ", target_path: ", format, "}"},
             "");
    materialize(contract, "1,a b,\n2,a/b,\n3,k,\n");
    materialize(contract, "4,a_b,\n");
    materialize(contract, "5,a b,\n");
    EXPECT_EQ(read("SELECT id::VARCHAR FROM {}", join({format, "/*/*.", format}, "")),
              (Strings{"2", "3", "4", "5"}));
  }
}

TEST_F(ContractTargets, AFileStaysWhileItsBadRowsAreNowhereElse) {
  const std::string contract =
      "version: 1.0.0\nmodel: {fields: [{name: id, type: int}]}\nmaterialization: {target_path: "
      "t.csv}\n"
      "source: {type: landing, path: in, post_ingestion: {action: delete}}\n";
  folder_.land("in/a.csv", "id\n1\nx\n");
  for (const bool has_quarantine : {false, true}) {
    folder_.write("c.yaml", contract + (has_quarantine ? "quarantine: {target: q.csv}" : ""));
    EXPECT_EQ(ingot({"run", "-c", "c.yaml", "--materialize"}).code, 0);
    EXPECT_EQ(std::filesystem::exists(folder_.file("in/a.csv")), !has_quarantine);
  }
}

TEST_F(ContractTargets, AGateLeavesTheTargetAsItWas) {
  const std::string contract = std::string(kModel) +
                               "materialization: {strategy: overwrite, target_path: "
                               "t.csv}\nquality: {fail_pipeline_on_dataset_error: true}";
  materialize(contract, "1,a,\n");
  materialize(contract, "2,a,\n2,b,\n", 3);
  expect_said("Error: the dataset rule id_unique failed");
  EXPECT_EQ(lines("t.csv"), (Strings{"id,v,at", "1,a,"}));
}

TEST_F(ContractTargets, PartitionsAreAppendedToOrReplaced) {
  const std::string contract =
      std::string(kModel) + "materialization: {target_path: t, partition_by: [v], strategy: ";
  materialize(contract + "append}", "1,a/b,\n2,c,\n");
  materialize(contract + "append}", "3,c,\n");
  EXPECT_EQ(read("SELECT id::VARCHAR FROM {}", "t/v=c/*.parquet"), (Strings{"2", "3"}));
  materialize(contract + "overwrite}", "4,c,\n");
  EXPECT_EQ(read("SELECT id::VARCHAR FROM {}", "t/*/*.parquet"), (Strings{"1", "4"}));
  EXPECT_EQ(read("SELECT id::VARCHAR FROM {}", "t/v=a_b/*.parquet"), Strings{"1"});
}

TEST_F(ContractTargets, ASnapshotDeletesWhatItLacksWithinALimit) {
  const std::string contract =
      std::string(kModel) +
      "materialization: {strategy: merge, target_path: t.csv, soft_delete_column: gone, deletion: "
      "{strategy: snapshot_reconcile, max_delete_ratio: 0.4}}";
  materialize(contract, "1,a,\n2,b,\n3,c,\n");
  materialize(contract, "1,a,\n", 3);
  materialize(contract, "1,a,\n2,b,bad date\n");
  EXPECT_EQ(read("SELECT id, v, gone FROM {}", "t.csv"),
            (Strings{"1|a|false", "2|b|false", "3|c|true"}));
}

TEST_F(ContractTargets, Scd2IsTheSameInAnyOrderAndBatching) {
  Strings rows{"1,a,2024-01-01", "1,a,2024-02-01", "1,b,2024-03-01", "1,a,2024-04-01",
               "1,,2024-05-01",  "2,x,2024-01-01", "2,y,2024-02-01", "2,z,2024-02-01",
               ",n,2024-01-01",  "1,b,2024-03-01"};
  const Strings expected{"1|NULL|2024-05-01|9999-12-31|true|4", "1|a|1900-01-01|2024-03-01|false|1",
                         "1|a|2024-04-01|2024-05-01|false|3",   "1|b|2024-03-01|2024-04-01|false|2",
                         "2|x|1900-01-01|2024-02-01|false|1",   "2|z|2024-02-01|9999-12-31|true|2"};
  std::mt19937 random(static_cast<unsigned>(rows.size()));
  for (const size_t batch : {10, 4, 1}) {
    const std::string target = "h" + std::to_string(batch) + ".csv";
    std::ranges::shuffle(rows, random);
    for (size_t first = 0; first < rows.size(); first += batch) {
      std::string text;
      for (size_t i = first; i < std::min(rows.size(), first + batch); ++i) text += rows[i] + "\n";
      materialize(fmt::format("{}materialization: {{strategy: scd2, scd2: {{timestamp_field: at}}, "
                              "target_path: {}}}",
                              kModel, target),
                  text);
    }
    EXPECT_EQ(
        read("SELECT id, v, effective_from, effective_to, is_current, _version FROM {}", target),
        expected)
        << batch;
  }
}

TEST_F(ContractTargets, Scd2ByTheClockIgnoresARepeatedBatch) {
  const std::string contract = std::string(kModel) +
                               "lineage: {enabled: true}\nmaterialization: {strategy: scd2, "
                               "target_path: t.parquet, scd2: {unknown_member: {enabled: true}}}";
  for (const char* rows : {"1,a,\n", "1,a,\n", "1,b,\n", "1,b,\n"}) materialize(contract, rows);
  // A target that has lost its observations still has its history.
  std::filesystem::remove(folder_.file(".t.parquet.observations"));
  materialize(contract, "1,a,\n");
  EXPECT_EQ(read("SELECT v, _version::VARCHAR, is_current, _change_reason FROM {}", "t.parquet"),
            (Strings{"Unknown|0|true|unknown_member", "a|1|false|initial_load", "a|3|true|v",
                     "b|2|false|v"}));
}

TEST_F(ContractTargets, ANumberThatBecomesTextStartsNoVersion) {
  for (const char* rows : {"1,5\n2,1.50\n3,7\n", "1,5\n4,abc\n", "2,1.50\n3,007\n", "1,5.00\n"})
    once("primary_key: [id]\nmaterialization: {strategy: scd2, target_path: t.parquet}",
         std::string("id,v\n") + rows, {"--materialize"});
  EXPECT_EQ(read("SELECT id::VARCHAR, v FROM {}", "t.parquet"),
            (Strings{"1|5.0", "1|5.00", "2|1.5", "3|007", "3|7.0", "4|abc"}));
}

TEST_F(ContractTargets, Scd2ByTheClockTellsOfVersionsThatItSkips) {
  const std::string contract =
      std::string(kModel) +
      "materialization: {strategy: scd2, target_path: t.parquet, merge_dedup_guard: true}";
  materialize(contract, "1,a,\n1,a,\n2,a,\n");
  EXPECT_EQ((last_.out + last_.err).find("differing rows"), std::string::npos);
  materialize(contract, "1,b,\n1,c,\n2,b,\n");
  EXPECT_NE((last_.out + last_.err).find("differing rows for 1 key"), std::string::npos);
  EXPECT_EQ(read("SELECT v FROM {} WHERE id = 1", "t.parquet"), (Strings{"a", "c"}));
}

TEST_F(ContractTargets, FollowDebeziumEvents) {
  const auto event = [](const std::string& op, const std::string& row, int day, int position) {
    const std::string sides = op == "d" ? R"("before": )" + row + R"(, "after": null)"
                                        : R"("before": null, "after": )" + row;
    return R"({"schema": {}, "payload": {)" + sides + R"(, "source": {"lsn": )" +
           std::to_string(position) + R"(}, "op": ")" + op + R"(", "ts_ms": )" +
           std::to_string(1'704'067'200'000 + day * 86'400'000LL) + "}}\n";
  };
  const std::string contract = R"(
primary_key: [id]
source: {type: landing, load_mode: cdc, cdc_op_field: op, cdc_timestamp_field: ts_ms, cdc_sequence_field: source.lsn}
model: {fields: [{name: id, type: int}, {name: v, type: string, required: true}]}
schema_policy: {unknown_fields: drop}
materialization: )";
  const Strings batches{
      event("c", R"({"id": 1, "v": "back"})", 3, 12) + event("u", R"({"id": 1, "v": "b"})", 1, 10) +
          event("d", R"({"id": 2})", 1, 5),
      event("c", R"({"id": 1, "v": "a"})", 0, 1) + event("u", R"({"id": 1, "v": "z"})", 1, 9) +
          event("d", R"({"id": 1})", 2, 11) + event("r", R"({"id": 2, "v": "x"})", 0, 2)};
  for (const auto& batch : batches) {
    EXPECT_EQ(once(contract + "{strategy: scd2, target_path: h.csv}", batch, {"--materialize"}, 0,
                   "e.jsonl")["counts"]["quarantined"],
              0);
    once(contract + "{target_path: m.csv}", batch, {"--materialize"}, 0, "e.jsonl");
  }
  EXPECT_EQ(
      read("SELECT id, v, effective_from[:10], effective_to[:10], is_current FROM {}", "h.csv"),
      (Strings{"1|a|1900-01-01|2024-01-02|false", "1|back|2024-01-04|9999-12-31|true",
               "1|b|2024-01-02|2024-01-03|false", "2|x|1900-01-01|2024-01-02|false"}));
  EXPECT_EQ(read("SELECT id, v, _lakelogic_is_deleted, _lakelogic_deleted_at FROM {}", "m.csv"),
            (Strings{"1|back|false|NULL", "2|x|true|2024-01-02 00:00:00"}));
}

TEST_F(ContractTargets, CompoundKeysStayApart) {
  const std::string rows = "row,seat\nx|y,z\nx,y|z\nx\\,py|z\nx,y\n";
  for (const char* strategy : {"scd2", "merge, scd1: {surrogate_key: _sk}"}) {
    std::filesystem::remove(folder_.file("t.csv"));
    once("primary_key: [row, seat]\nmaterialization: {target_path: t.csv, strategy: " +
             std::string(strategy) + "}",
         rows, {"--materialize"});
    EXPECT_EQ(read("SELECT count(DISTINCT _sk)::VARCHAR FROM {}", "t.csv"), Strings{"4"});
  }
  EXPECT_EQ(read("SELECT seat FROM {} WHERE _sk = sha256('x|y')[:16]", "t.csv"), Strings{"y"});
  once("transformations: [{rollup: {keys: [row, seat]}}]", "row,seat\nx||y,z\nx,y||z\nx,\n,x\n");
  EXPECT_EQ(read("SELECT _lakelogic_rollup_keys_count FROM {}", "good.csv"), Strings{"4"});
}

TEST_F(ContractTargets, NoStoredValueIsNarrowed) {
  const auto contract = [](const std::string& type, const std::string& target) {
    return "primary_key: [id]\nmodel: {fields: [{name: v, type: '" + type +
           "'}]}\nmaterialization: {" + target + "}";
  };
  for (const auto& [target, before, value, after] :
       {std::tuple("target_path: a.parquet", "long", "9007199254740993", "double"),
        {"target_path: b.parquet, strategy: merge", "decimal(30,9)", "1234567890123.000000001",
         "double"},
        {"target_path: c, partition_by: [id]", "long", "9007199254740993", "double"},
        {"target_path: d.csv, strategy: merge", "decimal(9,4)", "1.2345", "decimal(9,2)"},
        {"target_path: e.csv, strategy: merge", "string", "007", "int"}}) {
    once(contract(before, target), "id,v\n1," + std::string(value) + "\n", {"--materialize"});
    once(contract(after, target), "id,v\n2,1\n", {"--materialize"}, 1);
    expect_said("the column v would not keep 1 value");
  }
  for (const char* rows : {"1,2024-01-01,5\n", "2,2024-01-02 10:30:00,0.5\n", "3,2024-01-03,6\n"})
    once("materialization: {target_path: f, partition_by: [id]}", std::string("id,at,v\n") + rows,
         {"--materialize"});
  EXPECT_EQ(
      read("SELECT \"at\"::VARCHAR, v::VARCHAR FROM {}", "f/*/*.parquet"),
      (Strings{"2024-01-01 00:00:00|5.0", "2024-01-02 10:30:00|0.5", "2024-01-03 00:00:00|6.0"}));
}

TEST_F(ContractTargets, AColumnOfTextTakesCellsAsTheyAreWritten) {
  for (const char* rows : {"1,abc\n", "2,1.10\n", "3,03/25/2024\n"})
    once("materialization: {target_path: t.parquet}", std::string("id,tag\n") + rows,
         {"--materialize"});
  EXPECT_EQ(read("SELECT tag FROM {}", "t.parquet"), (Strings{"03/25/2024", "1.10", "abc"}));
}

TEST_F(ContractTargets, NanIsNeitherAboveNorBelowABound) {
  const nlohmann::json report = once(R"(
model: {fields: [{name: v, type: double}, {name: t, type: string}]}
transformations: [{bucket: {field: size, source: v, bins: [{label: big, gte: 9}], default: none}}]
quality:
  row_rules:
    - {range: {field: v, min: 1}, severity: info}
    - {range: {field: t, min: 1}, severity: info}
    - {name: below, sql: NOT v < 1, severity: info}
    - {name: ratio, sql: v / v >= 1, severity: info}
  dataset_rules:
    - {name: top, sql: max(v), must_be_greater_than: 1}
    - {name: mean, sql: SELECT avg(v) > 1 FROM source})",
                                     "v,t\nNaN,nan\ninf,inf\n2,2\n");
  EXPECT_EQ(
      mapped(report["row_rule_failures"], [](const auto& rule) { return rule["count"].dump(); }),
      (Strings{"1", "1", "1", "2"}));
  EXPECT_EQ(mapped(report["dataset_rules"], [](const auto& rule) { return rule["passed"].dump(); }),
            (Strings{"false", "false"}));
  EXPECT_EQ(read("SELECT v, size FROM {}", "good.csv"),
            (Strings{"2.0|none", "inf|big", "nan|none"}));
}

TEST_F(ContractTargets, APathNeedsItsVariablesOnlyWhenItIsUsed) {
  const std::string contract =
      "source: {type: landing, path: '{lake}/in'}\nlineage: {enabled: true}\nquarantine: {target: "
      "'${pen}'}\nmaterialization: {target_path: '{shelf}/t'}";
  EXPECT_EQ(once(contract, "id\n1\n")["counts"]["good"], 1);
  once(contract, "id\n1\n", {"--materialize", "--var", "pen=q"}, 1);
  expect_said("the variable ${shelf} is not set");
}

}  // namespace
}  // namespace ingot::testing
