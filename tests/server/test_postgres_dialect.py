"""The postgres dialect against a real server. Whatever Ingot accepts must give Postgres's value.

Calls are made from the signatures in pg_proc, pg_operator and pg_cast. ROWS=400 tries more arguments.
"""

import itertools
import math
import os
import random
from decimal import Decimal
from pathlib import Path

import psycopg
import pytest
from serving import Server

ROWS = int(os.environ.get("ROWS", "25"))
TEXTS = [
    "",
    " ",
    "a",
    "abc",
    "a,b,,c",
    " Straße İ ǆ é\u0301 雪😀\u00a0",
    "a%_\\b",
    "x\ny",
    "12",
    "1.5",
    "b|bc",
    "(a)(x)?",
]
SAMPLES = {
    "bool": ["true", "false"],
    "int2": ["0", "1", "-3", "300"],
    "int4": ["0", "1", "2", "-2", "7", "40", "2026"],
    "int8": ["0", "3", "-7", "5000000000"],
    "numeric": ["0", "2.5", "-3.5", "0.001", "12345.678", "10"],
    "float4": ["0", "0.1", "-2.5", "1234567"],
    "float8": ["0", "0.5", "2.5", "-1.25", "1e15", "1e-7", "NaN", "-Infinity"],
    "text": TEXTS,
    "bytea": ["", "abc", "\\x00ff5c27", "\\xc3a9"],
    "date": ["2024-02-29", "2021-01-03", "2000-12-31", "0044-03-15 BC", "infinity"],
    "time": ["00:00", "13:04:05.25", "23:59:59"],
    "timestamp": ["2024-01-31 13:04:05.678901", "1969-12-31 23:59:59.5", "2026-03-08 02:30", "0044-03-15 12:00 BC"],
    "timestamptz": ["2026-03-07 17:00+00", "2026-03-09 03:30:00.25+00", "1999-12-31 23:00-08"],
    "interval": ["0", "1 mon", "1 year 2 mons -3 days 04:05:06.5", "-36 hours", "45 days"],
    "uuid": ["A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"],
    "json": ['{"a": [1.50,  null], "abc":"é\\n"}', '[1, "a", {"a": 2}]', '"a"', "null", "[]"],
    "jsonb": ['{"abc": 1e2, "a": {"b": true}}', '["a", null]', "12"],
    "_int4": ["{}", "{1,2,2}", "{NULL,7}"],
    "_text": ["{}", "{a,0}", '{"a b",NULL,""}'],
}  # fmt: skip
# The types that stand in for each polymorphic one.
GENERIC = {"anyarray": "_int4", "anycompatiblearray": "_int4", "anycompatible": "int4"}
ANY = ["any", "anyelement", "anynonarray"]
FIELDS = "microseconds milliseconds second minute hour day week month quarter year isoyear decade century millennium"
# An argument that must be one of some constants: its place, and those.
CONSTANTS = {
    "date_part extract": (0, f"{FIELDS} dow isodow doy epoch julian timezone timezone_hour".split()),
    "date_trunc": (0, FIELDS.split()),
    "timezone": (0, ["UTC", "Asia/Kolkata", "PST", "UTC+3", "-2"]),
    "encode decode": (1, ["hex", "base64", "escape"]),
    "convert_to convert_from": (1, ["UTF8"]),
}
SIGNATURES = """
SELECT proname, prokind::text, ARRAY(SELECT typname::text FROM unnest(proargtypes) WITH ORDINALITY a (oid, n)
                                     JOIN pg_type USING (oid) ORDER BY n)
FROM pg_proc WHERE pronamespace = 11 AND provolatile <> 'v' AND pronargs > 0 AND prokind <> 'w'
  AND proname !~ '^(pg_|has_|current_|to_reg)|_description$' AND (proname <> 'generate_series' OR prorettype IN (20, 23))
  AND coalesce(obj_description(oid), '') !~ '^(implementation of|I/O|aggregate |hash$|less-equal)'
UNION SELECT oprname, 'o', ARRAY(SELECT typname::text FROM unnest(ARRAY[oprleft, oprright]) WITH ORDINALITY a (oid, n)
                                 JOIN pg_type USING (oid) ORDER BY n) FROM pg_operator
UNION SELECT t.typname, 'c', ARRAY[s.typname::text] FROM pg_cast JOIN pg_type s ON s.oid = castsource
      JOIN pg_type t ON t.oid = casttarget WHERE s.oid <> t.oid
ORDER BY 1, 2, 3"""


@pytest.fixture(scope="module")
def both(real_postgres, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("dialect"), ["--dialect", "postgres"])
    with real_postgres.connect() as postgres, server.connect() as ingot:
        for db in (postgres, ingot):
            db.execute("SET timezone = 'America/New_York'")
        yield postgres, ingot
    assert server.stop() == 0


def answer(db, query):
    """The rows, or the error."""
    try:
        return db.execute(query.encode(), prepare=False).fetchall()
    except psycopg.Error as error:
        return error


