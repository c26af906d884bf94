"""`dbt run` of the pipeline of league/ after one day, with dbt-ingot and dbt-duckdb: dbt_runs.py [SCALE]"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from processes import GAME_TABLES, cost_of, load, plain, write_dbt_project

TARGET = 3
DUCKDB, INGOT, IDLE = "dbt-duckdb", "dbt-ingot with `incremental_tables`", "dbt-duckdb, with every model `SELECT 1`"
OUTPUTS = {
    "duckdb": "type: duckdb, path: plain.duckdb",
    "ingot": "type: ingot, path: free.ingot, schema: models, dialect: duckdb, incremental_tables: true",
}


def dbt_run(target: str, *flags: str) -> list[str]:
    return [str(Path(sys.executable).with_name("dbt")), "run", "--no-version-check", "--target", target, *flags]


def write_projects() -> None:
    write_dbt_project()
    outputs = ", ".join(f"{name}: {{{settings}, threads: 2}}" for name, settings in OUTPUTS.items())
    Path("profiles.yml").write_text(f"nhl: {{target: duckdb, outputs: {{{outputs}}}}}")
    Path("idle/models").mkdir(parents=True)
    Path("idle/dbt_project.yml").write_text(Path("dbt_project.yml").read_text())
    for model in Path("models").iterdir():
        Path("idle/models", f"idle_{model.name}").write_text("{{ config(materialized='table') }} SELECT 1 AS n")


def require_same_rows() -> None:
    for model in Path("models").iterdir():
        ours, theirs = f"FROM w.models.{model.stem}", f"FROM main.{model.stem}"
        difference = f"({ours} EXCEPT ALL {theirs}) UNION ALL ({theirs} EXCEPT ALL {ours})"
        cost_of(
            plain(f"ATTACH 'free.ingot' AS w (READ_ONLY); SELECT error('{model.stem} differs') FROM ({difference})")
        )


def main(scale: int) -> bool:
    games = 26_300 * scale
    dimensions = {"teams": "generate_teams()", "players": f"generate_players({games})"}
    load("CREATE TABLE {} AS", dimensions | {table: f"generate_{table}(0, {games})" for table in GAME_TABLES})
    write_projects()
    # Each has a folder of its own for dbt's parsed project.
    runs = {
        DUCKDB: dbt_run("duckdb", "--target-path", "duckdb"),
        INGOT: dbt_run("ingot", "--target-path", "ingot"),
        IDLE: dbt_run("duckdb", "--project-dir", "idle", "--profiles-dir", "."),
    }
    times: dict[str, list[float]] = {name: [] for name in runs}
    for first in range(games, games + 40, 10):
        load("INSERT INTO {}", {table: f"generate_{table}({first}, {first + 10})" for table in GAME_TABLES})
        for name, command in runs.items():
            times[name].append(cost_of(command)[0])
    require_same_rows()
    seconds = {name: statistics.median(all_runs[1:]) for name, all_runs in times.items()}
    is_met = seconds[DUCKDB] >= TARGET * seconds[INGOT]
    print(f"\n| `dbt run` after one day, NHL scale {scale} | Seconds | Ratio |\n|---|--:|--:|")
    for name, taken in seconds.items():
        verdict = " (misses its target)" if name == INGOT and not is_met else ""
        print(f"| {name} | {taken:.2f} | {seconds[DUCKDB] / taken:.2f}{verdict} |")
    return is_met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(0 if main(int(sys.argv[1]) if len(sys.argv) > 1 else 10) else 1)
