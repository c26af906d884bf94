import json
import shutil
import sys
import venv
from pathlib import Path

import polars
import pyarrow
import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

CASES = Path(__file__).parents[3] / "shared/contracts/conformance"
SOURCE = """version: 1
info: {target_layer: silver, table_name: t}
source: {type: delta, path: lake, load_mode: incremental}
metadata: {run_log_dir: log}
quality: {row_rules: [{name: positive, sql: n > 0}]}
"""


def rows_in(path, kind, *columns):
    """As the format's own library reads them, and Polars agrees."""
    if kind == "parquet":
        return sorted(polars.read_parquet(path).rows(), key=repr)
    iceberg = StaticTable.from_metadata(str(Path(path).absolute())) if kind == "iceberg" else None
    own = polars.from_arrow(iceberg.scan().to_arrow() if iceberg else DeltaTable(path).to_pyarrow_table())
    other = polars.scan_iceberg(iceberg).collect() if iceberg else polars.read_delta(path)
    first, second = (
        sorted(frame.select(columns or polars.exclude("_ingot_row")).rows(), key=repr) for frame in (own, other)
    )
    assert first == second
    return first


@pytest.mark.shared_data(CASES)
@pytest.mark.parametrize("case", ["merge-insert-update", "scd2-dimension"])
def test_the_materialization_cases_pass_on_delta(folder, case):
    for batch in ("seed.jsonl", "input.jsonl"):
        folder.ingot(
            "run",
            "-c",
            CASES / case / "contract.olc.yaml",
            "-s",
            CASES / case / batch,
            "--materialize",
            "--materialize-target",
            "t",
        )
    expected = [json.loads(line) for line in (CASES / case / "expected/target.jsonl").read_text().splitlines()]
    found = DeltaTable("t").to_pyarrow_table(columns=list(expected[0])).to_pylist()
    assert sorted(map(as_text, found)) == sorted(map(as_text, expected))


def as_text(row):
    return [(name, str(value)) for name, value in row.items()]


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("append", ["1a", "1c", "2b"]),
        ("overwrite", ["1c"]),
        ("overwrite, partition_by: [id]", ["1c", "2b"]),
        ("merge", ["1c", "2b"]),
        ("scd2", ["1a", "1c", "2b"]),
    ],
)
def test_a_contract_writes_by_each_strategy(folder, kind, strategy, expected):
    folder.write(
        "c.yaml",
        f"version: 1\nprimary_key: [id]\nmaterialization: {{strategy: {strategy}, format: {kind}, target_path: t}}",
    )
    for batch in ("1,a\n2,b\n", "1,c\n"):
        folder.write("in.csv", "id,v\n" + batch)
        folder.ingot("run", "-c", "c.yaml", "-s", "in.csv", "--materialize")
    assert sorted(f"{key}{value}" for key, value in rows_in("t", kind, "id", "v")) == expected


def test_appends_to_a_delta_source_are_read_alone(folder):
    folder.write("p/t.yaml", SOURCE)
    steps = [
        ("append", [1, -1], "NO_DATA", 1),
        ("append", [2], "INCREMENTAL", 1),
        (None, [], "NO_DATA", 0),
        ("overwrite", [2, 3], "INCREMENTAL", 2),
    ]
    for (mode, values, action, good), expected in zip(steps, [[1], [1, 2], [1, 2], [2, 3]], strict=True):
        if mode:
            write_deltalake(
                "p/lake", polars.DataFrame({"n": values, "day": "mon"}).to_arrow(), mode=mode, partition_by=["day"]
            )
        assert folder.run()["bronze.t_raw"] == action
        assert folder.sql("FROM silver.t ORDER BY n") == [(n, "mon") for n in expected]
        report = folder.ingot("run", "-c", "p/t.yaml", "--output-good", "good.csv", "--format", "json").stdout
        assert json.loads(report)["counts"]["good"] == good


@pytest.mark.parametrize("kind", ["parquet", "delta", "iceberg"])
def test_a_published_table_follows_its_refreshes(db, kind):
    db.execute(f"""CREATE TABLE t (k TEXT, n INT); INSERT INTO t VALUES ('a', 1), ('b', 2), (NULL, 3);
        ALTER TABLE t SET PUBLISH_TO = 'base', PUBLISH_FORMAT = {kind};
        CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' PUBLISH_TO = 'out/d' PUBLISH_FORMAT = {kind} AS SELECT k AS "a k", SUM(n) AS n FROM t GROUP BY k""")
    for change in [
        "INSERT INTO t VALUES ('a', 1), ('c', 9007199254740993)",
        "UPDATE t SET n = 5 WHERE k IS NULL",
        "DELETE FROM t WHERE k = 'b'",
        "ALTER TABLE t ADD COLUMN day DATE DEFAULT '2026-01-01'",
        "ALTER TABLE t DROP COLUMN day",
        "DELETE FROM t",
    ]:
        db.execute(change + "; REFRESH DYNAMIC TABLE d")
        for table, path in [("t", "base"), ("d", "out/d")]:
            assert set(rows_in(path, kind)) == set(db.execute(f"FROM {table}")), change
            assert len(rows_in(path, kind)) == db.execute(f"FROM {table}").rowcount


