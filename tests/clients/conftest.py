import os
import subprocess

import pytest
from serving import Server

QUIET = {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DO_NOT_TRACK": "1", "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "1"}


@pytest.fixture
def server(request, tmp_path):
    """A server with a small shop. It has no flags, unless the test gives some."""
    started = Server(tmp_path, getattr(request, "param", ()))
    with started.connect() as db:
        db.execute("""
            CREATE SCHEMA gold;
            CREATE TABLE orders (id BIGINT NOT NULL PRIMARY KEY, customer TEXT, amount DECIMAL(9, 2), placed TIMESTAMP);
            INSERT INTO orders VALUES (1, 'ann', 10.5, '2026-01-05 10:00'), (2, 'bo', 3, '2026-02-01 11:00');
            CREATE DYNAMIC TABLE gold.spend TARGET_LAG = '1 second' AS
            SELECT customer, SUM(amount) AS total FROM orders GROUP BY customer""")
    yield started
    assert started.stop() == 0


@pytest.fixture
def run(tmp_path):
    """Runs a client's program, which must succeed, and gives the lines that it prints."""

    def start(*command, folder=tmp_path, stdin=None, **environment):
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | QUIET | environment,
            input=stdin,
            text=True,
            capture_output=True,
            timeout=400,
        )
        assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
        return done.stdout.splitlines()

    return start
