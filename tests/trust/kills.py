"""Kills the program at random moments, and checks what it leaves: kills.py FIRST_SEED KILLS [EXECUTOR...]"""

import collections
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from commands import assert_verified, land, sql, succeed
from serving import INGOT

KILLS_PER_WAREHOUSE = 10
ROWS_PER_FILE = 200
PROJECT = """
CREATE TABLE notes (id INT, balance INT) DATA_RETENTION_TIME_IN_DAYS = 0;
CREATE PIPE events AS COPY INTO bronze.events FROM 'events/';
CREATE DYNAMIC TABLE totals TARGET_LAG = '1 hour' DATA_RETENTION_TIME_IN_DAYS = 0 AS
SELECT e.batch, count(*) AS n, max(id) AS last FROM bronze.events e LEFT JOIN notes ON id = batch GROUP BY ALL;
CREATE DYNAMIC TABLE log (id INT) TARGET_LAG = '1 hour'
REFRESH USING (INSERT INTO SELF SELECT id FROM notes CHANGES(INFORMATION => APPEND_ONLY));
CREATE TABLE audit (id INT);
CREATE STREAM arrivals ON TABLE notes APPEND_ONLY = TRUE;
CREATE TASK record AS INSERT INTO audit SELECT id FROM arrivals;
"""
# Each deploy changes both tables, which must always be of one edition.
EDITION = """
CREATE DYNAMIC TABLE sizes TARGET_LAG = '1 hour' PUBLISH_TO = 'sizes.parquet' AS
SELECT batch, count(*) AS n, {edition} AS edition FROM bronze.events WHERE line >= -{edition} GROUP BY batch;
CREATE DYNAMIC TABLE overall TARGET_LAG = '1 hour' AS
SELECT sum(n) AS n, max(edition) AS read_edition, {edition} AS edition FROM sizes;
"""
CONTRACT = """
version: 1.0.0
info: {title: Events}
source: {type: landing, path: p/events/, load_mode: incremental}
metadata: {run_log_dir: runs}
primary_key: [batch, line]
model: {fields: [{name: batch, type: int}, {name: line, type: int}]}
materialization: {strategy: merge, target_path: target.parquet, format: parquet}
"""
MATERIALIZE = ["run", "--contract", "events.yaml", "--materialize"]
CHORES = [
    "REFRESH ALL DYNAMIC TABLES",
    "UPDATE notes SET balance = balance WHERE id = 1; REFRESH DYNAMIC TABLE totals",
    "REFRESH PIPE events",
    "CREATE OR REPLACE DYNAMIC TABLE ranks DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT *, rank() OVER (ORDER BY n) AS r FROM totals",
    "UPDATE notes SET balance = balance + CASE id WHEN 0 THEN 1 ELSE -1 END WHERE id IN (0, 1)",
    "CHECKPOINT",
    "EXECUTE TASK record",
    "CREATE OR REPLACE TABLE copy CLONE notes; UPDATE copy SET balance = -balance",
    "CREATE OR REPLACE DATABASE dev CLONE ingot; USE DATABASE ingot; INSERT INTO dev.public.notes VALUES (-2, 5)",
    "INSERT INTO notes VALUES (-1, 0); ERASE FROM notes WHERE id = -1",
]


