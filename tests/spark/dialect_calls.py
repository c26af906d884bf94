"""The calls of each dialect's functions in the script tests, with columns in place of their constants.

DuckDB computes a constant for Spark, so only such a call tries Spark's translation. As a program, this prints the
functions of a dialect that run on Spark: dialect_calls.py DIALECT all|some.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict

from serving import INGOT, ROOT

ONE_ROW = "CREATE TABLE one (n INT); INSERT INTO one VALUES (1);"
TOKEN = re.compile(r"'(?:[^'\\]|\\.)*'|\w+|\S")
CONSTANT = re.compile(r"-?[\d.]+|'.*|.*[)\]}]|.*::.*|TRUE|FALSE|(DATE|TIMESTAMP)\w* .*", re.IGNORECASE | re.DOTALL)


def calls_in(script):
    """Each call on one line, as its name and its arguments."""
    for line in re.sub(r"^--.*", "", script, flags=re.MULTILINE).splitlines():
        opened, previous = [], ""
        for token in TOKEN.finditer(line):
            if token[0] in "([{":
                opened.append((previous if token[0] == "(" else "", [token.end()]))
            elif token[0] == "," and opened:
                opened[-1][1].append(token.end())
            elif token[0] in ")]}" and opened:
                name, starts = opened.pop()
                ends = [*starts[1:], token.end()]
                yield name.upper(), [line[start : end - 1].strip() for start, end in zip(starts, ends, strict=True)]
            previous = token[0]


def answers(dialect, queries, *flags):
    """Each query's rows, or None if it fails."""
    script = ONE_ROW + "".join(f"SELECT 0 AS next; {query};\n" for query in queries)
    with tempfile.TemporaryDirectory() as folder:
        command = [INGOT, "sql", "--keep-going", "--format", "json", "--dialect", dialect, *flags]
        output = subprocess.run(command, cwd=folder, input=script, text=True, capture_output=True).stdout
    return [part.strip() or None for part in output.split('[{"next":0}]')[1:]]


def values(dialect, calls):
    return answers(dialect, [f"SELECT {name}({', '.join(arguments)}) AS v FROM one" for name, arguments in calls])


def varied_calls(dialect):
    """By function. A call's first argument that may vary does so."""
    [listing] = answers(dialect, [f"SELECT name FROM sys.functions WHERE dialect = '{dialect}' AND is_supported"])
    known = {row["name"] for row in json.loads(listing)}
    scripts = "\n".join(path.read_text() for path in sorted(ROOT.glob(f"tests/sql/dialects/{dialect}*.sql")))
    written = sorted({(name, tuple(arguments)) for name, arguments in calls_in(scripts) if name in known})
    candidates = [
        (call, value, (call[0], (*call[1][:at], f"CASE WHEN n = 1 THEN {argument} END", *call[1][at + 1 :])))
        for call, value in zip(written, values(dialect, written), strict=True)
        for at, argument in enumerate(call[1])
        if value and CONSTANT.fullmatch(argument) and "->" not in argument
    ]
    chosen = {}
    for (call, value, varied), found in zip(candidates, values(dialect, [each[2] for each in candidates]), strict=True):
        if found == value:
            chosen.setdefault(call, varied)
    by_name = defaultdict(list)
    for name, arguments in chosen.values():
        by_name[name].append(f"{name}({', '.join(arguments)})")
    return by_name


def accepted(dialect, calls):
    """Those that a dynamic table on Spark may have. No job is run."""
    definitions = [
        f"CREATE DYNAMIC TABLE d{i} TARGET_LAG = DOWNSTREAM INITIALIZE = ON_SCHEDULE AS SELECT {call} AS v FROM one;"
        f"SELECT name FROM sys.dynamic_tables WHERE name = 'd{i}'; DROP TABLE IF EXISTS d{i}"
        for i, call in enumerate(calls)
    ]
    found = answers(dialect, definitions, "--engine", "spark")
    return [call for call, rows in zip(calls, found, strict=True) if rows != "[]"]


def support(dialect):
    """For each function, the calls that Spark takes, and whether those are all."""
    by_name = varied_calls(dialect)
    taken = set(accepted(dialect, [call for calls in by_name.values() for call in calls]))
    return {name: ([call for call in calls if call in taken], taken >= set(calls)) for name, calls in by_name.items()}


if __name__ == "__main__":
    for function, (some, are_all) in sorted(support(sys.argv[1]).items()):
        if some and are_all == (sys.argv[2] == "all"):
            print(function)
