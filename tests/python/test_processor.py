import duckdb
import pandas
import polars
import pytest
from ingot import DataContract, DataProcessor, QualityGateError

CONTRACT = """version: 1.0.0
primary_key: [id]
model: {fields: [{name: id, type: int}, {name: n, type: int}, {name: mail, type: string, masking: hash}]}
quality: {row_rules: [{name: positive, sql: n > 0}]}
quarantine: {target: bad.csv}
lineage: {enabled: true}
materialization: {strategy: merge, target_path: good.parquet}
"""
ROWS = {"id": [1, 2, 3], "n": ["5", "-1", "x"], "mail": ["a", "b", "c"]}


def stored(columns, file="good.parquet"):
    return duckdb.sql(f"SELECT {columns} FROM '{file}' ORDER BY ALL").fetchall()


@pytest.mark.parametrize(
    ("engine", "kind"),
    [("polars", polars.DataFrame), ("pandas", pandas.DataFrame), ("duckdb", duckdb.DuckDBPyRelation)],
)
def test_each_engine_gives_its_own_frames(engine, kind):
    processor = DataProcessor(CONTRACT, engine)
    good, bad = result = processor.run(pandas.DataFrame(ROWS), source_path="crm")
    assert isinstance(good, kind) and isinstance(bad, kind)
    assert (len(good), len(bad), result.source_count, result.good_count, result.bad_count) == (1, 2, 3, 1, 2)
    assert ("positive", 2) in [(rule["name"], rule["count"]) for rule in processor.last_report["row_rule_failures"]]
    processor.materialize(good, bad)
    once = DataProcessor(CONTRACT, "polars").run(polars.DataFrame(ROWS)).good["mail"][0]
    assert stored("id, n, mail, _lakelogic_source, _lakelogic_run_id") == [
        (1, 5, once, "crm", processor.last_report["run_id"])
    ]
    assert stored("id", "bad.csv") == [(2,), (3,)]


def test_the_engine_is_chosen_by_argument_and_then_by_variable(monkeypatch):
    assert DataProcessor(CONTRACT).engine_name == "polars"
    monkeypatch.setenv("LAKELOGIC_ENGINE", "pandas")
    assert (DataProcessor(CONTRACT).engine_name, DataProcessor(CONTRACT, "duckdb").engine_name) == ("pandas", "duckdb")
    assert DataProcessor(CONTRACT, "snowflake").engine_name == "snowflake"
    with pytest.raises(ValueError, match="redshift"):
        DataProcessor(CONTRACT, "redshift")


def test_the_trace_lists_the_steps():
    result = DataProcessor(CONTRACT + "transformations: [{trim: {fields: [mail]}}]").run(polars.DataFrame(ROWS))
    steps = {step.step: step for step in result.trace.steps}
    assert list(steps) == ["load_source", "trim", "schema", "row_rules", "dataset_rules", "masking"]
    assert (steps["load_source"].output_rows, steps["row_rules"].status) == (3, "warning")


def test_a_contract_is_a_path_text_a_dict_or_an_object(folder):
    folder.write("c.yaml", CONTRACT)
    contract = DataContract.from_yaml("c.yaml")
    assert contract.model.fields[1].name == "n"
    for given in ("c.yaml", contract, contract.model_dump()):
        assert DataProcessor(given).run(polars.DataFrame(ROWS)).good_count == 1
    with pytest.raises(Exception, match=r"contract.yaml:2: .* no key qualty"):
        DataProcessor("version: 1\nqualty: {}")


def test_files_are_used_up_when_their_rows_are_written(folder):
    folder.write("in/a.csv", "id,n,mail\n1,1,a\n2,2,b\n")
    processor = DataProcessor(
        CONTRACT + "source: {type: landing, path: in, load_mode: incremental}\nmetadata: {run_log_dir: log}"
    )
    assert processor.run_source().raw["n"].to_list() == ["1", "2"]
    good, bad = processor.run_source()
    processor.materialize(good.filter(polars.col("id") == 2), bad)
    assert (stored("id"), processor.run_source().good_count) == ([(2,)], 0)
    assert processor.run_source(reprocess_column="id", reprocess_values=[1]).good["id"].to_list() == [1]
    assert processor.reset(dry_run=True)["materialization"] == ["good.parquet"] and stored("id")
    processor.reset()
    assert processor.run_source().good_count == 2


