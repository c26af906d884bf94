"""The same calls against Ingot and a real PostgreSQL must give the same answers."""

import asyncio
import datetime
import re
import uuid
from decimal import Decimal
from pathlib import Path

import asyncpg
import psycopg
import pytest
from psycopg.types.json import Json
from serving import Server

SECTIONS = re.split(r"(?m)^== (.*)\n", Path(__file__).with_name("conversations.sql").read_text())[1:]
CONVERSATIONS = dict(zip(SECTIONS[::2], SECTIONS[1::2], strict=True))
NOON = datetime.datetime(2026, 3, 4, 12, 30, 1, 5)
ROW = {
    "small": ("smallint", -3),
    "id": ("integer", 7),
    "big": ("bigint", 2**40),
    "price": ("numeric(9, 2)", Decimal("12.50")),
    "ratio": ("double precision", 0.25),
    "flag": ("boolean", True),
    "name": ("text", "it's \\ {x}"),
    "day": ("date", NOON.date()),
    "clock": ("time", NOON.time()),
    "seen": ("timestamp", NOON),
    "instant": ("timestamptz", NOON.replace(tzinfo=datetime.timezone.utc)),
    "span": ("interval", datetime.timedelta(days=2, seconds=3)),
    "key": ("uuid", uuid.UUID(int=5)),
    "data": ("bytea", b"\0\xff'"),
    "numbers": ("bigint[]", [1, None, -2]),
    "words": ("text[]", ["a,b", "", None, 'q"\\', "NULL", " x "]),
    "days": ("date[]", [NOON.date()]),
    "blobs": ("bytea[]", [b"\0\\"]),
}
VALUES = [value for _, value in ROW.values()]
TABLE = "CREATE TABLE t ({})".format(", ".join(f"{name} {kind}" for name, (kind, _) in ROW.items()))
CALLS = [
    (f"INSERT INTO t VALUES ({', '.join(f'${n + 1}' for n in range(len(ROW)))}) RETURNING *", *VALUES),
    *((f"SELECT {name} FROM t WHERE {name} = $1", value) for name, (_, value) in ROW.items()),
    *((f"SELECT $1::{kind}", value) for kind, value in ROW.values()),
    *(
        (f"SELECT id FROM t WHERE {name} = ANY($1)", [value, None])
        for name, (_, value) in ROW.items()
        if not isinstance(value, list)
    ),
    ("SELECT id FROM t WHERE id <> ALL($1)", []),
    ("SELECT id FROM t WHERE id IN ($1, $2) AND day BETWEEN $3 AND $3 AND $4", 1, 7, NOON.date(), True),
    ("SELECT id FROM t ORDER BY id LIMIT $1 OFFSET $2", 5, 0),
    ("SELECT coalesce($1, big), CASE WHEN $2 THEN $3 ELSE ratio END FROM t", 5, True, 1.5),
    ("SELECT big + $1, seen + $2 FROM t", 1, datetime.timedelta(hours=1)),
    ("SELECT left(name, $1), name LIKE $2, name || $3 FROM t", 2, "it%", "!"),
    ("SELECT id FROM t GROUP BY id HAVING count(*) > $1", 0),
    ("SELECT (SELECT max(day) FROM t WHERE big > $1)", 0),
    ("SELECT $1, $2::bigint IS NULL", "text", None),
    ("SELECT * FROM unnest($1::bigint[])", [3, 4]),
    ("UPDATE t SET big = $1, day = $2 WHERE id = $3 RETURNING big, day", 1, datetime.date(2000, 1, 1), 7),
    ("INSERT INTO t (id, seen) SELECT $1, $2 RETURNING id, seen", 8, NOON),
    ("DELETE FROM t WHERE id = ANY($1) RETURNING id", [8, 9]),
]


@pytest.fixture(scope="module", params=["postgres", None], ids=["postgres", "default"])
def dialect(request):
    return request.param


@pytest.fixture(scope="module")
def ingot(dialect, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("like"), ["--dialect", dialect] if dialect else [])
    yield server
    assert server.stop() == 0


@pytest.fixture
def both(real_postgres, ingot):
    """Gives what a function returns for each server, which it meets with an empty schema `work`."""

    def run(function):
        for endpoint in (real_postgres, ingot):
            with endpoint.connect() as db:
                db.execute("DROP SCHEMA IF EXISTS work CASCADE; CREATE SCHEMA work")
        return function(real_postgres), function(ingot)

    return run


def connect(endpoint):
    return endpoint.connect(options="-csearch_path=work")