class Victim:
    def __init__(self, folder, seed, executors):
        self.folder, self.random, self.executors = folder, random.Random(seed), executors
        self.files, self.last_id, self.acknowledged = 0, 1, {0, 1}
        self.seconds = {}
        land(folder / "p" / "tables.sql", PROJECT)
        land(folder / "events.yaml", CONTRACT)
        self.add_file()
        self.edit_project()
        succeed(folder, "run", "p")
        sql(folder, "INSERT INTO notes VALUES (0, 0), (1, 0)")

    def add_file(self):
        self.files += 1
        rows = "".join(f"{self.files},{line}\n" for line in range(ROWS_PER_FILE))
        land(self.folder / "p" / "events" / f"{self.files}.csv", "batch,line\n" + rows)

    def edit_project(self):
        land(self.folder / "p" / "editions.sql", EDITION.format(edition=self.random.randrange(3)))

    def script(self):
        statements = []
        for chore in self.random.sample(CHORES, len(CHORES)):
            self.last_id += 1
            statements += [f"INSERT INTO notes VALUES ({self.last_id}, 0)", f"SELECT 'ack {self.last_id}' AS a", chore]
        return ";\n".join(statements)

    def attack(self):
        """What was killed; None if it finished first."""
        self.add_file()
        kind = self.random.choice(["statements", "statements", "project", "materialization"])
        if kind == "project":
            self.edit_project()
        arguments = {"project": ["run", "p"], "materialization": MATERIALIZE}.get(kind)
        started = time.monotonic()
        process = subprocess.Popen(
            [INGOT, *(arguments or ["sql", "--format", "csv", "-c", self.script()])],
            cwd=self.folder,
            env=os.environ | {"INGOT_EXECUTOR": self.random.choice(self.executors)},
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        try:
            process.wait(self.random.uniform(0, self.seconds.get(kind, 1)))
            self.seconds[kind] = time.monotonic() - started
        except subprocess.TimeoutExpired:
            process.kill()
        out, err = process.communicate()
        assert process.returncode in (0, -9), err
        self.acknowledged |= {int(line[4:]) for line in out.splitlines() if line.startswith("ack ")}
        self.check()
        return kind if process.returncode else None

    def check(self):
        target = "'target.parquet'" if (self.folder / "target.parquet").exists() else "bronze.events"
        torn = f"SELECT count(*) FROM (SELECT 1 FROM {{}} GROUP BY batch HAVING count(*) <> {ROWS_PER_FILE})"
        [[ids, balance, torn_loads, torn_targets]] = sql(
            self.folder,
            f"SELECT list(id) AS ids, sum(balance) AS b, ({torn.format('bronze.events')}) AS l, ({torn.format(target)}) AS t FROM notes WHERE id >= 0",
        )
        assert len(ids) == len(set(ids)) and self.acknowledged <= set(ids)
        assert (balance, torn_loads, torn_targets) == (0, 0, 0)
        mixed = "SELECT count(*) FROM overall, sizes WHERE overall.edition <> sizes.edition OR read_edition <> overall.edition"
        leaked = "SELECT count(*) FROM notes WHERE id = -2"
        doubled = "SELECT count(*) - count(DISTINCT id) FROM audit WHERE id >= 0"
        published = f"SELECT count(*) FROM 'p/sizes.parquet' WHERE n <> {ROWS_PER_FILE}"
        assert sql(self.folder, f"SELECT ({mixed}) a, ({leaked}) b, ({doubled}) c, ({published}) d") == [[0, 0, 0, 0]]
        assert_verified(self.folder)

    def finish(self):
        succeed(self.folder, "run", "p")
        succeed(self.folder, *MATERIALIZE)
        self.check()
        for table in ("bronze.events", "'target.parquet'"):
            assert sql(self.folder, f"SELECT count(*) FROM {table}") == [[self.files * ROWS_PER_FILE]]
        ids = "SELECT id FROM {} WHERE id >= 0 ORDER BY id"
        sql(self.folder, "EXECUTE TASK record")
        for table in ("log", "audit"):
            assert sql(self.folder, ids.format(table)) == sql(self.folder, ids.format("notes"))
        assert sql(self.folder, "SELECT sum(n) FROM 'p/sizes.parquet'") == [[self.files * ROWS_PER_FILE]]


def survive(first_seed, kills, executors=("native", "sql")):
    """How often each kind of work was killed. Each process gets one of the executors."""
    killed = collections.Counter()
    for seed in range(first_seed, first_seed + kills // KILLS_PER_WAREHOUSE):
        with tempfile.TemporaryDirectory() as folder:
            victim, goal = Victim(Path(folder), seed, executors), killed.total() + KILLS_PER_WAREHOUSE
            while killed.total() < goal:
                killed.update(filter(None, [victim.attack()]))
            victim.finish()
    return killed


if __name__ == "__main__":
    print(dict(survive(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:] or ("native", "sql"))))