def test_deletes_in_a_feed_survive_the_hand_over(folder):
    folder.write(
        "e.jsonl",
        '{"op":"c","before":null,"after":{"id":1},"ts_ms":1}\n{"op":"d","before":{"id":1},"after":null,"ts_ms":2}\n',
    )
    processor = DataProcessor(
        CONTRACT.replace("sql: n > 0", "sql: id > 0")
        + "source: {load_mode: cdc, cdc_op_field: op, cdc_timestamp_field: ts_ms}"
    )
    processor.materialize(*processor.run_source("e.jsonl"))
    assert stored("id, _lakelogic_is_deleted") == [(1, True)]


def test_a_gate_raises_and_leaves_its_report():
    processor = DataProcessor(CONTRACT.replace("target: bad.csv", "fail_on_quarantine: true"))
    with pytest.raises(QualityGateError):
        processor.run(polars.DataFrame(ROWS), materialize=True)
    assert processor.last_report["counts"]["quarantined"] == 2


def test_dbt_tests_become_rules(folder):
    folder.write(
        "schema.yml", "models: [{name: t, columns: [{name: s, tests: [not_null, {accepted_values: {values: [a]}}]}]}]"
    )
    assert DataProcessor.from_dbt("schema.yml", "t").run(polars.DataFrame({"s": ["a", "b", None]})).bad_count == 2


def test_only_the_files_of_the_rows_that_are_written_are_used_up(folder):
    folder.write("in/a.csv", "id,n,mail\n1,1,a\n")
    processor = DataProcessor(
        CONTRACT + "source: {type: landing, path: in, load_mode: incremental}\nmetadata: {run_log_dir: log}"
    )
    first = processor.run_source()
    folder.write("in/b.csv", "id,n,mail\n2,2,b\n")
    processor.run_source()
    processor.materialize(*first)
    assert processor.run_source().good["id"].to_list() == [2]


def test_rows_that_cannot_be_merged_are_not_dropped():
    with pytest.raises(Exception, match="cannot be merged"):
        DataProcessor(CONTRACT.replace("quarantine: {target: bad.csv}", "")).materialize(
            [{"id": 1}, {"id": None, "n": 1}]
        )


def test_pandas_keeps_the_types_of_the_model():
    processor = DataProcessor(
        "version: 1\nmodel: {fields: [{name: d, type: 'decimal(9,2)'}, {name: b, type: boolean}]}", "pandas"
    )
    result = processor.run(pandas.DataFrame({"d": [1.5, "x"], "b": [None, None]}))
    processor.materialize(*result, target_path="good.parquet")
    assert (result.bad_count, stored("typeof(d), typeof(b)")) == (1, [("DECIMAL(9,2)", "BOOLEAN")])


def test_reprocessing_does_not_use_up_a_new_file_in_part(folder):
    folder.write("in/a.csv", "id,n,mail\n1,1,a\n2,2,b\n")
    processor = DataProcessor(
        CONTRACT + "source: {type: landing, path: in, load_mode: incremental}\nmetadata: {run_log_path: log/runs}"
    )
    with pytest.raises(Exception, match=r"a\.csv is new"):
        processor.run_source(reprocess_column="id", reprocess_values=[1])
    processor.materialize(*processor.run_source(reprocess_column="id", reprocess_values=[1, 2]))
    assert (stored("id"), processor.run_source().good_count) == ([(1,), (2,)], 0)
    processor.materialize(polars.DataFrame({"id": [3], "n": [3], "mail": ["c"]}))
    assert stored("id") == [(1,), (2,), (3,)]
