import contextlib
import gzip
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from commands import assert_verified, land, refusal, sql, succeed
from serving import INGOT, Server, clock_set_back

FIXTURES = Path(__file__).parent / "fixtures"
SHOP = """
    CREATE TABLE t (id INT AUTOINCREMENT, s TEXT);
    INSERT INTO t (s) VALUES ('a'), ('b');
    CREATE DYNAMIC TABLE d AS SELECT s, max(id) AS id FROM t GROUP BY s;
    UPDATE t SET s = 'c' WHERE id = 1"""


def test_a_warehouse_of_format_1_opens_whole_and_refreshes(tmp_path, monkeypatch):
    for name, value in clock_set_back("2026-12-25 16:00+00:00").items():
        monkeypatch.setenv(name, value)
    (tmp_path / "warehouse.ingot").write_bytes(gzip.decompress((FIXTURES / "format-1.ingot.gz").read_bytes()))
    kinds = {kind.lower() for [kind] in sql(tmp_path, "SELECT DISTINCT kind FROM sys.objects")}
    assert kinds >= {"database", "schema", "table", "dynamic table", "view", "stream", "function", "pipe", "volume"}
    assert sql(tmp_path, "SELECT * FROM gold.spend ORDER BY 1") == [["ann", 15, 1], ["bo", 7, 2]]
    assert sql(tmp_path, "SELECT count(*) FROM pending") == [[4]]

    land(tmp_path / "more.csv", "id,name\n3,cy\n")
    sql(tmp_path, "PUT file://more.csv @inbox; REFRESH PIPE people_in")
    actions = {row[2]: row[4] for row in sql(tmp_path, "REFRESH ALL DYNAMIC TABLES")}
    assert {actions[name] for name in ("spend", "latest", "frozen", "valid")} == {"INCREMENTAL"}
    # Singdata's MEDIAN of decimals is no longer cut to their scale.
    assert actions["named"] == "REINITIALIZE"
    assert sql(tmp_path, "SELECT * FROM gold.spend ORDER BY 1") == [["ann", 10, 2], ["bo", 8, 3], ["cy", 30, 1]]
    assert sql(tmp_path, "SELECT id FROM log ORDER BY 1") == [[1], [2], [3], [4]]
    assert sql(tmp_path, "SELECT id FROM silver.valid_quarantine") == [[4]]
    assert sql(tmp_path, "SELECT count(*) FROM people") == [[3]]
    assert sql(tmp_path, "INSERT INTO orders (customer) VALUES ('di'); SELECT max(id) FROM orders") == [[5]]
    assert sql(tmp_path, "SELECT count(*) FROM other.public.copy") == [[3]]
    assert_verified(tmp_path)


def test_a_kill_during_a_migration_loses_nothing(tmp_path):
    old = gzip.decompress((FIXTURES / "format-1.ingot.gz").read_bytes())
    query = "SELECT * FROM gold.spend ORDER BY 1"
    kills, seconds = int(os.environ.get("INGOT_KILLS", "8")), None
    for moment in range(kills + 1):
        land(tmp_path / str(moment) / "warehouse.ingot", old)
        started = time.monotonic()
        with contextlib.suppress(subprocess.TimeoutExpired):
            limit = seconds and seconds * moment / kills
            subprocess.run([INGOT, "sql", "-c", query], cwd=tmp_path / str(moment), capture_output=True, timeout=limit)
        seconds = seconds or time.monotonic() - started
        assert sql(tmp_path / str(moment), query) == [["ann", 15, 1], ["bo", 7, 2]]
        assert_verified(tmp_path / str(moment))


def test_only_the_tables_whose_rows_are_corrected_are_reinitialized_and_only_once(tmp_path):
    (tmp_path / "warehouse.ingot").write_bytes(gzip.decompress((FIXTURES / "corrected.ingot.gz").read_bytes()))
    verdicts = {row[1]: row[2] for row in sql(tmp_path, "VERIFY ALL DYNAMIC TABLES")}
    assert verdicts == {"late": False, "late_whole": False, "late_count": True, "takings": True, "whole": True}

    assert {row[2]: row[4] for row in sql(tmp_path, "REFRESH ALL DYNAMIC TABLES")} == {
        "late": "REINITIALIZE",
        "late_whole": "REINITIALIZE",
        "late_count": "INCREMENTAL",
        "takings": "NO_DATA",
        "whole": "NO_DATA",
    }
    assert sql(tmp_path, "SELECT a.n, b.n AS whole FROM late_count a, late_whole b") == [[1, 1]]
    actions = {row[4] for row in sql(tmp_path, "DELETE FROM visits WHERE paid = 0.2; REFRESH ALL DYNAMIC TABLES")}
    assert actions == {"INCREMENTAL", "FULL"}
    assert_verified(tmp_path)


def test_a_table_partitioned_by_the_first_release_keeps_its_other_partitions(tmp_path):
    (tmp_path / "warehouse.ingot").write_bytes(gzip.decompress((FIXTURES / "partitioned.ingot.gz").read_bytes()))
    overwrite = "SET dialect = 'singdata'; INSERT OVERWRITE"
    assert sql(tmp_path, f"{overwrite} crates VALUES (11, 'hill'); SELECT sum(pears) FROM crates") == [[31]]
    assert sql(tmp_path, f"ALTER TABLE sorted CLUSTER BY (n); {overwrite} sorted VALUES (3); FROM sorted") == [[3]]


