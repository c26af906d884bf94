"""What the query history adds to small statements over the Postgres port.

Needs tests/server on the module path.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from serving import Server

STATEMENTS = ["SELECT 1", "SELECT * FROM t WHERE id = 7", "INSERT INTO t VALUES (0, 'a note')"]
ROUNDS = 30
REPEATS = 40
MOST_SLOWDOWN = 1.05


def slowdown_of(server: Server, statement: str) -> float:
    """Short rounds with the history on and off take turns, so that both meet the same noise."""
    seconds: dict[int, list[float]] = {0: [], 30: []}
    with server.connect(prepare_threshold=None) as db:
        for _ in range(ROUNDS):
            for days, taken in seconds.items():
                db.execute(f"ALTER ACCOUNT SET HISTORY_RETENTION_TIME_IN_DAYS = {days}")
                for _ in range(REPEATS):
                    start = time.perf_counter()
                    db.execute(statement)
                    taken.append(time.perf_counter() - start)
    off, on = (statistics.median(taken) for taken in seconds.values())
    print(f"{statement}: {off * 1000:.3f} ms without the history, {on * 1000:.3f} ms with it: {on / off:.3f} times")
    return on / off


def main() -> bool:
    with tempfile.TemporaryDirectory() as name:
        server = Server(Path(name))
        try:
            with server.connect() as db:
                db.execute("CREATE TABLE t AS SELECT range AS id, 'a note' AS note FROM range(1000)")
            return max(slowdown_of(server, statement) for statement in STATEMENTS) <= MOST_SLOWDOWN
        finally:
            server.stop()


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
