"""The limits of the server and the Studio, at their bounds. test_safety.py has that of connections."""

import http.client
import json
import socket
import struct
import time
from contextlib import closing

import psycopg
import pytest
from bounds import large

JSON = {"Content-Type": "application/json"}
FILE = {"Content-Type": "application/octet-stream"}


def post(server, path, **body):
    return json.loads(server.http(path, json.dumps(body).encode(), JSON)[1])


def open_worksheet(server):
    return f"/api/connections/{post(server, '/api/connections')['key']}/run"


def announce(server, path, headers, length):
    """The answer to a request whose body is not sent."""
    with closing(http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=30)) as line:
        line.request("POST", path, None, headers | {"Content-Length": str(length)})
        response = line.getresponse()
        return response.status, response.read().decode()


def raw(connection):
    line = socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM)
    line.settimeout(60)
    return line


def seconds_until_closed(line):
    start = time.monotonic()
    while line.recv(1000):
        pass
    return time.monotonic() - start


def test_a_script_over_http_has_a_mebibyte(server):
    status, text = server.http("/api/sql", b'{"sql": "SELECT 7"}'.ljust(2**20), JSON)
    assert (status, json.loads(text)[0]["rows"]) == (200, [["7"]])
    status, text = announce(server, "/api/sql", JSON, 2**20 + 1)
    assert status == 413 and "1 MiB" in text


@large
def test_an_upload_of_128_mebibytes_is_loaded(server, db):
    content = b"a".ljust(1024, b"\n") + (b"x" * 1023 + b"\n") * (2**17 - 1)
    assert server.http("/api/uploads/load?name=a.csv&table=t", content, FILE)[0] == 200
    assert db.execute("SELECT count(a) FROM t").fetchone() == (2**17 - 1,)


@pytest.mark.parametrize("path", ["preview", "load"])
def test_a_larger_upload_is_refused_unread(server, path):
    status, text = announce(server, f"/api/uploads/{path}?name=a.csv&table=t", FILE, 2**27 + 1)
    assert status == 413 and "128 MiB" in text


@pytest.mark.parametrize(
    ("script", "bound"),
    [
        ("FROM range({})", 1_000_000),
        # A value counts as its text and 40 bytes.
        ("SELECT repeat('x', 984) FROM range({})", 2**17 + 1),
        ("SELECT repeat('x', 984) FROM range(65536); SELECT repeat('x', 984) FROM range({})", 2**16 + 1),
    ],
    ids=["rows", "bytes", "bytes in all"],
)
def test_a_worksheet_says_when_it_cuts_a_result(server, script, bound):
    worksheet = open_worksheet(server)
    results = [post(server, worksheet, sql=script.format(n))["results"][-1] for n in (bound, bound + 1)]
    assert [(result["total"], result["isCut"]) for result in results] == [(bound, False), (bound, True)]


def test_a_users_oldest_idle_worksheet_gives_way_to_the_21st(server):
    first, *others = [open_worksheet(server) for _ in range(21)]
    assert "has ended" in post(server, first, sql="SELECT 1")["error"]
    assert {post(server, other, sql="BEGIN")["transaction"] for other in others} == {"open"}
    refused = post(server, "/api/connections")
    assert "20 worksheets" in refused["error"] and refused["hint"]


def test_the_history_cuts_a_long_statement(db):
    for length in (100_000, 100_001):
        db.execute("SELECT 'long".ljust(length - 6, "g") + "' AS a")
    logged = "SELECT length(query_text) FROM sys.query_history WHERE query_text LIKE 'SELECT ''long%'"
    assert db.execute(logged).fetchall() == [(100_000,)] * 2


@large
def test_a_message_of_64_mebibytes_is_answered(db):
    db.execute("CREATE TABLE t (a TEXT)")
    assert db.execute("INSERT INTO t VALUES ('".ljust(2**26 - 3, "x") + "')").rowcount == 1


def test_a_longer_message_is_refused_unread(db):
    with raw(db) as line:
        line.sendall(b"Q" + struct.pack("!i", 4 + 2**26 + 1))
        assert b"at most 67,108,864 bytes" in line.recv(1000)
    db.close()


def test_a_connection_keeps_10_000_prepared_statements(db):
    results = [db.pgconn.prepare(b"s%d" % i, b"BEGIN") for i in range(10_001)]
    assert not any(result.error_message for result in results[:-1])
    assert b"10,000 prepared statements" in results[-1].error_message


@large
def test_a_connection_keeps_10_000_cursors(db):
    db.execute("BEGIN;" + "".join(f"DECLARE c{i} CURSOR FOR SELECT 1;" for i in range(10_000)))
    with pytest.raises(psycopg.Error, match="10,000 cursors"):
        db.execute("DECLARE last CURSOR FOR SELECT 1")


@large
@pytest.mark.parametrize(
    ("query", "bound"),
    [("FROM range({})", 20_000_000), ("SELECT repeat('x', 4092) FROM range({})", 2**19)],
    ids=["rows", "bytes"],
)
def test_the_unread_rows_of_a_cursor_are_bounded(db, query, bound):
    declare = f"BEGIN; DECLARE c CURSOR FOR {query}; SELECT 1; FETCH c; ROLLBACK"
    db.execute(declare.format(bound))
    with pytest.raises(psycopg.Error, match="20,000,000 rows or 2 GB"):
        db.execute(declare.format(bound + 1))


@large
def test_a_login_has_10_seconds_and_a_message_30(server, db):
    with raw(db) as half_sent, socket.create_connection(("127.0.0.1", server.port), 60) as silent:
        half_sent.sendall(b"Q" + struct.pack("!i", 100))
        login = seconds_until_closed(silent)
        assert 9 < login < 15 and 29 < login + seconds_until_closed(half_sent) < 35
    db.close()
