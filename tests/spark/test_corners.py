"""Values at which Spark's own functions and DuckDB's part ways: floats as text, JSON, patterns and clock changes."""

import pytest
from engines import Pair

FLOATS = """
CREATE TABLE floats AS SELECT row_number() OVER (ORDER BY f) AS id, f FROM (
  SELECT unnest([0, 0.5, -0.3, 2.5, 1e-4, 1e-5, 10000000.5, 1e15, 1e16, 1e21, 2e23, 1e23, 5e-324, 1.7e308, 'inf', 2 ** -44,
                 0.1 + 0.2::DOUBLE, 123456789012345678, 0.49999999999999994, NULL]::DOUBLE[]) AS f
  UNION ALL SELECT sin(i) * 10 ** (i % 50 - 25) FROM range(300) t(i))"""
ON_FLOATS = """
f::TEXT; TRY_CAST(if(abs(f) BETWEEN 1e5 AND 1e13, 0, f) AS FLOAT)::TEXT; round(f)::TEXT; round(f, 2); round(f, -1); TRY_CAST(f AS DECIMAL(38, 2))::TEXT; TRY_CAST(f AS BIGINT)
TRY_CAST(f AS DECIMAL(3, 3))::TEXT; isnan(sqrt(f)); median(f) FILTER (abs(f) < 1e9) OVER (); median(id) OVER (ORDER BY id ROWS 3 PRECEDING)"""

DOCUMENTS = r"""
CREATE TABLE documents AS SELECT row_number() OVER (ORDER BY s) AS id, s FROM unnest([
  '{"a": 10000000.5}', '{"a": 0.0001}', '{"a": 1e-7}', '{"a": 1.10}', '{"a": "1.0E7"}', '{"a": null}', '{"a": -0}', '{"a": true}',
  '{"a": {"b": [1e21, 2.50, "x 1e9 \"é😀\u00e9\/\n"]}}', '{"a": 123456789012345678901234}', '{"a": 1, "a": 2}', '{"A": 1}',
  '[1e10, "a", null, {"k": 1.0e-5}, [ 1 ]]', '"text"', ' 18446744073709551616 ', '-3', '{} x', '1 2', '1,2', '{''a'': 1}', '', NULL]) t(s)"""
ON_DOCUMENTS = """
TRY_CAST(s AS JSON) IS NULL; json_extract_string(TRY_CAST(s AS JSON), '$.a'); json_extract_string(TRY_CAST(s AS JSON), '$."a".b[2]')
json_extract_string(TRY_CAST(s AS JSON), '$'); json_extract_string(TRY_CAST(s AS JSON), '$[*]'); json_type(TRY_CAST(s AS JSON))
json(TRY_CAST(s AS JSON))::TEXT; to_json(s)::TEXT; to_json([s])::TEXT"""

WORDS = r"""
CREATE TABLE words AS SELECT row_number() OVER (ORDER BY s) AS id, s FROM unnest([
  'a{b}', 'a{,2}', 'aa', 'a-b c', 'x😀y', e'line\n', 'Été', '!', '', NULL]) t(s)"""
ON_WORDS = r"""
regexp_matches(s, '{'); regexp_matches(s, 'a{,2}'); regexp_full_match(s, 'a{2}'); regexp_replace(s, '{.}', '_'); regexp_replace(s, '[\s-x]', '_', 'g')
regexp_extract(s, 'a', 1); regexp_extract(s, '(a)|(x)', 2); regexp_matches(s, 'été', 'i'); regexp_replace(s, '\b', '|', 'g'); regexp_replace(s, '.', '_', 'g')
substr(s, 0, 2); substr(s, -2, 1); substr(s, -9, 6); substr(s, 3, -2); substr(s, -1, -2); substr(s, id - 4, nullif(id, 2) - 3); substr(s, -2); substr(s, 0)
string_split(s, ''); string_split(s, '{'); strpos(s, ''); strpos(s, 'y'); left(s, -9); right(s, -1); replace(s, '', 'x'); trim(s, ''); s LIKE 'x_y'"""