def test_only_the_change_is_written_to_delta(db):
    db.execute(
        "CREATE TABLE t PUBLISH_TO = 'out' PUBLISH_FORMAT = DELTA AS SELECT range AS n FROM range(10000); INSERT INTO t VALUES (-1)"
    )
    assert next(iter(DeltaTable("out").history(1)))["operationMetrics"]["num_added_rows"] == 1


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_a_kill_before_or_after_publishing_loses_and_doubles_nothing(folder, monkeypatch, kind):
    folder.sql(
        f"CREATE TABLE t (n INT); CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' PUBLISH_TO = 'out' PUBLISH_FORMAT = {kind} AS SELECT n FROM t"
    )
    folder.write("killer", "#!/bin/sh\nkill -9 $PPID\n")
    Path("killer").chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("INGOT_PYTHON", "./killer")
        folder.ingot("sql", "-c", "INSERT INTO t VALUES (1); REFRESH DYNAMIC TABLE d", code=-9)
    assert (folder.sql("FROM d"), rows_in("out", kind)) == ([(1,)], [])
    shutil.copy("warehouse.ingot", "unaware")
    for more, expected in [("", [(1,)]), ("", [(1,)]), ("INSERT INTO t VALUES (2);", [(1,), (2,)])]:
        # The warehouse as it was before the copy's commit.
        folder.sql("BEGIN;" + more + "COMMIT; REFRESH DYNAMIC TABLE d")
        assert rows_in("out", kind) == expected
        shutil.copy("unaware", "warehouse.ingot")


def test_another_table_is_not_overwritten(folder):
    write_deltalake("out", polars.DataFrame({"x": [1]}).to_arrow())
    done = folder.ingot(
        "sql",
        "-c",
        "CREATE TABLE t (n INT) PUBLISH_TO = 'out' PUBLISH_FORMAT = DELTA; REFRESH ALL DYNAMIC TABLES",
        code=1,
    )
    assert "has not published" in done.stderr and rows_in("out", "delta") == [(1,)]


def test_a_missing_package_gives_its_install_command(folder, monkeypatch):
    venv.create("bare")
    monkeypatch.setenv("INGOT_PYTHON", python := str(Path("bare/bin/python").absolute()))
    folder.write("p/t.yaml", SOURCE)
    folder.run(code=1)
    assert f"{python} -m pip install deltalake pyarrow" in folder.last.stderr


def test_another_file_is_not_overwritten(folder):
    folder.write("own.parquet", "mine")
    done = folder.ingot("sql", "-c", "CREATE TABLE t (n INT) PUBLISH_TO = 'own.parquet'")
    assert "has not published" in done.stderr and Path("own.parquet").read_text() == "mine"


def test_a_rewritten_source_is_not_appended_again(folder):
    folder.write("t.yaml", SOURCE + "materialization: {strategy: append, target_path: t.parquet}")
    for code in (0, 1):
        write_deltalake("lake", polars.DataFrame({"n": [1]}).to_arrow(), mode="overwrite")
        folder.ingot("run", "-c", "t.yaml", "--materialize", code=code)
    assert rows_in("t.parquet", "parquet") == [(1,)]


def append_to_lake(*values, **options):
    rows = polars.DataFrame({"n": values, "day": "a b/%"}).to_arrow()
    write_deltalake("lake", rows, mode="append", partition_by=["day"], **options)


def rows_read(folder, kind="delta"):
    folder.write("t.yaml", SOURCE.replace("delta", kind))
    report = folder.ingot("run", "-c", "t.yaml", "--output-good", "good.csv", "--format", "json").stdout
    return json.loads(report)["counts"]["good"]


def write_iceberg(folder, path, text, code=0):
    folder.write(
        "c.yaml", f"version: 1\nmaterialization: {{strategy: overwrite, format: iceberg, target_path: {path}}}"
    )
    folder.write("in.csv", text)
    return folder.ingot("run", "-c", "c.yaml", "-s", "in.csv", "--materialize", code=code)


