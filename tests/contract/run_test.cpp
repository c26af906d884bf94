#include "support/contract_folder.h"

namespace ingot::testing {
namespace {

class ContractRun : public ContractFolder {
 protected:
  /// The good rows, with ; between the lines.
  std::string after(const std::string& steps, const std::string& csv,
                    const std::string& rest = "") {
    once(rest + "\ntransformations: [" + steps + "]", csv);
    return join(lines("good.csv"), ";");
  }

  void expect_error(const std::string& contract, const std::string& part) {
    once(contract, "id,name\n1,a\n", {}, 1);
    expect_said(part);
  }
};

TEST_F(ContractRun, ATimeWithAnOffsetBecomesUtc) {
  EXPECT_EQ(after("",
                  "t\n2026-03-01T10:00:00+02:00\n2026-03-01T09:00:00Z\n2026-03-01 "
                  "23:30-0100\n2026-03-01 07:00:00.5\n",
                  "model: {fields: [{name: t, type: timestamp}]}"),
            "t;2026-03-01 08:00:00;2026-03-01 09:00:00;2026-03-02 00:30:00;2026-03-01 07:00:00.5");
}

TEST_F(ContractRun, StepsCompareByTheDeclaredTypes) {
  const std::string model = "model: {fields: [{name: a, type: int}, {name: b, type: int}]}";
  const std::string rows = "a,b\n100,20\n9,10\n";
  for (const std::string step : {"filter: a >= b", "filter: a > '9'", "filter: a BETWEEN b AND a",
                                 "filter: 'a > b AND length(a) > 0'",
                                 "phase: pre, sql: 'SELECT * FROM source AS s WHERE s.a > s.b'",
                                 "phase: pre, sql: 'FROM source ORDER BY a DESC LIMIT 1'"})
    EXPECT_EQ(after("{" + step + "}", rows, model), "a,b;100,20") << step;
  EXPECT_EQ(after("{phase: pre, derive: {field: c, sql: 'greatest(a, b)'}}", rows, model),
            "a,b,c;100,20,100;9,10,10");
  EXPECT_EQ(after("{filter: a >= b}", rows + "x,1\n", model), "a,b;100,20");
  EXPECT_EQ(read("SELECT a FROM {}", "bad.csv"), Strings{"x"});
}

TEST_F(ContractRun, StepsEquateByTheDeclaredTypes) {
  const auto kept = [&](const std::string& type, const std::string& condition,
                        const std::string& values) {
    return after("{filter: \"" + condition + "\"}", "v\n" + replace_all(values, ";", "\n") + "\n",
                 "model: {fields: [{name: v, type: " + type + "}]}");
  };
  EXPECT_EQ(kept("double", "v <> 0", "0.4;0;1.5"), "v;0.4;1.5");
  EXPECT_EQ(kept("double", "v IN (1, 2)", "1.4;2"), "v;2.0");
  EXPECT_EQ(kept("long", "v IS DISTINCT FROM 0", "5000000000;x;0"), "v;5000000000");
  EXPECT_EQ(read("SELECT v FROM {}", "bad.csv"), Strings{"x"});
  EXPECT_EQ(kept("int", "v = '7'", "007;8"), "v;7");
  EXPECT_EQ(kept("int", "v <> 'none'", "none;8"), "v;8");
  EXPECT_EQ(lines("bad.csv").size(), 1);
  EXPECT_EQ(kept("boolean", "v", "yes;no"), "v;true");
  EXPECT_EQ(kept("timestamp", "v::DATE = DATE '2024-02-01'",
                 "2024-01-31T23:00:00-05:00;2024-01-31T23:00:00Z"),
            "v;2024-02-01 04:00:00");
}

TEST_F(ContractRun, GuessedTypesGiveWay) {
  folder_.write("r.csv", "k,v,since\n1.1,one,01/02/2024\n1.10,ten,01/02/2024\n");
  EXPECT_EQ(after("{lookup: {field: v, reference: r, on: code, key: k, value: v}}",
                  "code,extra\n1.1,03/04/2024\n1.10,\n",
                  "model: {fields: [{name: code, type: string}]}\nlinks: [{name: r, path: r.csv}]"),
            "code,extra,v;1.1,03/04/2024,one;1.10,,ten");
}

TEST_F(ContractRun, RejectedRowsOutlastManyQuerySteps) {
  Strings steps(10, "{phase: pre, sql: 'SELECT id, n FROM source'}");
  steps.insert(steps.end(), 10, "{sql: 'SELECT id, n + 1 AS n FROM source'}");
  steps.emplace_back("{sql: \"SELECT id, 'n' || n AS n FROM source\"}");
  EXPECT_EQ(after(join(steps, ", "), "id,n\n1,1\n2,x\n3,-1\n4\n",
                  "model: {fields: [{name: id, type: int}, {name: n, type: int}]}\nquality: "
                  "{row_rules: [{range: {field: n, min: 0}}]}"),
            "id,n;1,n11");
  EXPECT_EQ(read("SELECT id, n, _source_text FROM {}", "bad.csv"),
            (Strings{"2|x|NULL", "3|-1|NULL", "NULL|NULL|4"}));
}

TEST_F(ContractRun, APivotLeavesNoEmptyColumnsBehind) {
  EXPECT_EQ(
      after("{pivot: {id_vars: [id], pivot_col: k, value_col: v, values: [a]}}", "id,k,v\n1,a,2\n",
            "model: {fields: [{name: id, type: int}, {name: k, type: string}, {name: v, type: "
            "int}]}"),
      "id,v_a;1,2");
}

TEST_F(ContractRun, AColumnGoesOnlyAfterTheStepsThatReadIt) {
  const std::string derive = "{derive: {field: dollars, sql: cents / 100}}, ";
  after(derive + "{drop: {columns: [cents]}}", "id,cents\n1,250\n",
        "model: {fields: [{name: cents, type: int}]}");
  EXPECT_EQ(read("SELECT dollars FROM {}", "good.csv"), Strings{"2.5"});
  EXPECT_EQ(after(derive + "{drop: {columns: [cents]}}", "id,cents\n1,250\n"), "id,dollars;1,2.5");
  EXPECT_EQ(after(derive + "{rename: {cents: raw}}", "id,cents\n1,250\n"),
            "id,raw,dollars;1,250,2.5");
}

TEST_F(ContractRun, AMaskFollowsItsFieldToOtherNames) {
  for (const std::string step :
       {"rename: {email: contact}", "phase: post, rename: {email: contact}",
        "sql: 'SELECT id, email AS contact FROM source'",
        "sql: 'SELECT * RENAME (email AS contact) FROM source'",
        "sql: 'WITH c AS (SELECT id, email AS e FROM source) SELECT id, e AS contact FROM c'",
        "unpivot: {id_vars: [id], value_vars: [email], value_field: contact}",
        "map_values: {field: email, mapping: {x: y}, output: contact}",
        "rollup: {group_by: [id], aggregations: {contact: max(email)}}",
        "pivot: {pivot_col: id, value_col: email, values: [1], name_template: contact}",
        "derive: {field: contact, sql: email}", "coalesce: {field: contact, sources: [email]}"}) {
    after("{" + step + "}", "id,email\n1,a@x\nz,b@x\n",
          "model: {fields: [{name: id, type: int}, {name: email, type: string, masking: redact}]}");
    EXPECT_EQ(read("SELECT contact FROM {}", "good.csv"), Strings{"***REDACTED***"}) << step;
    EXPECT_FALSE(contains(join(concatenated(lines("good.csv"), lines("bad.csv")), ""), '@'))
        << step;
  }
}

TEST_F(ContractRun, ADuplicateThatCannotBeSortedIsQuarantined) {
  EXPECT_EQ(after("{deduplicate: {on: [id], sort_by: [day]}}",
                  "id,day\n1,2024-01-01\n1,2024-02-30\n1,2023-01-01\n",
                  "model: {fields: [{name: day, type: date}]}"),
            "id,day;1,2024-01-01");
  EXPECT_EQ(read("SELECT day FROM {}", "bad.csv"), Strings{"2024-02-30"});
}

TEST_F(ContractRun, JunkPassesNoCast) {
  EXPECT_EQ(
      after("",
            "d,t,f\n2024-01-01junk,,\n,epoch,\n,,1e50\n1/2/3,,\n2024-1-2,2024-01-02T03:04:05,1e3\n",
            "model: {fields: [{name: d, type: date}, {name: t, type: timestamp}, {name: f, type: "
            "float}]}"),
      "d,t,f;2024-01-02,2024-01-02 03:04:05,1000.0");
  EXPECT_EQ(lines("bad.csv").size(), 5);
}

TEST_F(ContractRun, CountedTimesGetTheirUnit) {
  const std::string model =
      "model: {fields: [{name: t, type: timestamp}]}\nsource: {type: landing, cdc_op_field: op";
  std::string events;
  for (const std::string count :
       {"76204800000", "-63158400000", "1704067200000000", "253402214400000", "86400000"})
    events += R"({"before": null, "after": {"t": )" + count +
              R"(}, "op": "c"})"
              "\n";
  once(model + "}", events, {}, 0, "in.json");
  EXPECT_EQ(read("SELECT left(t, 10) FROM {} LIMIT 4", "good.csv"),
            (Strings{"1968-01-01", "1972-06-01", "2024-01-01", "9999-12-31"}));
  once(model + ", options: {date_formats: {t: epoch_micros}}}", events, {}, 0, "in.json");
  EXPECT_EQ(lines("good.csv").back(), "1970-01-01 00:01:26.4,c");
}

TEST_F(ContractRun, MonthsCountFromTheFirstDate) {
  after("{date_range_explode: {output: day, start_col: a, end_col: b, interval: 1mo}}",
        "a,b\n2024-01-31,2024-04-29\n");
  EXPECT_EQ(read("SELECT day FROM {}", "good.csv"),
            (Strings{"2024-01-31", "2024-02-29", "2024-03-31"}));
}

TEST_F(ContractRun, SaysWhatIsWrongWithAStepOrARule) {
  expect_error("transformations: [{derive: {field: n, sql: 'CAST(name AS INT)'}}]",
               "Write TRY_CAST");
  expect_error(
      "model: {fields: [{name: id, type: date}]}\nquality: {row_rules: [{range: {field: id, max: "
      "yesterday}}]}",
      "'yesterday' is not a date");
  expect_error(
      "quality: {dataset_rules: [{name: r, sql: 'SELECT range FROM range(3)', must_be_less_than: "
      "9}]}",
      "the dataset rule r gives 3 rows");
  once("environments: {prod: {path: out}}", "id\n1\n", {"--env", "prdo"}, 1);
  expect_said("Did you mean prod?");
  const nlohmann::json report = once("transformations: [{rename: {a: b}}]", "a,b\n1,2\n3,3\n4,\n");
  EXPECT_NE(report.dump().find("b_rename"), std::string::npos) << report;
}

TEST_F(ContractRun, Cleanses) {
  EXPECT_EQ(after("{rename: {from: Cust ID, to: id}}, {trim: {fields: [n]}}, {upper: {fields: "
                  "[n]}}, {drop: {columns: [x]}}",
                  "Cust ID,n,x\n1, a ,0\n"),
            "id,n;1,A");
  EXPECT_EQ(
      after("{coalesce: {field: a, sources: [a, b], default: none}}, {select: {columns: [a]}}",
            "a,b,c\n,y,1\n,,1\n"),
      "a;y;none");
  EXPECT_EQ(after("{split: {field: t, delimiter: '|'}}, {explode: {field: t}}, {map_values: "
                  "{field: t, mapping: {a: A}}}",
                  "id,t\n1,a|b\n2,\n"),
            "id,t;1,A;1,b;2,");
  EXPECT_EQ(
      after("{json_extract: {field: n, source: j, path: $.a, cast: int}}, {drop: {columns: [j]}}",
            "id,j\n1,\"{\"\"a\"\": 5}\"\n2,oops\n"),
      "id,n;1,5;2,");
  const std::string model = "model: {fields: [{name: id, type: int}, {name: v, type: int}]}";
  EXPECT_EQ(after("{deduplicate: {on: [id], sort_by: [v]}}", "id,v\n1,9\n1,10\n", model),
            "id,v;1,10");
  EXPECT_EQ(after("{phase: pre, sql: 'SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id "
                  "ORDER BY v DESC) AS rn FROM source) AS t WHERE rn = 1'}",
                  "id,v\n1,9\n1,10\n", model),
            "id,v,rn;1,10,1");
  EXPECT_EQ(after("{filter: v > 1}", "id,v\n1,1\n2,2\n3,x\n", model), "id,v;2,2");
  EXPECT_EQ(read("SELECT id, v FROM {}", "bad.csv"), Strings{"3|x"});
  EXPECT_EQ(after("", "id;v;d\n1;01250;31012024\n",
                  "source: {options: {implied_decimals: {v: 2}, date_formats: {d: "
                  "ddMMyyyy}}}\nmodel: {fields: [{name: v, type: double}, {name: d, type: date}]}"),
            "id,v,d;1,12.5,2024-01-31");
}

TEST_F(ContractRun, Enriches) {
  EXPECT_EQ(after("{derive: {field: d, sql: \"to_date(s, 'yyyyMMdd')\"}}, {date_diff: {field: n, "
                  "from_col: d, to_col: e}}, {filter: n > 0}",
                  "s,e\n20240101,2024-01-03\n20240105,2024-01-03\n"),
            "s,e,d,n;20240101,2024-01-03,2024-01-01,2");
  EXPECT_EQ(after("{sql: 'SELECT *, a * b AS revenue FROM source'}", "a,b\n2,3\n"),
            "a,b,revenue;2,3,6");
  EXPECT_EQ(
      after("{pivot: {id_vars: [id], pivot_col: k, value_col: v, values: [a, b], fill_value: 0}}",
            "id,k,v\n1,a,5\n1,a,6\n"),
      "id,v_a,v_b;1,5,0");
  EXPECT_EQ(after("{pivot: {id_vars: [id], pivot_col: k, value_col: v, values: [New York, Paris], "
                  "value_aliases: {New York: ny, Paris: pa}}}",
                  "id,k,v\n1,New York,5\n1,Paris,7\n"),
            "id,v_ny,v_pa;1,5,7");
  EXPECT_EQ(after("{unpivot: {id_vars: [id], value_vars: [a, b]}}", "id,a,b\n1,5,\n2,,6\n"),
            "id,key,value;1,a,5;2,b,6");
  EXPECT_EQ(
      after("{rollup: {group_by: [g], aggregations: {t: sum(v)}, keys: [v]}}", "g,v\nx,1\nx,2\n"),
      R"(g,t,_lakelogic_rollup_keys,_lakelogic_rollup_keys_count;x,3,"[""1"",""2""]",2)");
  EXPECT_EQ(after("{date_range_explode: {output: d, start_col: s, end_col: e}}, {phase: post, "
                  "select: {columns: [d]}}",
                  "s,e\n2024-02-28,2024-02-29\n"),
            "d;2024-02-28;2024-02-29");
}

TEST_F(ContractRun, ALookupNeverMultipliesAFact) {
  folder_.write("dim.csv", "k,sk\n1,10\n1,10\n2,20\n2,21\n");
  const std::string link = "links: [{name: dim, path: dim.csv}]";
  EXPECT_EQ(
      after("{lookup: {field: sk, reference: dim, on: k, key: k, value: sk, default_value: -1}}",
            "k\n1\n2\n3\n", link),
      "k,sk;1,10;3,-1");
  EXPECT_EQ(read("SELECT k FROM {}", "bad.csv"), Strings{"2"});
  const auto report = once(
      link +
          "\ntransformations: [{join: {reference: dim, on: k, key: k, fields: [sk], type: inner}}]",
      "k\n2\n3\n");
  EXPECT_EQ(report["counts"]["added"], 1);
  EXPECT_EQ(report["counts"]["filtered"], 1);
}

TEST_F(ContractRun, QuarantinesOriginalsWithAllReasonsAndReconciles) {
  const auto report = once(R"(
model: {fields: [{name: id, type: int, required: true}, {name: email, type: string}, {name: age, type: int}]}
transformations: [{filter: "status <> 'TEST'"}, {deduplicate: {on: [id], sort_by: [age]}}]
quality:
  row_rules:
    - not_null: email
    - accepted_values: {field: status, values: ["ACTIVE", "INACTIVE"]}
    - regex_match: {field: email, pattern: "^[^@]+@[^@]+\\.[^@]+$"}
    - range: {field: age, min: 18, max: 120}
    - {name: young, sql: age < 40, severity: warning}
  dataset_rules: [{unique: id}, {null_ratio: {field: email, max: 0.05}}, {row_count_between: {min: 5, max: 1000000}}])",
                           "id,email,age,status\n1,a@b.c,30,ACTIVE\n1,a@b.c,50,ACTIVE\n2,=cmd(),18."
                           "5,ACTIVE\n3,x@y.z,20,TEST\n4,short\n5,e@f.g,-5,GONE\n");
  EXPECT_EQ(
      report["counts"],
      nlohmann::json::parse(
          R"({"source": 6, "total": 4, "good": 1, "quarantined": 3, "quarantine_ratio": 0.75, "pre_transform_dropped": 2, "filtered": 1, "deduplicated": 1, "added": 0})"));
  EXPECT_EQ(read("SELECT _source_line, email, age, _source_text, _lakelogic_categories, "
                 "_lakelogic_source FROM {}",
                 "bad.csv"),
            (Strings{R"(4|'=cmd()|18.5|NULL|["validity","validity","schema"]|in.csv)",
                     R"(6|NULL|NULL|4,short|["schema"]|in.csv)",
                     R"(7|e@f.g|-5|NULL|["validity","validity"]|in.csv)"}));
  EXPECT_NE(read_file(folder_.file("bad.csv")).find("Type Mismatch: age cannot be cast to int"),
            std::string::npos);
  EXPECT_EQ(report["row_rule_failures"].back()["name"], "young");
  expect_said(
      "Warning: the dataset rule row_count_between failed: its value is 1, and must be >= 5 and <= "
      "1000000");
}

TEST_F(ContractRun, AppliesTheSchemaPolicyAndGroupRules) {
  const std::string model = "model: {fields: [{name: id, type: int}, {name: b, type: date}]}\n";
  once(model + "schema_policy: {evolution: strict, unknown_fields: quarantine}", "id,z,y\n1,2,3\n");
  EXPECT_EQ(read("SELECT _lakelogic_errors FROM {}", "bad.csv"),
            Strings{R"(["Missing fields: b","Unknown fields present: y, z"])"});
  once(model + "schema_policy: {unknown_fields: drop}", "z,ID\n2,1\n");
  EXPECT_EQ(lines("good.csv"), (Strings{"id,b", "1,"}));
  once(
      "quality: {on_dataset_failure: quarantine, quarantine_scope: [g], dataset_rules: [{name: "
      "small, sql: SELECT sum(v) FROM source, must_be_less_than: 5}]}",
      "g,v\na,1\nb,3\nb,3\n");
  EXPECT_EQ(lines("good.csv"), (Strings{"g,v", "a,1"}));
}

TEST_F(ContractRun, MasksGoodAndBadRowsAndStampsThem) {
  once(R"(
model:
  fields:
    - {name: mail, type: string, pii: true, masking: partial}
    - {name: card, type: string, pii: true, masking: partial, masking_format: "x{last4}"}
    - {name: h, type: string, pii: true, masking: hash}
    - {name: n, type: int, sensitive: true, masking: redact}
metadata: {domain: sales}
lineage: {enabled: true, created_by_override: me})",
       "mail,card,h,n\nann@x.org,4111-1234,abc,1\nbo@y.org,5,abc,secret\n");
  EXPECT_EQ(read("SELECT mail, card, left(h, 8), n, _lakelogic_source, _lakelogic_domain, "
                 "_lakelogic_created_by, _lakelogic_run_id::UUID IS NULL FROM {}",
                 "good.csv"),
            Strings{"a***@x.org|x1234|ba7816bf|***REDACTED***|in.csv|sales|me|false"});
  EXPECT_EQ(read("SELECT mail, n FROM {}", "bad.csv"), Strings{"b***@y.org|***REDACTED***"});
}