TIMES = """
CREATE TABLE times AS SELECT row_number() OVER (ORDER BY t) AS id, t, (t AT TIME ZONE 'UTC') + INTERVAL 4 HOUR AS z FROM (
  SELECT day + to_minutes(90 * step) + to_days(shift) AS t
  FROM unnest(['2024-03-10', '2024-11-03', '2024-04-07', '2024-10-06']::TIMESTAMP[]) a(day), range(4) b(step), unnest([-31, -2, -1, 0, 1, 31]) c(shift)
  UNION ALL SELECT unnest(['2024-03-10 02:30', '2024-10-06 02:15', '2024-04-07 01:45', '1969-12-31 23:59:59.5', '0044-03-15', '1850-01-01', NULL]::TIMESTAMP[]))"""
ON_TIMES = """
epoch_us(t::TIMESTAMPTZ); epoch_us(t::TEXT::TIMESTAMPTZ); epoch_us(t::DATE::TIMESTAMPTZ); z::TIMESTAMP; z::DATE; epoch_us(t); t < z; hour(z); hour(t::DATE)
epoch_us(z + INTERVAL 48 HOUR); epoch_us(z + INTERVAL 1 DAY); epoch_us(z - INTERVAL 1 DAY); epoch_us(z + INTERVAL 1 MONTH); epoch_us(z - INTERVAL '1 month 1 day 3 hours')
t + INTERVAL '1 month 1 day 3 hours'; t - INTERVAL 2 HOUR; z > TIMESTAMPTZ '1850-01-01 04:00:01+00'; epoch_us(([t]::TIMESTAMPTZ[])[1]); date_trunc('hour', t); date_trunc('week', t)
strftime(t, '%Y-%m-%dT%H:%M:%S.%f'); strftime(z, '%a %A %b %B %-d %j %y %I %p %g 100%%'); strftime(t::DATE, '%Y %H'); date_diff('day', t, z); epoch(z)"""

IN_SINGDATA = r"""
CONCAT(f, ''); CAST(f > 1 AS STRING); f DIV 1e300 = 0; id % 0; id = CAST(id / 2 AS STRING); TRIM(' ' || id); UPPER('ß' || id); DATE_ADD(DATE '9999-12-20', id)
DATE_FORMAT(CAST(id * 40000 AS TIMESTAMP), 'yyyy-M-d HH'); TO_DATE('2027-01-' || (id % 40)); HOUR(CONCAT('2027-01-01T10:00:00', IF(id > 5, 'Z', '')))
GET_JSON_OBJECT(CONCAT('{"a": ', id, 'e7}'), "$['a']"); CAST(CAST(id AS STRING) AS JSON); COUNT_IF(id > 3) OVER (); SUBSTR('abcdef', -id, 2)"""


def agree_on(pair: Pair, expressions: str, table: str, dialect: str = "duckdb", zone: str = "UTC") -> int:
    items = expressions.strip().replace("\n", "; ").split("; ")
    named = ", ".join(f"{item} AS `{item}`" for item in items)
    return len(pair.agreed(f"SET timezone = '{zone}'; SELECT id, {named} FROM {table} ORDER BY id", dialect))


@pytest.fixture(scope="module", autouse=True)
def corners(pair: Pair) -> None:
    pair.run(";".join([FLOATS, DOCUMENTS, WORDS, TIMES]))


def test_floats(pair: Pair) -> None:
    assert agree_on(pair, ON_FLOATS, "floats") == 320
    midway = "SELECT (2107810.75 + id - 1)::FLOAT::TEXT FROM floats WHERE id = 1"
    assert "may differ" in pair.spark.command("sql", "--dialect", "duckdb", "-c", midway).stderr


def test_json(pair: Pair) -> None:
    assert agree_on(pair, ON_DOCUMENTS, "documents") == 22


def test_patterns_and_substrings(pair: Pair) -> None:
    assert agree_on(pair, ON_WORDS, "words") == 10


@pytest.mark.parametrize("zone", ["America/New_York", "Australia/Lord_Howe"])
def test_clock_changes(pair: Pair, zone: str) -> None:
    assert agree_on(pair, ON_TIMES, "times", zone=zone) == 103


def test_capitals(pair: Pair) -> None:
    calls = "initcap(s); initcap('ßx ΟΔΟΣ İİ ǆǆ ' || s); initcap(s, 'a😀'); initcap(s, ''); initcap('an ab', s)"
    assert agree_on(pair, calls, "words", "snowflake") == 10


