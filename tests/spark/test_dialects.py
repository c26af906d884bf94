import subprocess

import pytest
from dialect_calls import ONE_ROW, support
from serving import ROOT

CALLS_PER_QUERY = 25


@pytest.mark.parametrize("dialect", ["snowflake", "singdata"])
def test_each_function_that_spark_takes_has_the_embedded_engines_value(pair, dialect):
    pair.run("DROP TABLE IF EXISTS one;" + ONE_ROW)
    calls = [call for taken, _ in support(dialect).values() for call in taken]
    assert len(calls) > 100
    for start in range(0, len(calls), CALLS_PER_QUERY):
        items = [f"{call} AS {call.split('(')[0]}_{i}" for i, call in enumerate(calls[start : start + CALLS_PER_QUERY])]
        pair.agreed(f"SELECT {', '.join(items)} FROM one", dialect)


def test_the_manual_lists_those_functions():
    page = subprocess.run([ROOT / "scripts/list-functions", "spark"], text=True, capture_output=True, check=True).stdout
    assert page == (ROOT / "docs/functions-on-spark.md").read_text()
