"""A day's games on Spark, beside the first build and at two scales: spark.py [SCALE]. Needs tests/server and tests/spark on the module path."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import duckdb
from engines import Warehouse

LEAGUE = Path(__file__).resolve().with_name("league")
GAMES_PER_SCALE = 26_300
GAMES_PER_DAY = 10
DAYS = 100
LEAST_SPEED_UP, MOST_GROWTH = 8, 1.3
GAME_TABLES = ["games", "skater_lines", "goalie_lines"]

Span = tuple[float, float]


def load(warehouse: Warehouse, statement: str, rows: str) -> None:
    duckdb.execute(f"COPY (FROM {rows}) TO '{warehouse.folder}/rows.parquet'")
    warehouse.sql(f"{statement} FROM read_parquet('rows.parquet')", "singdata")


def refresh(warehouse: Warehouse, actions: set[str]) -> Span:
    start = time.time()
    rows = warehouse.sql("REFRESH ALL DYNAMIC TABLES")
    if others := [row for row in rows if row["refresh_action"] not in actions]:
        raise SystemExit(f"the refresh took another way: {others}")
    return start, time.time()


def reads(events: Path) -> list[tuple[float, int]]:
    """When each task in Spark's event log began, and the bytes that it read."""
    lines = (line for file in events.rglob("events_*") for line in file.open() if '"SparkListenerTaskEnd"' in line[:40])
    return [
        (
            task["Task Info"]["Launch Time"] / 1000,
            task.get("Task Metrics", {}).get("Input Metrics", {}).get("Bytes Read", 0),
        )
        for task in map(json.loads, lines)
    ]


def measure(warehouse: Warehouse, games: int) -> list[Span]:
    """The first build, each day, and the correction of an old game."""
    duckdb.execute((LEAGUE / "generate.sql").read_text())
    warehouse.sql("CREATE SCHEMA league")
    sources = {"teams": "", "players": str(games)} | dict.fromkeys(GAME_TABLES, f"0, {games}")
    for table, arguments in sources.items():
        load(warehouse, f"CREATE TABLE league.{table} AS", f"generate_{table}({arguments})")
    warehouse.ingot("sql", LEAGUE / "pipeline.sql")
    full = refresh(warehouse, {"FULL"})
    spans = [full]
    for first in range(games, games + DAYS * GAMES_PER_DAY, GAMES_PER_DAY):
        for table in GAME_TABLES:
            load(warehouse, f"INSERT INTO league.{table}", f"generate_{table}({first}, {first + GAMES_PER_DAY})")
        spans.append(refresh(warehouse, {"INCREMENTAL", "NO_DATA"}))
    warehouse.sql(f"UPDATE league.skater_lines SET goals = goals + 1 WHERE game_id = {games // 2}")
    spans.append(refresh(warehouse, {"INCREMENTAL", "NO_DATA"}))
    if not warehouse.sql("VERIFY DYNAMIC TABLE gold.careers")[0]["ok"]:
        raise SystemExit("VERIFY fails")
    return spans


def costs_at(scale: int) -> dict[str, tuple[float, float]]:
    """The seconds and the MB that Spark has read, for each kind of refresh."""
    with tempfile.TemporaryDirectory() as name:
        (events := Path(name, "events")).mkdir()
        settings = ["eventLog.enabled=true", "eventLog.compress=false", f"eventLog.dir={events}"]
        # Spark does not count the bytes that vectored reads bring.
        settings.append("hadoop.parquet.hadoop.vectored.io.enabled=false")
        warehouse = Warehouse(
            Path(name), "--engine", "spark", *(f"--spark-conf=spark.{setting}" for setting in settings)
        )
        try:
            spans = measure(warehouse, scale * GAMES_PER_SCALE)
        finally:
            warehouse.server.stop()
        tasks = reads(events)
    costs = [(end - start, sum(size for began, size in tasks if start <= began <= end) / 1e6) for start, end in spans]
    parts = {
        "First build": costs[:1],
        "Days 1 to 10": costs[1:11],
        f"Days {DAYS - 9} to {DAYS}": costs[-11:-1],
        "A corrected old game": costs[-1:],
    }
    return {
        label: (statistics.mean(seconds for seconds, _ in some), statistics.mean(size for _, size in some))
        for label, some in parts.items()
    }


def main(scale: int) -> bool:
    small, large = costs_at(1), costs_at(scale)
    print(f"\n| NHL on Spark | Scale 1, s | MB read | Scale {scale}, s | MB read |\n|---|--:|--:|--:|--:|")
    for label in small:
        print(
            f"| {label} | "
            + " | ".join(f"{seconds:.2f} | {size:.0f}" for seconds, size in (small[label], large[label]))
            + " |"
        )
    full, early, late, _ = large.values()
    return (
        early[0] * LEAST_SPEED_UP <= full[0]
        and all(grown <= MOST_GROWTH * base for grown, base in zip(early, small["Days 1 to 10"], strict=True))
        and late[0] <= MOST_GROWTH * early[0]
    )


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if sys.argv[1:] else 10) else 1)
