"""The pipeline of league/ in whole processes, beside plain DuckDB and dbt-duckdb: processes.py [SCALE]"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LEAGUE = Path(__file__).resolve().with_name("league")
GAME_TABLES = ("games", "skater_lines", "goalie_lines")
INGOT = [os.environ["INGOT_PROGRAM"], "sql"]
REFRESH = ["-c", "REFRESH ALL DYNAMIC TABLES"]
DAY = "Ingot, one day's games"
REBUILD = "Plain DuckDB from Python, rebuilding"
CHANGES = "Ten rounds of all four changes"
Cost = tuple[float, float]


def cost_of(command: list[str]) -> Cost:
    """Seconds and peak MiB. This process stays small, as a child's peak starts from its parent's."""
    started = time.monotonic()
    with open("log", "w") as log:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=log, stderr=log).pid, 0)
    if status != 0:
        sys.exit(Path("log").read_text())
    return time.monotonic() - started, usage.ru_maxrss / 1024


def plain(script: str) -> list[str]:
    return [sys.executable, "-c", "import duckdb, sys; duckdb.connect('plain.duckdb').execute(sys.argv[1])", script]


def load(verb: str, sources: dict[str, str]) -> None:
    """The same rows for both warehouses and for the plain database."""
    files = "".join(f"COPY (FROM {rows}) TO '{table}.parquet';" for table, rows in sources.items())
    loads = "CREATE SCHEMA IF NOT EXISTS league;"
    loads += "".join(verb.format(f"league.{table}") + f" SELECT * FROM '{table}.parquet';" for table in sources)
    cost_of(plain((LEAGUE / "generate.sql").read_text() + files + loads))
    for warehouse in ("free.ingot", "capped.ingot"):
        cost_of([*INGOT, "--db", warehouse, "-c", loads])


def definitions() -> list[tuple[str, ...]]:
    """Each table's schema, name and query."""
    text = re.sub("--.*", "", (LEAGUE / "pipeline.sql").read_text())
    return re.findall(r"DYNAMIC TABLE (\w+)\.(\w+).*?\bAS\s+((?:SELECT|WITH).*?);", text, re.DOTALL)


def write_dbt_project() -> None:
    Path("models").mkdir()
    Path("dbt_project.yml").write_text("{name: nhl, profile: nhl, flags: {send_anonymous_usage_stats: false}}")
    Path("profiles.yml").write_text("nhl: {target: a, outputs: {a: {type: duckdb, path: plain.duckdb, threads: 2}}}")
    for _, name, query in definitions():
        model = re.sub(r"silver\.(\w+)", r"{{ ref('\1') }}", query)
        Path("models", f"{name}.sql").write_text("{{ config(materialized='table') }}\n" + model)


def require_same_rows() -> None:
    """Singdata's dialect gives some ratios other types, so whole numbers and text are compared."""
    tables = {"top_scorers": "season, place, player, points", "standings": "*"}
    for warehouse in ("free", "capped"):
        for table, columns in tables.items():
            ours = f"SELECT {columns} FROM w.gold.{table}"
            for theirs in (f"SELECT {columns} FROM gold.{table}", f"SELECT {columns} FROM main.{table}"):
                difference = f"({ours} EXCEPT ALL {theirs}) UNION ALL ({theirs} EXCEPT ALL {ours})"
                attach = f"ATTACH '{warehouse}.ingot' AS w (READ_ONLY);"
                cost_of(plain(f"{attach} SELECT error('{table} differs') FROM ({difference})"))


