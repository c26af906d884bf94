"""Single-row INSERTs over the Postgres port, beside embedded DuckDB's: writes.py PYTHON_WITH_DUCKDB

Needs tests/server on the module path.
"""

import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from serving import Server

TABLE = "CREATE TABLE events (id BIGINT, account INT, note VARCHAR)"
SECONDS = 2
ROUNDS = 3
WRITERS = 16
LEAST_GAIN_OF_WRITERS = 3
EMBEDDED = f"""
import duckdb, time
db = duckdb.connect("plain.duckdb")
db.execute("DROP TABLE IF EXISTS events; {TABLE}")
count, end = 0, time.monotonic() + {SECONDS}
while time.monotonic() < end:
    db.execute(f"INSERT INTO events VALUES ({{count}}, 7, 'a note')")
    count += 1
print(count / {SECONDS})
"""


def output_of(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, text=True, capture_output=True, check=True).stdout


def rate_over_port(server: Server, writers: int) -> float:
    report = output_of(
        server.folder,
        *f"pgbench -n -h 127.0.0.1 -p {server.port} -U ingot -c {writers} -T {SECONDS} -f insert.sql ingot".split(),
    )
    return float(re.findall(r"tps = ([\d.]+)", report)[0])


def main(python: str) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "insert.sql").write_text("\\set id random(1, 1000000)\nINSERT INTO events VALUES (:id, 7, 'a note');")
        server = Server(folder)
        try:
            with server.connect() as db:
                db.execute(TABLE)
            rounds = [
                (
                    float(output_of(folder, python, "-c", EMBEDDED)),
                    rate_over_port(server, 1),
                    rate_over_port(server, WRITERS),
                )
                for _ in range(ROUNDS)
            ]
        finally:
            server.stop()
    embedded, one, many = (statistics.median(rates) for rates in zip(*rounds, strict=True))
    print("\n| Single-row INSERTs | Commits a second | Ratio |\n|---|--:|--:|")
    print(f"| Embedded DuckDB, from Python | {embedded:.0f} | |")
    print(f"| Ingot's Postgres port, one writer; beside DuckDB | {one:.0f} | {one / embedded:.2f} |")
    print(f"| {WRITERS} writers; beside one | {many:.0f} | {many / one:.2f} |")
    return bool(one >= embedded and many >= LEAST_GAIN_OF_WRITERS * one)


if __name__ == "__main__":
    sys.exit(0 if main(str(Path(sys.argv[1]).absolute())) else 1)