def agree(wanted, found, kind=None):
    """A numeric has 20 places, and a function that is not exact may differ in its last digits."""
    if isinstance(wanted, list | tuple):
        return (
            isinstance(found, list | tuple)
            and len(wanted) == len(found)
            and all(agree(a, b, kind) for a, b in zip(wanted, found, strict=False))
        )
    if wanted == found or None in (wanted, found):
        return wanted == found
    if kind == "numeric[]":
        return agree(
            *([None if n == "NULL" else n for n in text[1:-1].split(",")] for text in (wanted, found)), "numeric"
        )
    # Postgres rounds the deviation of whole numbers to a whole number, once it has ten digits.
    if kind == "deviation" and wanted.isdigit() and len(wanted) >= 10:
        return int(wanted) == round(float(found))
    if kind in ("numeric", "deviation", "double precision", "real") or isinstance(wanted, float | Decimal):
        return math.isclose(float(wanted), float(found), rel_tol=1e-6 if kind == "real" else 1e-13, abs_tol=1e-15)
    return False


def constant(value, kind):
    text = "NULL" if value is None else "'" + value.replace("'", "''") + "'"
    return f"{text}::{kind[1:]}[]" if kind.startswith("_") else f"{text}::{kind}"


def spelled(name, form, arguments):
    if form == "c":
        return f"{arguments[0]}::{constant(None, name)[6:]}"
    if form == "o":
        return " ".join([*arguments[:-1], name, arguments[-1]])
    if name == "extract":
        return f"extract({arguments[0]} FROM {arguments[1]})"
    return f'"{name}"({", ".join(arguments)})'


def calls(postgres):
    """Each call on the columns a0, a1 and so on, with their types and its form."""
    texts = [("text", "c", [kind]) for kind in SAMPLES] + [(kind, "c", ["text"]) for kind in SAMPLES]
    for name, form, written in postgres.execute(SIGNATURES).fetchall() + texts:
        place, constants = next((entry for names, entry in CONSTANTS.items() if name in names.split()), (None, [""]))
        for kind, fixed in itertools.product(SAMPLES if set(written) & set(ANY) else [""], constants):
            kinds = [kind if each in ANY else GENERIC.get(each, each) for each in written]
            if set(kinds) <= set(SAMPLES) and (form != "c" or name in SAMPLES):
                yield (
                    spelled(name, form, [f"'{fixed}'" if i == place else f"a{i}" for i in range(len(kinds))]),
                    kinds,
                    form,
                )


def over_rows(item, kinds, rows):
    lines = ", ".join(f"({n}, {', '.join(map(constant, row, kinds))})" for n, row in rows)
    return f"SELECT {item} FROM (VALUES {lines}) t (n, {', '.join(f'a{i}' for i in range(len(kinds)))})"


def differences(both, call, kinds, form):
    """None if Ingot refuses the call whatever the values are."""
    postgres, ingot = both
    nulls = [(0, [None] * len(kinds))]
    kind = answer(postgres, over_rows(f"pg_typeof({call})::text", kinds, nulls))
    if isinstance(kind, Exception) or isinstance(answer(ingot, over_rows(call, kinds, nulls)), Exception):
        return None
    kind = "deviation" if call.startswith('"stddev') else kind[0][0] if kind else None
    chance = random.Random(call + str(kinds))
    rows = list(enumerate({tuple(chance.choice([*SAMPLES[each], None]) for each in kinds): 0 for _ in range(ROWS)}))
    if form == "a":
        queries = [
            over_rows(f"({call[:-1]} ORDER BY n))::text", kinds, rows[start:end])
            for start, end in [(0, 1), (0, 2), (1, 4), (0, None)]
            if rows[start:end]
        ]
    else:
        item = f"n, ({call})::text"
        rows = [row for row in rows if "generate_series" not in call or "5000000000" not in row[1]]
        fails = [row for row in rows if isinstance(answer(postgres, over_rows(item, kinds, [row])), Exception)]
        queries = [over_rows(item, kinds, [row]) for row in fails[: ROWS // 12]]
        works = [row for row in rows if row not in fails]
        together = over_rows(item, kinds, works)
        if works and not agree(answer(postgres, together), answer(ingot, together), kind):
            queries += [over_rows(item, kinds, [row]) for row in works]
    outcomes = [(query, answer(postgres, query), answer(ingot, query)) for query in queries]
    return [
        f"{query}: {found}, not {wanted}"[:600]
        for query, wanted, found in outcomes
        if not isinstance(found, Exception) and (isinstance(wanted, Exception) or not agree(wanted, found, kind))
    ]


def test_each_function_operator_and_cast_is_right_or_refused(both):
    found = [differences(both, *call) for call in calls(both[0])]
    wrong = [line for lines in found for line in lines or []]
    assert not wrong, "\n".join(wrong)
    assert sum(lines is not None for lines in found) > 600


def test_common_queries_work_and_are_right(both):
    wrong = []
    for line in Path(__file__).with_name("postgres_queries.sql").read_text().splitlines():
        if not line or line.startswith("--"):
            continue
        query = line.lstrip("!? ")
        wanted, found = (answer(db, query) for db in both)
        if query == line:
            is_right = isinstance(wanted, list) and wanted == found
        elif line.startswith("?"):
            is_right = wanted == found or isinstance(found, Exception)
        else:
            is_right = isinstance(wanted, Exception) and isinstance(found, Exception)
        if not is_right:
            wrong.append(f"{line}\n   gives {found}\n   wants {wanted}")
    assert not wrong, "\n".join(wrong)