@pytest.mark.parametrize(("vacuums", "expected"), [(False, 2), (True, 3)])
def test_compacted_rows_are_not_new(folder, vacuums, expected):
    append_to_lake(1)
    assert rows_read(folder) == 1
    append_to_lake(2)
    DeltaTable("lake").optimize.compact()
    append_to_lake(3)
    if vacuums:
        DeltaTable("lake").vacuum(0, dry_run=False, enforce_retention_duration=False)
    assert rows_read(folder) == expected
    DeltaTable("lake").optimize.compact()
    assert rows_read(folder) == 0


@pytest.mark.parametrize("feature", [{"delta.enableDeletionVectors": "true"}, {"delta.columnMapping.mode": "name"}])
def test_a_delta_source_may_have_reader_features(folder, feature):
    append_to_lake(1, 2, configuration=feature)
    assert rows_read(folder) == 2
    append_to_lake(3)
    assert rows_read(folder) == 3


@pytest.mark.parametrize("info", [[], ['{"commitInfo": {}}']])
def test_a_write_that_does_not_describe_itself_is_noticed(folder, info):
    folder.sql("CREATE TABLE t PUBLISH_TO = 'out' PUBLISH_FORMAT = DELTA AS SELECT 1 AS n")
    write_deltalake("out", DeltaTable("out").to_pyarrow_table(), mode="append")
    commit = max(Path("out/_delta_log").glob("*.json"))
    commit.write_text("\n".join(info + [line for line in commit.read_text().splitlines() if "commitInfo" not in line]))
    folder.sql("INSERT INTO t VALUES (2)")
    assert rows_in("out", "delta") == [(1,), (2,)]


def test_a_published_column_may_have_any_name(folder):
    folder.sql("""CREATE TABLE t PUBLISH_TO = 'out' PUBLISH_FORMAT = DELTA AS SELECT 1 AS "A.b`c" """)
    folder.sql('UPDATE t SET "A.b`c" = 2')
    assert DeltaTable("out").to_pyarrow_table()["A.b`c"].to_pylist() == [2]


def test_a_retyped_iceberg_column_keeps_its_place(folder):
    for text in ("a,b\n1,x\n", "a,b\ny,x\n"):
        write_iceberg(folder, "t", text)
    assert rows_in("t", "iceberg") == [("y", "x")]


def test_a_copied_iceberg_table_does_not_write_into_the_original(folder):
    write_iceberg(folder, "t", "n\n1\n")
    shutil.copytree("t", "copy")
    files = set(Path("t").rglob("*"))
    assert "is a copy of" in write_iceberg(folder, "copy", "n\n2\n", code=1).stderr
    assert set(Path("t").rglob("*")) == files


def test_iceberg_upkeep_brings_no_rows_and_reading_writes_nothing(folder):
    write_iceberg(folder, "lake", "n\n1\n")
    hint = Path("lake/metadata/version-hint.text")
    written = hint.stat().st_mtime_ns
    assert (rows_read(folder, "iceberg"), hint.stat().st_mtime_ns) == (1, written)
    table = SqlCatalog("ingot", uri="sqlite:///lake/catalog.db").load_table("ingot.rows")
    table.transaction().set_properties(owner="sales").commit_transaction()
    assert rows_read(folder, "iceberg") == 0


def test_a_replaced_iceberg_source_is_read_again(folder):
    folder.write("lake/metadata/version-hint.text", "1")
    for path, text, expected in [("old", "n\n1\n", 1), ("new", "n\n1\n2\n", 2)]:
        write_iceberg(folder, path, text)
        shutil.copy(max(Path(path, "metadata").glob("*.json")), "lake/metadata/v1.metadata.json")
        assert rows_read(folder, "iceberg") == expected


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_an_append_of_another_type_names_the_column(folder, kind):
    folder.write("c.yaml", f"version: 1\nmaterialization: {{target_path: t, format: {kind}}}")
    for amount, code in (("1", 0), ("1.5", 1)):
        folder.write("in.csv", f"amount\n{amount}\n")
        done = folder.ingot("run", "-c", "c.yaml", "-s", "in.csv", "--materialize", code=code)
    assert "has amount as int64, and the new rows as double" in done.stderr
    assert rows_in("t", kind) == [(1,)]