def test_singdatas_conversions(pair: Pair) -> None:
    assert agree_on(pair, IN_SINGDATA, "floats WHERE id < 300", "singdata", "Asia/Tokyo") == 299


def test_a_zero_keeps_its_sign_through_groups_and_refreshes(pair: Pair) -> None:
    pair.run("""
        CREATE TABLE zeros AS SELECT 1 AS id, '-0.0'::DOUBLE AS v;
        CREATE DYNAMIC TABLE same_zeros TARGET_LAG = DOWNSTREAM AS SELECT x.id, y.v FROM zeros x, zeros y""")
    assert pair.agreed("SELECT v::TEXT AS v FROM (SELECT v FROM zeros GROUP BY v)") == [{"v": "-0.0"}]
    for change in ("INSERT INTO zeros VALUES (2, 0), (3, '-0.0')", "DELETE FROM zeros WHERE id = 3"):
        pair.run(change)
        assert pair.refresh("same_zeros") == {"INCREMENTAL"}
        assert {row["v"] for row in pair.agreed("SELECT id, v::TEXT AS v FROM same_zeros ORDER BY ALL")} == {
            "0.0",
            "-0.0",
        }


@pytest.mark.parametrize(
    "condition",
    [
        "EXISTS (FROM links y WHERE y.source = x.target AND EXISTS (FROM links z WHERE z.source = y.target AND z.target = x.source))",
        "(SELECT count(*) FROM links y WHERE y.source = x.target AND y.target IN (SELECT source FROM links z WHERE z.target = x.source)) > 0",
    ],
)
def test_a_subquery_reads_a_column_from_two_queries_out(pair: Pair, condition: str) -> None:
    pair.run("CREATE OR REPLACE TABLE links AS FROM (VALUES (1, 2), (2, 3), (3, 1), (3, 4), (4, 5)) t(source, target)")
    in_triangles = pair.agreed(f"SELECT source FROM links x WHERE {condition} ORDER BY 1")
    assert [row["source"] for row in in_triangles] == [1, 2, 3]


@pytest.mark.parametrize(
    "found",
    [
        "y.v FROM steps x LEFT JOIN LATERAL (FROM steps y WHERE y.k = x.k + 1 ORDER BY y.v DESC LIMIT 1) y ON true",
        "y.v FROM steps x LEFT JOIN LATERAL (FROM steps y WHERE y.k = x.k + 1 ORDER BY y.v LIMIT 5 OFFSET 1) y ON true",
        "y.v FROM steps x ASOF LEFT JOIN steps y ON y.k = x.k + 1 AND x.v + 20 >= y.v",
        "(SELECT y.v FROM steps y WHERE y.k = x.k + 1 ORDER BY y.v DESC LIMIT 1) AS v FROM steps x",
        "(SELECT y.k * 10 + 1 FROM steps y WHERE y.k = x.k + 1 LIMIT 1) AS v FROM steps x",
        "CASE WHEN EXISTS (FROM steps y WHERE y.k = x.k + 1 LIMIT 1) THEN x.k * 10 + 11 END AS v FROM steps x",
    ],
)
def test_a_limit_in_a_subquery_holds_for_each_outer_row(pair: Pair, found: str) -> None:
    pair.run("CREATE OR REPLACE TABLE steps AS SELECT i // 2 AS k, i // 2 * 10 + i % 2 AS v FROM range(6) t(i)")
    assert [row["v"] for row in pair.agreed(f"SELECT x.k, {found} ORDER BY 1")] == [11, 11, 21, 21, None, None]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id FROM signs WHERE v = 0",
        "SELECT id FROM signs WHERE f = 0 AND signbit(f)",
        "SELECT id FROM signs WHERE v IN (0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)",
        "SELECT id FROM signs WHERE v > 5",
        "SELECT y.id FROM signs x JOIN (SELECT id, abs(v) AS v FROM signs) y ON x.v = y.v WHERE signbit(x.v)",
        "SELECT l.t FROM signs x, LATERAL (SELECT x.v::TEXT AS t FROM signs y WHERE y.id >= x.id) l WHERE x.id < 9",
        "SELECT (SELECT x.f::TEXT FROM signs y WHERE abs(y.f) = x.f LIMIT 1) AS t FROM signs x WHERE x.id < 9",
        "SELECT id FROM signs x WHERE EXISTS (FROM signs y WHERE y.id = x.id AND EXISTS (FROM signs z WHERE z.id > y.id AND signbit(x.v)))",
    ],
)
def test_zeros_and_nan_compare_as_in_duckdb(pair: Pair, query: str) -> None:
    pair.run("""CREATE TABLE IF NOT EXISTS signs AS SELECT range AS id, v, v::FLOAT AS f
        FROM (SELECT range, if(range = 9, 'NaN', '-0.0')::DOUBLE AS v FROM range(10))""")
    assert pair.agreed(query + " ORDER BY ALL")


