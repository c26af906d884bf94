import pytest

VALUES = r"""
CREATE TABLE v (id INT, i INT, f DOUBLE, d DECIMAL(9, 3), s TEXT, n TEXT, day DATE, t TIMESTAMP);
INSERT INTO v VALUES
  (1, 7, 2.5, 2.5, 'Straße ΟΔΟΣ', ' 1.5 ', '2024-02-29', '2024-01-31 23:59:59.000120'),
  (2, -7, -0.5, -0.005, e'a\\b_${x}''s#1\n', '-2.5', '1500-01-01', '1969-12-31 00:00:00'),
  (3, 0, 1.005, 1.005, '', 'x', '2026-01-04', '2026-03-29 02:30:00'),
  (4, 3, 12345678, 0, chr(160) || ' aa,b ', '99999999999', '2026-12-31', '2026-12-31 12:00:00.5'),
  (5, NULL, NULL, NULL, NULL, NULL, NULL, NULL)"""
EXPRESSIONS = r"""
i / 2; i // 2; i % 3; 1 / i; isnan(0 / i); 5 // i; 5 % i; d * d; d + i; d / 3; -d; f * 2; abs(d); sign(f); floor(f); ceil(f); ceil(d)
f::INT; d::INT; d::DECIMAL(5, 2); f::DECIMAL(12, 2); round(f); round(f, 2); round(d, 2); round(i, -1); d::DOUBLE; i::BOOLEAN
TRY_CAST(n AS INT); TRY_CAST(n AS DOUBLE); TRY_CAST(n AS DECIMAL(4, 0)); TRY_CAST(n AS BOOLEAN); TRY_CAST(s AS DATE); try(n::INT > 0)
f::TEXT; d::TEXT; t::TEXT; day::TEXT; (i > 0)::TEXT; t::TEXT::TIMESTAMP; t::DATE; t::TIMESTAMPTZ::TEXT; day::TEXT::DATE
upper(s); lower(s); length(s); trim(s); left(s, -1); right(s, 2); substr(s, 2, 3); s || i; concat(s, i, d); concat_ws('-', s, n); md5(s)
s LIKE 'a\b%'; s ILIKE 'STRA%'; s > 'a'; replace(s, '${x}', '$'); string_split(s, ','); strpos(s, 'a'); nullif(s, '')
regexp_matches(s, '1$'); regexp_full_match(s, '.*'); regexp_replace(s, '(a)', '<\1\0$>'); regexp_replace(s, '[a\s]+', '1', 'g'); regexp_extract(s, '\b(\w+)', 1)
day + 1; day - DATE '2024-01-01'; t + INTERVAL '1 month 1 day 1.5 seconds'; day - INTERVAL 1 YEAR; year(day); dayofweek(day); date_trunc('week', t); date_part('hour', t)
day > '2024-03-01'; i IN (7, NULL); d BETWEEN 0 AND 2; i IS DISTINCT FROM f; greatest(i, d); coalesce(i, d, 0); CASE WHEN i > 0 THEN d END; [i, 1][2]
row_number() OVER (ORDER BY i); rank() OVER (ORDER BY i DESC); lag(d, 1, 9) OVER (ORDER BY id); sum(d) FILTER (i > 0) OVER (ORDER BY id ROWS 1 PRECEDING)
make_timestamp(i::BIGINT * 1234567); d::FLOAT::TEXT; to_json([s, n]); json_type(TRY_CAST(n AS JSON)); json_extract_string(to_json([s, n]), '$[*]'); json_extract_string(to_json([s, n]), '$[1]'); strftime(t, '%Y-%m-%dT%H:%M:%S'); epoch_us(t); trunc(f)
lpad(s, i, 'xy'); rpad(s, i, 'é'); translate(s, 'aab', 'x'); split_part(s, 'a', i % 4); split_part(s, '', i); unicode(s); ascii(right(s, 1)); chr(abs(i) * 10000 + 65)
strlen(s); hex(s); hex(i); unhex(right(hex(s), 3)); decode(encode(s)); base64(encode(repeat(s, 9))); sha256(encode(s) || encode(n)); typeof(d); trunc(d, 1); trunc(i * 9, -1)
i & 6; i | 8; xor(i, 5); ~i; i >> 1; 64 >> i; isoyear(day); date_diff('quarter', day, t); date_diff('month', t, day); date_diff('hour', day, t); date_diff('second', t, day); date_sub('minute', t, day)
t + to_months(i); day - to_days(i); t + to_hours(i); t + to_microseconds(i); range(i, 9, 2); range(9, i, -2); list_reverse([i, 1]); list_append([i], d); list_prepend(s, [n]); [i] || [1]
list_slice([1, 2, 3, i], i % 4, -2); flatten([[i], NULL]); list_contains([i, NULL], 7); list_position([1, i], NULL); list_has_any([i], [7, NULL]); list_sort([s, NULL, n], 'DESC'); array_to_string([s, n], '-')
list_filter([i, 1, 2], lambda x, p: x >= p); list_transform([i, 1], lambda x: list_transform([x], lambda y: y + x)); invoke(lambda x: x + x, i)
(SELECT max(w.d) FROM v w WHERE w.id < v.id); i NOT IN (SELECT w.id FROM v w)"""
NESTED = """st; m; st.s; st['inside'].l[1]; st::TEXT; m::TEXT; st::STRUCT(f INT, s TEXT, inside STRUCT(t DATE, l TEXT[])); m::MAP(TEXT, DOUBLE)
m['b']; m['x']; map_keys(m); map_values(m); cardinality(m); map_contains(m, 'x'); coalesce(m, MAP {'z': 0}); st IS NOT DISTINCT FROM st"""
AGGREGATES = "count(*); count(DISTINCT i > 0); sum(i); sum(d); avg(i); avg(d); min(s); max(day); median(i); bool_and(i > 0); string_agg(n, '|' ORDER BY i DESC); list(i ORDER BY s); first(s ORDER BY i)"


