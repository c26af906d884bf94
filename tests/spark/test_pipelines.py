import csv
import shutil

import pytest
from serving import ROOT

NHL = ROOT.parent / "shared/nhl"
CASES = ROOT.parent / "shared/contracts/conformance"
GOLD = [
    "scoring_leaders",
    "team_season_summary",
    "player_career_stats",
    "goalie_season_rankings",
    "team_home_away_split",
]
NHL_CHANGES = """USE SCHEMA nhl_game_data;
INSERT INTO game_skater_stats SELECT * FROM game_skater_stats WHERE player_id % 400 = 1;
UPDATE game_goalie_stats SET saves = saves - 1 WHERE game_id % 5000 = 7;
DELETE FROM game WHERE game_id = 2019020003"""


def rounded(rows):
    def plain(value):
        try:
            return round(float(value), 6)
        except (TypeError, ValueError):
            return value or None

    return sorted(([plain(value) for value in row.values()] for row in rows), key=repr)


def test_history_and_refresh_using_work(pair):
    pair.run(
        """CREATE TABLE t (k INT, v INT); INSERT INTO t VALUES (1, 1), (1, 1), (NULL, 3);
        CREATE DYNAMIC TABLE log (v INT) TARGET_LAG = DOWNSTREAM REFRESH USING (INSERT INTO SELF SELECT v FROM t CHANGES(INFORMATION => APPEND_ONLY));
        MERGE INTO t USING (SELECT 1 AS k UNION ALL SELECT 2) s ON t.k = s.k WHEN MATCHED THEN UPDATE SET v = 5 WHEN NOT MATCHED THEN INSERT VALUES (2, 2);
        BEGIN; DELETE FROM t; ROLLBACK; ALTER TABLE t ADD COLUMN w INT; INSERT INTO t VALUES (4, 4, 4)""",
        "snowflake",
    )
    assert pair.refresh("log") == {"CUSTOM_INCREMENTAL"}
    assert [
        len(pair.agreed(f"SELECT * FROM {source} ORDER BY ALL", "singdata"))
        for source in ("t", "t VERSION AS OF 1", "log")
    ] == [5, 3, 5]


@pytest.mark.shared_data(NHL)
def test_the_nhl_pipeline_gives_the_expected_tables_and_follows_changes(pair):
    tables = [f"gold.{name}" for name in GOLD]
    for side in pair:
        side.ingot("sql", "load.sql", "pipeline.sql", cwd=NHL)
    pair.refresh(*tables)
    for table in tables:
        with (NHL / "expected" / f"{table}.csv").open() as expected:
            assert rounded(pair.spark.sql(f"FROM {table}")) == rounded(csv.DictReader(expected)), table
    pair.run(NHL_CHANGES)
    assert pair.refresh(*tables) == {"INCREMENTAL", "NO_DATA"}
    for table in tables:
        pair.agreed(f"FROM {table} ORDER BY ALL")


@pytest.mark.shared_data(CASES)
@pytest.mark.parametrize("case", sorted(path.name for path in CASES.glob("*-*")))
def test_a_contract_gives_the_rows_of_the_embedded_engine(pair, case):
    name = case.replace("-", "_")
    lines = (CASES / case / "contract.olc.yaml").read_text().splitlines()
    stage = [f"info: {{target_layer: cases, table_name: {name}}}", f"source: {{type: landing, path: {name}/}}"]
    for side in pair:
        project = shutil.copytree(CASES / case, side.folder / case, ignore=shutil.ignore_patterns("*.yaml"))
        (project / "c.yaml").write_text("\n".join(without_section(lines, "info") + stage))
        (project / name).mkdir()
        for batch in sorted(project.glob("seed.*")) + sorted(project.glob("input.*")):
            shutil.copy(batch, project / name)
            side.ingot("run", project)
    assert pair.agreed(f"FROM cases.{name} ORDER BY ALL")
    pair.agreed(f"FROM cases.{name}_quarantine ORDER BY ALL")


def without_section(lines, key):
    kept, is_inside = [], False
    for line in lines:
        is_inside = line.startswith(f"{key}:") or (is_inside and line.startswith(" "))
        kept += [] if is_inside else [line]
    return kept


def test_masks_give_the_embedded_engines_bytes(pair, tmp_path):
    (tmp_path / "people.yaml").write_text("""version: 1
info: {target_layer: masked, table_name: people}
source: {type: table, path: public.people}
model: {fields: [{name: id, type: int}, {name: a, type: string, pii: true, masking: hash}, {name: b, type: string, pii: true, masking: encrypt}]}""")
    pair.run(
        "CREATE TABLE people AS SELECT id, s AS a, s AS b FROM (VALUES (1, 'Zoë'), (2, ''), (3, NULL), (4, repeat('x', 200))) t(id, s)"
    )
    for side in pair:
        side.ingot("run", tmp_path / "people.yaml")
    assert pair.agreed("SELECT a, b FROM masked.people ORDER BY id")[0]["b"].startswith("enc:")
