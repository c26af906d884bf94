"""Runs random contracts, and compares them with a model in plain Python: contract_model.py FIRST_SEED COUNT"""

import itertools
import json
import random
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from commands import land, sql, succeed

ROUNDS = 3
CELLS = {
    "id": ["1", "2", "3", "4", "1", "2", "", "x"],
    "n": ["1", "2", "9", "10", "11", "1", "", "?"],
    "tag": ["a", "b", "c", "A", "a", ""],
    "day": ["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04", "2024-01-05", ""],
}
FIELDS = {"id": "int", "n": "int", "tag": "string", "day": "date"}
# Each step and rule, as a contract writes it and as a function of a row. A step gives None for a row that it drops.
STEPS = [
    ({"lower": {"fields": ["tag"]}}, lambda row: replace(row, tag=row.tag and row.tag.lower())),
    ({"filter": {"sql": "tag IS DISTINCT FROM 'c'"}}, lambda row: None if row.tag == "c" else row),
    ({"coalesce": {"field": "tag", "default": "z"}}, lambda row: replace(row, tag=row.tag or "z")),
    (
        {"map_values": {"field": "tag", "mapping": {"b": "c"}}},
        lambda row: replace(row, tag="c" if row.tag == "b" else row.tag),
    ),
]
RULES = [
    ({"range": {"field": "n", "max": 10}}, lambda row: row.n is not None and int(row.n) <= 10),
    ({"not_null": "tag"}, lambda row: row.tag is not None),
    ({"accepted_values": {"field": "tag", "values": ["a", "b", "z"]}}, lambda row: row.tag in ("a", "b", "z")),
    ({"name": "odd", "sql": "n IS NULL OR n % 2 = 1"}, lambda row: row.n is None or int(row.n) % 2 == 1),
]


@dataclass(frozen=True)
class Row:
    file: int
    line: int
    id: str | None
    n: str | None
    tag: str | None
    day: str | None

    def values(self):
        return (self.id, self.n, self.tag, self.day)

    def has_key(self):
        return self.id not in (None, "x")


def by(key, rows):
    return [list(group) for _, group in itertools.groupby(sorted(rows, key=key), key)]


def still_rejected(bad, rows, same):
    return [row for row in bad if not any(later.file > row.file and same(row, later) for later in rows)]


def same_key(row, later):
    return row.has_key() and later.id == row.id


def appended(rows, passes):
    return [row.values() for row in rows if passes(row)], [row for row in rows if not passes(row)]


def merged(rows, passes, last_wins=False):
    good = [row for row in rows if passes(row) and row.has_key()]
    for group in [] if last_wins else by(lambda row: (row.file, row.id), good):
        if len({row.values() for row in group}) > 1:
            good = [row for row in good if row not in group]
    latest = {row.id: row.values() for row in good}
    return list(latest.values()), still_rejected([row for row in rows if row not in good], rows, same_key)


def versioned(rows, passes):
    good = [row for row in rows if passes(row) and row.has_key() and row.day]
    versions = []
    for history in by(lambda row: row.id, good):
        # Of the rows with one time, the one with the greatest values counts.
        states = [
            max(group, key=lambda row: (row.n is not None, int(row.n or 0), row.tag or ""))
            for group in by(lambda row: row.day, history)
        ]
        starts = [next(run) for _, run in itertools.groupby(states, lambda row: (row.n, row.tag))]
        times = ["1900-01-01", *(row.day for row in starts[1:]), "9999-12-31"]
        versions += [(*row.values(), *span) for row, span in zip(starts, itertools.pairwise(times), strict=True)]

    def same_version(row, later):
        return same_key(row, later) and row.day in (None, later.day)

    return versions, still_rejected([row for row in rows if row not in good], rows, same_version)


# Each strategy's keys, and its table and quarantine as a function of all the rows so far.
KEY = {"primary_key": ["id"]}
STRATEGIES = [
    ({}, appended),
    ({"materialization": {"strategy": "append"}}, appended),
    (KEY | {"materialization": {"strategy": "merge"}}, merged),
    (
        KEY | {"materialization": {"strategy": "merge", "merge_dedup_guard": True}},
        lambda rows, passes: merged(rows, passes, last_wins=True),
    ),
    (KEY | {"materialization": {"strategy": "scd2", "scd2": {"timestamp_field": "day"}}}, versioned),
]


def check(seed, folder):
    dice = random.Random(seed)
    steps, rules = dice.sample(STEPS, dice.randrange(4)), dice.sample(RULES, dice.randrange(3))
    strategy, model = STRATEGIES[seed % len(STRATEGIES)]
    contract = strategy | {
        "version": "1.0.0",
        "info": {"target_layer": "silver", "table_name": "t"},
        "source": {"type": "landing", "path": "in"},
        "model": {"fields": [{"name": name, "type": kind} for name, kind in FIELDS.items()]},
        "transformations": [written for written, _ in steps],
        "quality": {"row_rules": [written for written, _ in rules]},
    }
    land(folder / "t.yaml", json.dumps(contract))

    def passes(row):
        return row.id != "x" and row.n != "?" and all(holds(row) for _, holds in rules)

    rows = []
    for file in range(ROUNDS):
        lines = [[dice.choice(choices) for choices in CELLS.values()] for _ in range(6)]
        lines = [line for line in lines if any(line)]
        land(folder / f"in/{file}.csv", "".join(",".join(line) + "\n" for line in [FIELDS, *lines]))
        arrived = [Row(file, number, *(cell or None for cell in line)) for number, line in enumerate(lines, 2)]
        for _, step in steps:
            arrived = list(filter(None, map(step, arrived)))
        rows += arrived
        succeed(folder, "run", "t.yaml")
        table, quarantine = model(rows, passes)
        assert stored(folder, model is versioned) == (
            sorted(table, key=str),
            sorted((f"in/{row.file}.csv", row.line) for row in quarantine),
        ), (seed, file, contract, rows)


def stored(folder, has_versions):
    columns = [*FIELDS, *(["effective_from::DATE", "effective_to::DATE"] if has_versions else [])]
    [[table, quarantine]] = sql(
        folder,
        f"""SELECT (SELECT list([{", ".join(f"{column}::TEXT" for column in columns)}]) FROM silver.t) AS t,
        (SELECT list([_lakelogic_source, _source_line::TEXT]) FROM silver.t_quarantine) AS q""",
        "--dialect",
        "duckdb",
    )
    return sorted(map(tuple, table or []), key=str), sorted((file[-8:], int(line)) for file, line in quarantine or [])


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as scratch:
            check(seed, Path(scratch))
    print(count, "contracts agree with the model")