def require_same(wanted, found):
    pairs = [
        f"Postgres: {theirs}\nIngot:    {ours}" for theirs, ours in zip(wanted, found, strict=True) if ours != theirs
    ]
    assert not pairs, "\n".join(pairs)


def answers_to(db, message):
    try:
        cursor = db.execute(message.encode(), prepare=False)
    except psycopg.Error as error:
        return error.sqlstate, db.info.transaction_status
    answers = []
    while True:
        columns = [column.name for column in cursor.description or []]
        answers.append((cursor.statusmessage, columns, columns and cursor.fetchall()))
        if not cursor.nextset():
            return answers, db.info.transaction_status


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_conversations(both, dialect, name):
    if name.startswith("in its own dialect") and not dialect:
        pytest.skip("Snowflake's dialect has other rules.")

    def talk(endpoint):
        with connect(endpoint) as db:
            return [(line, answers_to(db, line)) for line in CONVERSATIONS[name].splitlines() if line]

    wanted, found = both(talk)
    require_same(wanted, found)


def test_parameters_take_the_types_of_their_places(both, dialect):
    async def call(db, text, *arguments):
        try:
            statement = await db.prepare(text)
            rows = [tuple(row) for row in await statement.fetch(*arguments)]
        except (asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            return text, repr(error)
        # In Snowflake's dialect every integer is a BIGINT.
        return text, rows, dialect and [kind.name for kind in statement.get_parameters()]

    async def talk(endpoint):
        db = await asyncpg.connect(endpoint.uri, server_settings={"search_path": "work"}, command_timeout=30)
        await db.execute(TABLE)
        answers = [await call(db, *arguments) for arguments in CALLS]
        await db.close()
        return answers

    wanted, found = both(lambda endpoint: asyncio.run(talk(endpoint)))
    assert all(len(answer) == 3 for answer in wanted)
    require_same(wanted, found)


@pytest.mark.parametrize("form", ["binary", "text", "csv"])
def test_copy_gives_the_same_bytes_and_takes_them_back(both, dialect, form):
    wide = "CREATE TABLE t ({})".format(
        ", ".join(f"{name} {'bigint' if name in ('small', 'id') else kind}" for name, (kind, _) in ROW.items())
    )

    def copied(db):
        with db.cursor().copy(f"COPY (SELECT * FROM t ORDER BY id) TO STDOUT (FORMAT {form})") as rows:
            return b"".join(rows)

    def talk(endpoint):
        with connect(endpoint) as db:
            db.execute(TABLE if dialect else wide)
            db.execute(f"INSERT INTO t VALUES ({', '.join(['%s'] * len(ROW))})", VALUES)
            db.execute("INSERT INTO t (id) VALUES (8)")
            first = copied(db)
            with db.cursor().copy(f"COPY t FROM STDIN (FORMAT {form})") as rows:
                rows.write(first)
            return copied(db), db.execute("SELECT * FROM t ORDER BY id").fetchall()

    wanted, found = both(talk)
    assert found == wanted


@pytest.mark.parametrize("form", ["binary", "text"])
def test_copy_reads_the_elements_of_a_json_array_as_json(both, form):
    def talk(endpoint):
        with connect(endpoint) as db:
            db.execute("CREATE TABLE t (documents json[])")
            with db.cursor().copy(f"COPY t FROM STDIN (FORMAT {form})") as rows:
                rows.set_types(["json[]"])
                rows.write_row([[Json({"a": 1}), Json("word")]])
            return db.execute("SELECT documents FROM t").fetchall()

    assert both(talk) == ([([{"a": 1}, "word"],)],) * 2


@pytest.mark.parametrize("data", [b"PGCOPY", b"PGCOPY\n\xff\r\n\0" + bytes(8) + b"\0\1\0\0\0\x08abc"])
def test_a_damaged_binary_copy_loads_nothing(both, data):
    def talk(endpoint):
        with connect(endpoint) as db:
            db.execute("CREATE TABLE t (id bigint)")
            with pytest.raises(psycopg.DataError), db.cursor().copy("COPY t FROM STDIN BINARY") as rows:
                rows.write(data)
            return db.execute("SELECT count(*) FROM t").fetchone()

    assert both(talk) == ((0,), (0,))


def test_a_named_cursor_fetches_and_scrolls(both):
    def talk(endpoint):
        with connect(endpoint) as db, db.transaction(), db.cursor("pages", scrollable=True) as cursor:
            cursor.execute("SELECT n FROM generate_series(1, 3000) AS s (n) WHERE n > %s ORDER BY n", [10])
            first = cursor.fetchmany(2)
            cursor.scroll(-1)
            return cursor.description[0].name, first, list(cursor)

    wanted, found = both(talk)
    assert found == wanted