def materialize(folder, kind, text, rest="", model="", code=0):
    folder.write(
        "c.yaml",
        f"version: 1\nprimary_key: [id]\nmodel: {{fields: [{model}]}}\n"
        f"materialization: {{target_path: t, format: {kind}, {rest}}}",
    )
    folder.write("in.csv", text)
    return folder.ingot("run", "-c", "c.yaml", "-s", "in.csv", "--materialize", code=code)


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_an_append_narrows_no_value(folder, kind):
    def price(digits):
        return f"{{name: price, type: 'decimal({digits})'}}"

    materialize(folder, kind, "id,day,code,price\n1,2025-06-01,41,1.25\n", model=price("8,2"))
    for row, digits, column in [
        ("2,2025-06-02 07:15:00,42,1", "8,2", "day"),
        ("2,2025-06-02,0042,1", "8,2", "code"),
        ("2,2025-06-02,42,1.125", "11,3", "price"),
        ("2,2025-06-02,42,123456789.5", "16,1", "price"),
    ]:
        done = materialize(folder, kind, f"id,day,code,price\n{row}\n", model=price(digits), code=1)
        assert f"has {column} as" in done.stderr
    materialize(folder, kind, "ID,Code,price\n2,,2.500\n", model=price("11,3"))
    assert [tuple(map(str, row)) for row in rows_in("t", kind)] == [
        ("1", "2025-06-01", "41", "1.25"),
        ("2", "None", "None", "2.50"),
    ]


def test_a_delta_partition_does_not_turn_empty_text_into_null(folder):
    done = materialize(folder, "delta", 'id,v\n1,""\n2,a\n', "partition_by: [v]", code=1)
    assert "cannot hold an empty value" in done.stderr


INTRUDER = """
import os, pyarrow, deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import Transaction

def intrude():
    if not os.path.exists("intruded"):
        open("intruded", "w").close()
        if os.path.exists("t/catalog.db"):
            table = SqlCatalog("ingot", uri="sqlite:///t/catalog.db").load_table("ingot.rows")
            row = table.scan().to_arrow().slice(0, 1)
            table.append(row.set_column(row.column_names.index("id"), "id", pyarrow.array([9])))
        else:
            row = deltalake.DeltaTable("t").to_pyarrow_table().slice(0, 1)
            write("t", row.set_column(row.column_names.index("id"), "id", pyarrow.array([9])), mode="append")

def preceded(function):
    return lambda *given, **named: (intrude(), function(*given, **named))[1]

write = deltalake.write_deltalake
deltalake.write_deltalake = preceded(write)
Transaction.commit_transaction = preceded(Transaction.commit_transaction)
"""


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
@pytest.mark.parametrize("strategy", ["merge", "scd2", "overwrite, partition_by: [id]"])
def test_a_commit_between_the_read_and_the_write_is_kept(folder, monkeypatch, kind, strategy):
    materialize(folder, kind, "id,v\n1,a\n", f"strategy: {strategy}")
    folder.write("site/sitecustomize.py", INTRUDER)
    folder.write("python", f'#!/bin/sh\nPYTHONPATH=site exec {sys.executable} "$@"\n')
    Path("python").chmod(0o755)
    monkeypatch.setenv("INGOT_PYTHON", "./python")
    materialize(folder, kind, "id,v\n2,b\n", f"strategy: {strategy}")
    assert rows_in("t", kind, "id", "v") == [(1, "a"), (2, "b"), (9, "a")]


def test_a_history_goes_on_from_what_another_writer_has_changed(folder):
    materialize(folder, "delta", "id,v\n1,a\n2,a\n3,a\n", "strategy: scd2")
    DeltaTable("t").delete("id = 1")
    DeltaTable("t").update({"v": "'z'"}, predicate="id = 2")
    materialize(folder, "delta", "id,v\n3,b\n", "strategy: scd2")
    assert rows_in("t", "delta", "id", "v") == [(2, "z"), (3, "a"), (3, "b")]


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_an_infinite_date_is_published(folder, kind):
    done = folder.ingot(
        "sql",
        "-c",
        f"""CREATE TABLE t (n INT, until DATE, seen TIMESTAMP) PUBLISH_TO = 'out' PUBLISH_FORMAT = {kind};
        INSERT INTO t VALUES (1, 'infinity', '-infinity'), (2, '1970-01-03', NULL); DELETE FROM t WHERE n = 2""",
    )
    assert done.stderr == ""
    rows = (
        DeltaTable("out").to_pyarrow_table() if kind == "delta" else StaticTable.from_metadata("out").scan().to_arrow()
    )
    assert rows["until"].cast(pyarrow.int32()).to_pylist() == [2**31 - 1]


def test_a_path_that_deltalake_misreads_is_refused_at_once(folder):
    done = folder.ingot("sql", "-c", "CREATE TABLE t (n INT) PUBLISH_TO = 'my%20lake' PUBLISH_FORMAT = DELTA", code=1)
    assert "as the path has '%20'" in done.stderr and not Path("my%20lake").exists()
