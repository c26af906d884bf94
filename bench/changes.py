"""What it costs to change a pipeline over ten million rows, against its first build.

Needs tests/server on the module path.
"""

import sys
import tempfile
import time
from pathlib import Path

from serving import Server, ingot

ROWS = 10_000_000
TABLES = """CREATE TABLE orders AS SELECT range AS id, hash(range) % 10000 AS customer, range % 1000 AS amount
FROM range({rows}); CREATE TABLE customers AS SELECT range AS customer, range % 1000 AS city FROM range(10000)"""
GOLD = """CREATE DYNAMIC TABLE revenue TARGET_LAG = '1 hour' AS SELECT city, SUM(amount) AS total, COUNT(*) AS n{more}
FROM orders JOIN customers USING (customer) {where} GROUP BY city"""
MOST_SHARE = 0.1
MOST_CLONE_SECONDS = 1.0


def main(rows: int) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ingot(folder, "sql", "-c", TABLES.format(rows=rows), check=True)
        server = Server(folder)

        def run(*flags: str, more: str = "", where: str = "") -> float:
            (folder / "gold.sql").write_text(GOLD.format(more=more, where=where))
            start = time.perf_counter()
            ingot(folder, "run", "gold.sql", *flags, check=True)
            return time.perf_counter() - start

        def timed(statement: str) -> float:
            start = time.perf_counter()
            db.execute(statement)
            return time.perf_counter() - start

        try:
            with server.connect(autocommit=True) as db:
                last = "SELECT duration_ms / 1000 FROM sys.refresh_history WHERE refresh_action <> 'NO_DATA'"
                last += " ORDER BY refresh_id DESC LIMIT 1"

                def refreshed(**edit: str) -> float:
                    run(**edit)
                    return float(db.execute(last).fetchall()[0][0])

                build = refreshed()
                derived = refreshed(more=", SUM(amount) / COUNT(*) AS mean")
                run(where="WHERE amount > 5")
                db.execute("INSERT INTO orders VALUES (-1, 1, 1)")
                back = refreshed(more=", SUM(amount) / COUNT(*) AS mean")
                trace = timed("TRACE revenue WHERE city = 7")
                clone = timed("CREATE DATABASE dev CLONE ingot")
                environment = clone + run("--database", "dev", more=", SUM(amount) * 2 AS twice")
        finally:
            server.stop()
    print(f"The first build: {build:.3f} s")
    print(f"A derived column: {derived:.3f} s, {derived / build:.3f} of that")
    print(f"Going back after a rebuild: {back:.3f} s, {back / build:.3f} of that")
    print(f"Tracing a thousandth of the rows: {trace:.3f} s")
    print(f"Cloning the database: {clone:.3f} s; with a run of the changed project, {environment:.3f} s")
    return derived / build <= MOST_SHARE and environment <= MOST_CLONE_SECONDS


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if len(sys.argv) > 1 else ROWS) else 1)
