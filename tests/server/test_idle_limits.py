"""The limits on idle time, on a server whose clock libfaketime moves forward.

Worksheets are left out: they are ended by a thread whose timed wait does not work under libfaketime.
"""

import json
import os
import re
import select
import time
from contextlib import closing

import pytest
from bounds import large
from serving import fake_clock

JSON = {"Content-Type": "application/json"}
MINUTE, HOUR = 60, 3600
# The server looks for idle connections twice a second.
NOTICE_SECONDS = 2
pytestmark = large
around_the_bound = pytest.mark.parametrize("excess", [-30, 1])


@pytest.fixture
def server(serve, tmp_path):
    (tmp_path / "offset").write_text("+0")
    return serve(**fake_clock(FAKETIME_TIMESTAMP_FILE=str(tmp_path / "offset"), FAKETIME_NO_CACHE="1"))


def stay_idle(server, seconds):
    # The server starts to count after it has answered.
    time.sleep(0.3)
    (server.folder / "next_offset").write_text(f"+{seconds}")
    (server.folder / "next_offset").replace(server.folder / "offset")
    time.sleep(NOTICE_SECONDS)


def state_of(connection):
    """The SQLSTATE with which the server has hung up. It is read from the socket, as psycopg drops it."""
    if select.select([connection], [], [], 0)[0]:
        return re.search(rb"\0C(\w+)", os.read(connection.fileno(), 1000))[1].decode()
    connection.execute("SELECT 1")
    return "open"


@around_the_bound
@pytest.mark.parametrize(
    ("statement", "bound", "ending", "rows"),
    [("INSERT INTO t VALUES (1)", 8 * HOUR, "57P05", 1), ("BEGIN; INSERT INTO t VALUES (1)", 10 * MINUTE, "25P03", 0)],
)
def test_an_idle_connection_ends(server, db, statement, bound, ending, rows, excess):
    db.execute("CREATE TABLE t (n INT)")
    with closing(server.connect()) as idle:
        idle.execute(statement)
        stay_idle(server, bound + excess)
        assert state_of(idle) == (ending if excess > 0 else "open")
    with server.connect() as later:
        assert later.execute("SELECT count(*) FROM t").fetchone() == (rows,)


@around_the_bound
def test_an_unused_sign_in_ends(server, excess):
    signed_in = JSON | {"Authorization": "Studio " + json.loads(server.http("/api/sign-in", b"{}", JSON)[1])["key"]}
    stay_idle(server, 12 * HOUR + excess)
    assert server.http("/api/connections", b"{}", signed_in)[0] == (401 if excess > 0 else 200)
