"""Live sources, beside PostgreSQL's own COPY and a load from a file: sources.py [SCALE]

Needs tests/server and tests/sources on the module path.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psycopg
from brokers import running_broker
from serving import INGOT, ROOT, Postgres, Server, eventually, running_postgres

ROUNDS = 5
SECONDS = 30
CLIENTS = 4
MESSAGES_PER_SCALE = 100_000
MEMORY_LIMIT = "300MB"
MOST_SNAPSHOT_RATIO = 2
MOST_LATENCY_SECONDS = 0.5
LEAST_KAFKA_RATIO = 0.5
# Each of pgbench's transactions adds a row to its history, so the count says which have arrived.
HISTORY = """
    CREATE OR REPLACE PIPE bank_in AS REPLICATE INTO bronze FROM CONNECTION bank TABLES = (
      pgbench_accounts AS accounts, pgbench_tellers AS tellers, pgbench_branches AS branches, pgbench_history AS history);
    CREATE DYNAMIC TABLE silver.payments TARGET_LAG = DOWNSTREAM AS SELECT aid, delta, mtime FROM bronze.history;
    CREATE DYNAMIC TABLE gold.audit TARGET_LAG = '100 milliseconds' AS
    SELECT * FROM gold.totals, (SELECT COALESCE(SUM(delta), 0) AS payments, COUNT(*) AS count FROM silver.payments)"""


def seconds_of(*command: str, folder: str | None = None) -> float:
    started = time.monotonic()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - started


def load_seconds(statements: str, table: str, rows: int, ending: str = "") -> float:
    """A whole process, with a new warehouse."""
    with tempfile.TemporaryDirectory() as folder:
        seconds = seconds_of(INGOT, "sql", "-c", statements, folder=folder)
        check = f"SELECT error('rows are missing') FROM {table} HAVING COUNT(*) <> {rows}; {ending}"
        seconds_of(INGOT, "sql", "-c", check, folder=folder)
        return seconds


def medians(first: Callable[[], float], second: Callable[[], float]) -> tuple[float, float]:
    rounds = [(first(), second()) for _ in range(ROUNDS)]
    return statistics.median(pair[0] for pair in rounds), statistics.median(pair[1] for pair in rounds)


def report(what: str, figures: str, is_met: bool) -> bool:
    print(f"| {what}{'' if is_met else ' (misses its target)'} | {figures} |", flush=True)
    return is_met


def snapshot(postgres: Postgres, rows: int) -> bool:
    pipe = f"""CREATE CONNECTION c TYPE = POSTGRES URL = '{postgres.uri}';
               CREATE PIPE p AS REPLICATE INTO public FROM CONNECTION c TABLES = (pgbench_accounts)"""
    theirs, ours = medians(
        lambda: seconds_of("psql", postgres.uri, "-c", "COPY pgbench_accounts TO STDOUT"),
        lambda: load_seconds(pipe, "pgbench_accounts", rows, "DROP PIPE p"),
    )
    figures = f"{ours:.2f} s, {ours / theirs:.2f} times COPY TO STDOUT"
    return report(f"Snapshot of {rows:,} rows", figures, ours <= MOST_SNAPSHOT_RATIO * theirs)


def watch_gold(db: psycopg.Connection[Any], seen: list[tuple[float, int]]) -> None:
    """Notes when each version of Gold reaches a subscriber, until it is cancelled."""
    with suppress(psycopg.errors.QueryCanceled):
        for _, diff, *totals, count in db.cursor().stream("SUBSCRIBE TO gold.audit"):
            if len(set(totals)) != 1:
                raise AssertionError(f"Gold does not balance: {totals}")
            if diff > 0:
                seen.append((time.time(), count))


def commit_times(folder: Path) -> list[float]:
    lines = [line.split() for log in folder.glob("pgbench_log.*") for line in log.read_text().splitlines()]
    return sorted(int(fields[4]) + int(fields[5]) / 1e6 for fields in lines)


def latencies(commits: list[float], seen: list[tuple[float, int]]) -> list[float]:
    found: list[float] = []
    for moment, count in seen:
        found += [moment - commit for commit in commits[len(found) : count]]
    return sorted(found)


def stream(postgres: Postgres, folder: Path) -> bool:
    server = Server(folder, [str(ROOT / "examples" / "bank")], {"BANK_URL": postgres.uri})
    try:
        db = server.connect()
        db.execute(HISTORY)
        seen: list[tuple[float, int]] = []
        watcher = threading.Thread(target=watch_gold, args=(db, seen), daemon=True)
        watcher.start()
        command = f"pgbench --no-vacuum --log --protocol=prepared --client={CLIENTS} --time={SECONDS} {postgres.uri}"
        output = subprocess.run(command.split(), cwd=folder, text=True, capture_output=True, check=True).stdout
        commits = commit_times(folder)
        eventually(lambda: seen[-1][1] == len(commits), 60)
        db.cancel()
        watcher.join()
        db.execute("DROP PIPE bank_in")
        waits = latencies(commits, seen)
        median, high = waits[len(waits) // 2], waits[len(waits) * 99 // 100]
        rate = float(re.findall(r"tps = ([\d.]+)", output)[0])
        figures = f"median {median:.2f} s, 99th percentile {high:.2f} s, longest {waits[-1]:.2f} s"
        return report(
            f"From a commit to Gold, at {rate:,.0f} transactions a second", figures, high < MOST_LATENCY_SECONDS
        )
    finally:
        server.process.kill()


def large_transaction(postgres: Postgres, rows: int) -> tuple[float, float]:
    """The seconds and the peak MiB for one transaction that inserts these rows and updates half of them."""
    with tempfile.TemporaryDirectory() as folder, postgres.connect() as db:
        db.execute("DROP TABLE IF EXISTS large; CREATE TABLE large (id int PRIMARY KEY, n int, note text)")
        pipe = f"""CREATE CONNECTION c TYPE = POSTGRES URL = '{postgres.uri}';
                   CREATE PIPE p AS REPLICATE INTO public FROM CONNECTION c TABLES = (large)"""
        seconds_of(INGOT, "sql", "-c", pipe, folder=folder)
        db.execute(f"""INSERT INTO large SELECT i, 0, repeat(md5(i::text), 4) FROM generate_series(1, {rows}) i;
                       UPDATE large SET n = 1 WHERE id % 2 = 0""")
        check = f"SELECT error('rows differ') FROM large HAVING COUNT(*) <> {rows} OR SUM(n) <> {rows // 2}"
        started = time.monotonic()
        command = [INGOT, "sql", "--memory-limit", MEMORY_LIMIT, "-c", f"REFRESH PIPE p; {check}; DROP PIPE p"]
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
        if status != 0:
            sys.exit("the large transaction failed")
        return time.monotonic() - started, usage.ru_maxrss / 1024


def memory(postgres: Postgres, rows: int) -> bool:
    (short, small), (long, large) = (large_transaction(postgres, count) for count in (rows, 4 * rows))
    figures = f"{short:.0f} s and {small:.0f} MiB; {long:.0f} s and {large:.0f} MiB"
    return report(f"One transaction of {rows:,} rows, and of four times as many", figures, large < 1.5 * small)


def click(number: int) -> str:
    return json.dumps(
        {
            "id": number,
            "user": f"user{number * 7919 % 50_000}",
            "page": f"/shop/item/{number % 977}",
            "amount": number % 10_000 / 4,
            "at": f"2026-01-{number % 28 + 1:02} 10:{number % 60:02}:00",
            "is_new": number % 3 == 0,
        }
    )


def topic(folder: Path, count: int) -> bool:
    lines = [click(number) for number in range(count)]
    (folder / "clicks.jsonl").write_text("\n".join(lines) + "\n")
    with running_broker() as broker:
        name = broker.new_topic(2)
        broker.send(name, *lines)
        pipe = f"""CREATE CONNECTION c TYPE = KAFKA BROKERS = '{broker.address}';
                   CREATE PIPE p AS COPY INTO t FROM CONNECTION c TOPIC = '{name}' FILE_FORMAT = (TYPE = JSON)"""
        file, ours = medians(
            lambda: load_seconds(f"COPY INTO t FROM '{folder}/clicks.jsonl'", "t", count),
            lambda: load_seconds(pipe, "t", count),
        )
    figures = f"{count / ours:,.0f} a second, {file / ours:.2f} times a file's rate"
    return report(f"{count:,} JSON messages", figures, file / ours >= LEAST_KAFKA_RATIO)


def main(scale: int) -> bool:
    print("\n| Live sources | |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        with running_postgres(wal_level="logical", fsync="on") as postgres:
            subprocess.run(
                ["pgbench", "--initialize", f"--scale={scale}", postgres.uri], check=True, capture_output=True
            )
            seconds_of("psql", postgres.uri, "-c", "ALTER TABLE pgbench_history REPLICA IDENTITY FULL")
            verdicts = [
                snapshot(postgres, 100_000 * scale),
                stream(postgres, Path(folder)),
                memory(postgres, 100_000 * scale),
            ]
        return all([*verdicts, topic(Path(folder), MESSAGES_PER_SCALE * scale)])


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if len(sys.argv) > 1 else 10) else 1)
