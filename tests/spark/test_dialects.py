import json
import subprocess

import pytest
from dialect_calls import ONE_ROW, support
from serving import ROOT

CALLS_PER_QUERY = 25
# Spark might read these otherwise, so a row that has one fails there.
REFUSED_TEXTS = ["' 1.5e1 '", "LTZ(CASE WHEN n = 1 THEN '0' END)", "NTZ(CASE WHEN n = 1 THEN '1000' END)"]


def values_of(side, calls, dialect):
    """By call; None for one that fails. A NaN's sign is the processor's, and means nothing."""
    items = ", ".join(f"{call} AS v{i}" for i, call in enumerate(calls))
    done = side.command("sql", "--dialect", dialect, "-c", f"SELECT {items} FROM one")
    if done.returncode == 0:
        [row] = json.loads(done.stdout)
        return {call: repr(value).replace("-nan", "nan") for call, value in zip(calls, row.values(), strict=True)}
    if len(calls) == 1:
        return {calls[0]: None}
    half = len(calls) // 2
    return values_of(side, calls[:half], dialect) | values_of(side, calls[half:], dialect)


@pytest.mark.parametrize("dialect", ["snowflake", "singdata"])
def test_each_function_that_spark_takes_has_the_embedded_engines_value(pair, dialect):
    pair.run("DROP TABLE IF EXISTS one;" + ONE_ROW)
    calls = [call for taken, _ in support(dialect).values() for call in taken]
    assert len(calls) > 100
    differences = []
    for start in range(0, len(calls), CALLS_PER_QUERY):
        found, expected = (values_of(side, calls[start : start + CALLS_PER_QUERY], dialect) for side in pair)
        for call, value in found.items():
            wanted = None if any(text in call for text in REFUSED_TEXTS) else expected[call]
            if value != wanted:
                differences.append((call, value, wanted))
    assert differences == []


def test_the_manual_lists_those_functions():
    page = subprocess.run([ROOT / "scripts/list-functions", "spark"], text=True, capture_output=True, check=True).stdout
    assert page == (ROOT / "docs/functions-on-spark.md").read_text()