@pytest.fixture(scope="module", autouse=True)
def values(pair):
    pair.run(VALUES)


def items(text):
    return ", ".join(f'{item} AS "{item}"' for item in text.strip().replace("\n", "; ").split("; "))


def test_expressions_have_duckdbs_values(pair):
    assert len(pair.agreed(f"SELECT {items(EXPRESSIONS)} FROM v ORDER BY id DESC")) == 5


def test_aggregates_have_duckdbs_values(pair):
    assert len(pair.agreed(f"SELECT id < 5, {items(AGGREGATES)} FROM v GROUP BY 1 ORDER BY 1")) == 2


def test_structs_and_maps_are_stored_read_and_retracted(pair):
    pair.run("""CREATE TABLE nested AS SELECT id, if(id < 5, {'f': f, 's': s, 'inside': {'t': t, 'l': [n, 'null', NULL]}}, NULL) AS st,
                  CASE WHEN id < 5 THEN MAP {'b': i, n: 2} END AS m FROM v""")
    pair.agreed(f"SELECT {items(NESTED)} FROM nested ORDER BY id")
    pair.run(
        "CREATE DYNAMIC TABLE kept TARGET_LAG = DOWNSTREAM AS SELECT st, m FROM nested; DELETE FROM nested WHERE m['b'] < 1"
    )
    assert pair.refresh("kept") == {"INCREMENTAL"}
    assert len(pair.agreed("FROM kept ORDER BY st.f")) == 3


@pytest.mark.parametrize(
    "join", ["ASOF JOIN v b ON a.i > b.i", "ASOF LEFT JOIN v b ON (a.id > 2) = (b.id > 2) AND b.t >= a.day"]
)
def test_asof_joins_take_the_nearest_row(pair, join):
    assert pair.agreed(f"SELECT a.id, b.id AS nearest FROM v a {join} ORDER BY 1")


@pytest.mark.parametrize("dialect", ["snowflake", "singdata"])
def test_a_dialect_keeps_its_meaning(pair, dialect):
    pair.agreed(
        "SELECT id, f::INT, d::INT, i / 3, CONCAT(s, ' ', n), ROUND(d, 2), REGEXP_REPLACE(s, 'a', '') FROM v ORDER BY i",
        dialect,
    )


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("SELECT levenshtein(s, n) FROM v", "levenshtein"),
        ("SELECT hash(s) FROM v", "hash"),
        ("SELECT regexp_matches(s, '[[:alpha:]]') FROM v", "POSIX"),
        ("SELECT t::TIME FROM v", "TIME"),
        ("SELECT [MAP {i: s}] FROM v", "a map inside"),
    ],
)
def test_what_would_differ_is_refused_by_name_at_creation(pair, query, named):
    done = pair.spark.command(
        "sql",
        "--dialect",
        "duckdb",
        "-c",
        f"CREATE DYNAMIC TABLE r TARGET_LAG = DOWNSTREAM INITIALIZE = ON_SCHEDULE AS {query}",
    )
    assert done.returncode == 1 and named in done.stderr and "faithful" in done.stderr


def test_a_value_that_would_differ_is_an_error(pair):
    query = "SELECT TRY_CAST('0x' || id AS INT) FROM v"
    assert "may differ" in pair.spark.command("sql", "--dialect", "duckdb", "-c", query).stderr