def test_a_stored_subquery_chooses_the_same_zero_on_both_engines(pair: Pair) -> None:
    pair.run("""CREATE TABLE bids AS FROM (VALUES (1, '-0.0'::DOUBLE), (1, 0), (2, -1), (2, NULL)) t(n, x);
        CREATE DYNAMIC TABLE best REFRESH_MODE = INCREMENTAL AS SELECT n,
          (SELECT max(o.x) FROM bids o WHERE o.n >= b.n)::TEXT AS most,
          (SELECT max(x::TEXT) FROM (SELECT DISTINCT o.x FROM bids o WHERE o.n = b.n)) AS key FROM bids b""")
    assert pair.agreed("FROM best WHERE n = 1") == [{"n": 1, "most": "0.0", "key": "0.0"}] * 2
    pair.run("DELETE FROM bids WHERE x::TEXT = '0.0'")
    assert pair.refresh("best") == {"INCREMENTAL"}
    assert pair.agreed("FROM best WHERE n = 1") == [{"n": 1, "most": "-0.0", "key": "-0.0"}]


def test_a_limit_may_pass_32_bits(pair: Pair) -> None:
    assert (
        len(
            pair.agreed(
                "SELECT id FROM (FROM floats ORDER BY id LIMIT 9223372036854775807 OFFSET 2) WHERE id < 9 ORDER BY 1"
            )
        )
        == 6
    )


def test_a_failed_write_names_its_cause(pair: Pair) -> None:
    pair.run("CREATE TABLE some_nan AS SELECT if(range = 3, 'NaN', '1')::DOUBLE AS v FROM range(5)")
    done = pair.spark.command("sql", "--dialect", "duckdb", "-c", "CREATE TABLE texts AS SELECT v::TEXT FROM some_nan")
    assert done.returncode == 1 and "as text: NaN" in done.stderr, done.stderr


def test_an_overwrite_keeps_other_partitions(pair: Pair) -> None:
    script = """
        CREATE TABLE tolls (cars INT, day DATE) PARTITIONED BY (months(day));
        INSERT INTO tolls VALUES (1, DATE '2027-01-05'), (2, DATE '2027-02-05'), (4, NULL);
        INSERT OVERWRITE tolls VALUES (8, DATE '2027-02-20'), (16, NULL)"""
    pair.run(script, "singdata")
    assert pair.agreed("SELECT sum(cars) AS cars FROM tolls") == [{"cars": 25}]


@pytest.mark.parametrize(
    ("expression", "named"),
    [
        (r"regexp_replace(s, 'a*\b', '', 'g')", "empty text"),
        ("sum(id) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 PRECEDING)", "ends before"),
        ("sum(id) OVER (ORDER BY id RANGE 1.5 PRECEDING)", "more decimals"),
        ("nth_value(s, 0) OVER (ORDER BY id)", "below 1"),
    ],
)
def test_what_spark_would_fail_on_is_refused_at_creation(pair: Pair, expression: str, named: str) -> None:
    create = f"CREATE DYNAMIC TABLE r TARGET_LAG = DOWNSTREAM INITIALIZE = ON_SCHEDULE AS SELECT {expression} AS v FROM words"
    done = pair.spark.command("sql", "--dialect", "duckdb", "-c", create)
    assert done.returncode == 1 and named in done.stderr and "faithful" in done.stderr
