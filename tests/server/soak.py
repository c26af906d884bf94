"""Four writers and four readers on a three-layer pipeline with a given lag.

The tables keep a window of the latest writes and no history, so a long run needs no more room than a short one.
"""

import collections
import itertools
import random
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from serving import ingot

PIPELINE = """
ALTER SCHEMA public SET DATA_RETENTION_TIME_IN_DAYS = 0;
CREATE TABLE bronze (writer INT, seq INT, account INT, amount INT);
CREATE TABLE accounts AS SELECT range AS account, range % 20 AS region FROM range(1000);
CREATE DYNAMIC TABLE silver TARGET_LAG = DOWNSTREAM AS
SELECT writer, seq, region, amount FROM bronze JOIN accounts USING (account);
CREATE DYNAMIC TABLE gold TARGET_LAG = '{lag}' AS
SELECT writer, region, COUNT(*) AS n, SUM(amount) AS total, MIN(seq) AS first, MAX(seq) AS seq
FROM silver GROUP BY writer, region"""
REPORT = """
CREATE TABLE bonuses (region INT, bonus INT);
CREATE PIPE arrivals AS COPY INTO bonuses FROM 'in/';
CREATE DYNAMIC TABLE report TARGET_LAG = '1 second' AS
SELECT region, SUM(amount) AS total, MAX(bonus) AS bonus
FROM silver LEFT JOIN (SELECT region, MAX(bonus) AS bonus FROM bonuses GROUP BY region) USING (region)
WHERE amount >= {least} GROUP BY region"""
DEPLOY_SECONDS = 3
WRITERS = READERS = 4
ROWS_PER_WRITE = 10
KEPT_WRITES = 1000
WRITES_PER_DELETE = 20
PAUSE_SECONDS = 0.02


@dataclass
class Outcome:
    writes: int = 0
    #: At each read: the age of the oldest acknowledged write that Gold lacks.
    lags: list = field(default_factory=list)
    megabytes: list = field(default_factory=list)
    file_megabytes: list = field(default_factory=list)
    #: Reads that saw part of a write, or a write without those before it.
    torn_reads: int = 0
    lost_rows: int = 0
    unverified: list = field(default_factory=list)


def write(server, writer, acknowledged, deadline):
    with server.connect() as db:
        while time.monotonic() < deadline:
            rows = [
                f"({writer}, {len(acknowledged)}, {random.randrange(1000)}, {random.randrange(100)})"
                for _ in range(ROWS_PER_WRITE)
            ]
            db.execute("INSERT INTO bronze VALUES " + ", ".join(rows))
            acknowledged.append(time.monotonic())
            if len(acknowledged) % WRITES_PER_DELETE == 0:
                oldest = max(0, len(acknowledged) - KEPT_WRITES)
                db.execute(
                    "UPDATE bronze SET amount = amount + 1 WHERE writer = %s AND seq = %s",
                    [writer, random.randrange(oldest, len(acknowledged))],
                )
                db.execute("DELETE FROM bronze WHERE writer = %s AND seq < %s", [writer, oldest])
            time.sleep(PAUSE_SECONDS)


def read(server, acknowledged, outcome, deadline):
    with server.connect() as db:
        while (now := time.monotonic()) < deadline:
            rows = db.execute("SELECT writer, MIN(first), MAX(seq) + 1, SUM(n) FROM gold GROUP BY writer").fetchall()
            outcome.torn_reads += any(count != (end - first) * ROWS_PER_WRITE for _, first, end, count in rows)
            seen = {writer: end for writer, _, end, _ in rows}
            missing = [time for writer, times in enumerate(acknowledged) for time in times[seen.get(writer, 0) :][:1]]
            outcome.lags.append(now - min([now, *missing]))
            time.sleep(PAUSE_SECONDS)


def subscribe(server, deadline):
    """Keeps a copy of Gold from its changes, which must equal the table once the writers have stopped."""
    copy = collections.Counter()
    with server.connect() as db, server.connect() as reader:
        changes = reader.cursor().stream("SUBSCRIBE TO gold WITH PROGRESS")
        for _, diff, *row in changes:
            copy[tuple(row)] += diff
            if copy[tuple(row)] == 0:
                del copy[tuple(row)]
            if diff == 0 and time.monotonic() >= deadline:
                if copy == collections.Counter(db.execute("SELECT * FROM gold")):
                    break
                assert time.monotonic() < deadline + 30
        changes.close()


def deploy(server, deadline):
    """Lands a file, and changes a table that reads it and Silver, every few seconds."""
    (server.folder / "p/in").mkdir(parents=True)
    for count in itertools.count(1):
        (server.folder / f"p/in/{count}.csv").write_text(f"region,bonus\n{count % 20},{count}\n")
        (server.folder / "p/report.sql").write_text(REPORT.format(least=count % 3))
        done = ingot(server.folder, "run", "p")
        assert done.returncode == 0, done.stderr
        if time.monotonic() >= deadline:
            break
        time.sleep(DEPLOY_SECONDS)


def soak(server, seconds, lag="2 seconds", others=()):
    outcome, acknowledged = Outcome(), [[] for _ in range(WRITERS)]
    with server.connect() as db, ThreadPoolExecutor(WRITERS + READERS + len(others)) as pool:
        db.execute(PIPELINE.format(lag=lag))
        deadline = time.monotonic() + seconds
        clients = [pool.submit(write, server, writer, times, deadline) for writer, times in enumerate(acknowledged)]
        clients += [pool.submit(read, server, acknowledged, outcome, deadline) for _ in range(READERS)]
        clients += [pool.submit(other, server, deadline) for other in others]
        while time.monotonic() < deadline:
            outcome.megabytes.append(server.resident_megabytes())
            outcome.file_megabytes.append((server.folder / "warehouse.ingot").stat().st_size / 2**20)
            for ended in wait(clients, 1, FIRST_EXCEPTION).done:
                if ended.exception():
                    # That ends the other clients too, which would otherwise run until the deadline.
                    server.stop()
                    raise ended.exception()
        for client in clients:
            client.result()
        db.execute("REFRESH DYNAMIC TABLE gold")
        outcome.writes = sum(map(len, acknowledged))
        deleted = sum(max(0, len(times) - len(times) % WRITES_PER_DELETE - KEPT_WRITES) for times in acknowledged)
        outcome.lost_rows = (outcome.writes - deleted) * ROWS_PER_WRITE - db.execute(
            "SELECT SUM(n) FROM gold"
        ).fetchone()[0]
        outcome.unverified = [row for row in db.execute("VERIFY ALL DYNAMIC TABLES") if not row[2]]
    return outcome