TEST_F(ContractRun, NoCheckIsSkippedInSilence) {
  expect_error("qualty: {}", "c.yaml:2:1");
  expect_said("Did you mean quality?");
  expect_error("quality:\n  row_rules:\n    - range: {field: id, mn: 1}", "c.yaml:4:26");
  expect_error("quality: {row_rules: [{regex_match: {field: name}}]}",
               "regex_match needs the key pattern");
  expect_error("quality: {row_rules: [{not_null: nme}]}", "Did you mean name?");
  expect_error("quality: {row_rules: [{name: r, sql: id + 1}]}", "is not a condition");
  expect_error("quality: {row_rules: [{name: r, sql: idd > 1}]}", "c.yaml:2:");
  expect_error("quality: {row_rules: [{name: r, sql: id > 1, severity: eror}]}",
               "Did you mean error?");
  expect_error("model: {fields: [{name: id, type: integr}]}", "Did you mean integer?");
  expect_error("model: {}\nmodel: {}", "model is given twice");
  expect_error("model: [", "not valid YAML");
  once("schedule: daily", "id\n1\n");
  expect_said("schedule has no effect");
}

TEST_F(ContractRun, AnIncrementalRunReadsOnlyNewFiles) {
  const std::string contract =
      "source: {type: landing, load_mode: incremental}\nmetadata: {run_log_dir: log}";
  EXPECT_EQ(once(contract, "id\n1\n")["counts"]["source"], 1);
  last_ = ingot({"run", "-c", "c.yaml", "-s", "in.csv", "--format", "json"});
  EXPECT_EQ(nlohmann::json::parse(last_.out)["status"], "no_new_data");
}

TEST_F(ContractRun, KeysThatLakeLogicIgnoresGetNotices) {
  const std::string model =
      "model: {fields: [{name: id, type: int}, {name: email, type: string, pii: true}]}\n";
  once(model +
           "schema_policy: {missing_fields: fail}\nquarantine: {include_categories: true}\n"
           "materialization: {strategy: append, scd2: {timestamp_field: absent}}",
       "id,email\n1,a\n");
  for (const char* notice :
       {"schema_policy.missing_fields, quarantine.include_categories have no effect",
        "materialization.scd2 has no effect", "email is marked as personal, but nothing is masked"})
    expect_said(notice);
  for (const char* mistake :
       {"quality: {row_rules: [{not_nul: id}]}", "quality: {row_rules: [{mandatory: id}]}",
        "row_rules: [{not_null: id}]", "quarantine: {enabeld: false}"}) {
    once(model + mistake, "id,email\n1,a\n", {}, 1);
    expect_said("has no key");
  }
}

}  // namespace
}  // namespace ingot::testing
