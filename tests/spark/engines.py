"""Warehouses that stay open in a server, and are driven by the command line."""

import json
import os
import socket
import subprocess
import sys
from dataclasses import dataclass

from serving import INGOT, Server

ENVIRONMENT = {
    "INGOT_PYTHON": sys.executable,
    "SPARK_LOCAL_IP": "127.0.0.1",
    "INGOT_PII_SALT": "pepper",
    "INGOT_PII_KEY": "sesame",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class ClosedWarehouse:
    """One that each command opens by itself."""

    def __init__(self, folder, environment=None):
        self.folder = folder
        self.environment = ENVIRONMENT | (environment or {})

    def command(self, *arguments, cwd=None):
        line = [INGOT, *map(str, arguments), "--db", self.folder / "warehouse.ingot", "--format", "json"]
        return subprocess.run(
            line, cwd=cwd or self.folder, env=os.environ | self.environment, text=True, capture_output=True
        )

    def ingot(self, *arguments, cwd=None):
        """The rows of the last result."""
        done = self.command(*arguments, cwd=cwd)
        assert done.returncode == 0, done.stderr
        return json.loads(([*done.stdout.splitlines()] or ["[]"])[-1])

    def sql(self, script, dialect="duckdb"):
        return self.ingot("sql", "--dialect", dialect, "-c", script)


class Warehouse(ClosedWarehouse):
    def __init__(self, folder, *flags):
        super().__init__(folder)
        self.server = Server(folder, flags, ENVIRONMENT)


@dataclass
class Pair:
    spark: Warehouse
    embedded: Warehouse

    def __iter__(self):
        return iter((self.spark, self.embedded))

    def run(self, script, dialect="duckdb"):
        return [side.sql(script, dialect) for side in self][0]

    def agreed(self, query, dialect="duckdb"):
        """The rows that both give, in the same order."""
        found, expected = (side.sql(query, dialect) for side in self)
        differences = [
            (key, row[key], other[key])
            for row, other in zip(found, expected, strict=True)
            for key in row
            if repr(row[key]) != repr(other[key])
        ]
        assert not differences, differences
        return found

    def refresh(self, *tables):
        return {row["refresh_action"] for row in self.run("REFRESH DYNAMIC TABLE " + ", ".join(tables))}