def test_contracts_of_the_first_release_go_on_with_their_history(tmp_path):
    (tmp_path / "warehouse.ingot").write_bytes(gzip.decompress((FIXTURES / "contracts.ingot.gz").read_bytes()))
    project = shutil.copytree(FIXTURES / "contracts", tmp_path / "p")
    versions = " UNION ALL ".join(
        f"SELECT '{table}', id, soil, _sk, effective_from::TEXT FROM silver.{table}"
        for table in ("dated", "clocked", "compound")
    )
    before = set(map(tuple, sql(tmp_path, versions)))

    land(project / "in/3.csv", "id,soil,day\n1,peat,2025-05-01\n")
    update = {"id": 1, "soil": "__debezium_unavailable_value", "day": 20209}
    land(project / "events/3.jsonl", json.dumps({"before": None, "after": update, "op": "u", "ts_ms": 1746057600000}))
    sql(tmp_path, "UPDATE beds SET soil = 'peat'")
    actions = json.loads(succeed(tmp_path, "run", "p", "--format", "json"))
    rebuilt = {action["name"] for action in actions if action["action"] in ("REINITIALIZE", "FULL")}
    assert all("captured" in name or name == "silver.compound" for name in rebuilt), rebuilt

    after = set(map(tuple, sql(tmp_path, versions)))
    assert before < after and [version[2] for version in after - before] == ["peat"] * 3
    assert sql(tmp_path, "FROM versions ORDER BY id") == [[1, 3], [2, 1]]
    assert sql(tmp_path, "SELECT soil FROM silver.merged ORDER BY id") == [["peat"], ["sand|grit"]]
    assert sql(tmp_path, "SELECT count(*) FROM silver.appended") == [[4]]
    live = "SELECT soil, day FROM silver.captured WHERE NOT _lakelogic_is_deleted"
    assert sql(tmp_path, live) == [["loam", "2025-05-01"]]

    contract = (project / "clocked.yaml").read_text()
    for text in (contract + "quality: {row_rules: [{name: never, sql: id < 0}]}", contract):
        (project / "clocked.yaml").write_text(text)
        succeed(tmp_path, "run", "p")
    assert set(map(tuple, sql(tmp_path, versions))) == after
    assert_verified(tmp_path)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda data: b"", "not an Ingot warehouse"),
        (lambda data: b"SQLite format 3\0" + data[16:], "not an Ingot warehouse"),
        (lambda data: data[:20_000], "damaged"),
        (
            lambda data: data[:12288] + bytes(byte ^ (at % 4096 == 99) for at, byte in enumerate(data[12288:])),
            "damaged",
        ),
    ],
)
def test_a_damaged_or_foreign_file_is_refused_untouched(tmp_path, spoil, said):
    sql(tmp_path, SHOP)
    file = tmp_path / "warehouse.ingot"
    spoilt = spoil(file.read_bytes())
    file.write_bytes(spoilt)
    assert said in refusal(tmp_path, "sql", "-c", "INSERT INTO t (s) VALUES ('x')")
    assert file.read_bytes() == spoilt
    assert [path.name for path in tmp_path.iterdir()] == ["warehouse.ingot"]


def test_a_backup_is_restored_with_its_history_stages_and_counters(tmp_path):
    land(tmp_path / "a.csv", "x\n1\n")
    sql(tmp_path, SHOP + "; CREATE STAGE inbox; PUT file://a.csv @inbox")
    succeed(tmp_path, "backup", "it's a copy")
    assert "it's a copy exists already" in refusal(tmp_path, "backup", "it's a copy")
    for own in ("warehouse.ingot.wal", "warehouse.ingot.tmp/copy"):
        assert "the warehouse itself uses" in refusal(tmp_path, "backup", own)
    sql(tmp_path, "DROP TABLE t")
    (tmp_path / "it's a copy").replace(tmp_path / "restored.ingot")
    (tmp_path / "it's a copy.volumes").replace(tmp_path / "restored.ingot.volumes")

    restored = ("--db", "restored.ingot")
    assert sql(tmp_path, "SELECT s FROM t AT(VERSION => 1) ORDER BY 1", *restored) == [["a"], ["b"]]
    [refresh] = sql(tmp_path, "INSERT INTO t (s) VALUES ('b'); REFRESH DYNAMIC TABLE d", *restored)
    assert refresh[4] == "INCREMENTAL"
    assert sql(tmp_path, "SELECT * FROM d ORDER BY 1", *restored) == [["b", 3], ["c", 1]]
    assert len(sql(tmp_path, "LIST @inbox", *restored)) == 1


def test_a_backup_while_serving_has_only_what_is_committed(tmp_path):
    sql(tmp_path, SHOP)
    server = Server(tmp_path)
    try:
        with server.connect() as client:
            with pytest.raises(Exception, match="may not"):
                client.execute("BACKUP TO 'stolen'")
            client.execute("INSERT INTO t (s) VALUES ('committed')")
            with client.transaction():
                client.execute("INSERT INTO t (s) VALUES ('open')")
                succeed(tmp_path, "backup", "copy.ingot")
    finally:
        assert server.stop() == 0
    assert sql(tmp_path, "SELECT s FROM t ORDER BY 1", "--db", "copy.ingot") == [["b"], ["c"], ["committed"]]
    assert_verified(tmp_path, "--db", "copy.ingot")


def test_a_change_of_type_in_a_later_process_is_told_from_an_earlier_one(tmp_path):
    there_and_back = "ALTER TABLE t ALTER x SET DATA TYPE {}; ALTER TABLE t ALTER x SET DATA TYPE DOUBLE;"
    sql(tmp_path, "CREATE TABLE t AS SELECT 1.234::DOUBLE AS x; CREATE DYNAMIC TABLE d AS SELECT x FROM t")
    for kind, value in (("DECIMAL(9, 2)", 1.23), ("INT", 1)):
        assert sql(tmp_path, there_and_back.format(kind) + "REFRESH DYNAMIC TABLE d; FROM d") == [[value]]