def changes(games: int, refresh: str) -> str:
    """Ten rounds of a day's games, 100 corrections, a rename and a deletion, for both sides."""
    steps = []
    for turn in range(10):
        first = games + 100 + 10 * turn
        day = f"game_id BETWEEN {first} AND {first + 9}"
        scattered = ", ".join(str((100 * turn + i) * 104729 % games) for i in range(100))
        steps += [
            ";".join(f"INSERT INTO league.{t} SELECT * FROM 'later_{t}.parquet' WHERE {day}" for t in GAME_TABLES),
            "UPDATE league.skater_lines SET goals = goals + 1 WHERE (game_id, player_id) IN (SELECT (game_id, "
            f"min(player_id)) FROM league.skater_lines WHERE game_id IN ({scattered}) GROUP BY game_id)",
            f"UPDATE league.players SET surname = 'Renamed' WHERE player_id = {games // 150 * (turn + 1)}",
            ";".join(f"DELETE FROM league.{t} WHERE game_id = {games // 11 * (turn + 1)}" for t in GAME_TABLES),
        ]
    return "".join(f"{step}; {refresh}" for step in steps)


def write_later_games(games: int) -> None:
    rows = f"({games + 100}, {games + 200})"
    cost_of(plain("".join(f"COPY (FROM generate_{t}{rows}) TO 'later_{t}.parquet';" for t in GAME_TABLES)))


def report(scale: int, costs: dict[str, list[Cost]]) -> bool:
    seconds = {name: statistics.median(cost[0] for cost in runs) for name, runs in costs.items()}
    peaks = {name: max(cost[1] for cost in runs) for name, runs in costs.items()}
    missed = {REBUILD: seconds[REBUILD] < 30 * seconds[DAY], CHANGES: peaks[CHANGES] > 1000}
    print(f"\n| NHL, scale {scale}, whole processes | Seconds | Beside Ingot's day | Peak MiB |\n|---|--:|--:|--:|")
    for name in costs:
        verdict = " (misses its target)" if missed.get(name) else ""
        print(f"| {name}{verdict} | {seconds[name]:.2f} | {seconds[name] / seconds[DAY]:.1f} | {peaks[name]:.0f} |")
    return not any(missed.values())


def main(scale: int) -> bool:
    games = 26_300 * scale
    dimensions = {"teams": "generate_teams()", "players": f"generate_players({games})"}
    load("CREATE TABLE {} AS", dimensions | {table: f"generate_{table}(0, {games})" for table in GAME_TABLES})
    write_dbt_project()
    rebuild = "CREATE SCHEMA IF NOT EXISTS silver; CREATE SCHEMA IF NOT EXISTS gold;"
    rebuild += "".join(f"CREATE OR REPLACE TABLE {schema}.{name} AS {query};" for schema, name, query in definitions())
    free, capped = [*INGOT, "--db", "free.ingot"], [*INGOT, "--db", "capped.ingot", "--memory-limit", "1GB"]
    costs = {
        "Ingot, first build": [cost_of([*free, str(LEAGUE / "pipeline.sql"), *REFRESH])],
        "The same with `--memory-limit 1GB`": [cost_of([*capped, str(LEAGUE / "pipeline.sql"), *REFRESH])],
    }
    daily = {
        DAY: [*free, *REFRESH],
        "That with `--memory-limit 1GB`": [*capped, *REFRESH],
        REBUILD: plain(rebuild),
        "`dbt run`, rebuilding": [str(Path(sys.executable).parent / "dbt"), "run", "--no-version-check"],
    }
    for first in range(games, games + 30, 10):
        load("INSERT INTO {}", {table: f"generate_{table}({first}, {first + 10})" for table in GAME_TABLES})
        for name, command in daily.items():
            costs.setdefault(name, []).append(cost_of(command))
    write_later_games(games)
    script = changes(games, "REFRESH ALL DYNAMIC TABLES;")
    costs[CHANGES] = [cost_of([*free, "-c", script])]
    costs["Those with `--memory-limit 200MB`"] = [cost_of([*capped[:-1], "200MB", "-c", script])]
    cost_of(plain(changes(games, "") + rebuild))
    cost_of(daily["`dbt run`, rebuilding"])
    require_same_rows()
    return report(scale, costs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(0 if main(int(sys.argv[1]) if len(sys.argv) > 1 else 10) else 1)
