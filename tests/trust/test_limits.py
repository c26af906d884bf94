import gzip
import io
import resource
import zipfile

import pytest
from commands import assert_verified, land, refusal, sql, succeed
from serving import Server, ingot

ODD = ['it\'s "x"; --', "a.b c", "select", "имя 名前", "<b>&amp;`$(touch no)`", "../x=%41*"]


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def doubling_views():
    views = [f"CREATE VIEW v{i + 1} AS SELECT * FROM v{i} UNION ALL SELECT * FROM v{i};" for i in range(40)]
    return "CREATE VIEW v0 AS SELECT 1 AS x;" + "\n".join(views)


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (lambda: "SELECT '" + "x" * 2**26 + "'", "more than 67,108,864 bytes"),
        (lambda: "SELECT 1" + ",\n1" * 2_100_000, "more than 4,000,000 tokens"),
        (lambda: "SELECT " + "(" * 100_000 + "1" + ")" * 100_000, "more than 200 levels"),
        (lambda: "SELECT 1" + " + 1" * 50_000, "depth"),
        (lambda: "SELECT " + "NOT " * 50_000 + "true", "depth"),
        (lambda: "SELECT 1" + " UNION ALL SELECT 1" * 20_000, "5,000 set operations"),
        (doubling_views, "uses of views"),
        (lambda: "SELECT " + "div0(" * 30 + "1" + ", 2)" * 30, "100,000 terms"),
    ],
)
def test_a_statement_past_a_limit_is_refused(tmp_path, script, said):
    (tmp_path / "s.sql").write_text(script())
    error = refusal(tmp_path, "sql", "s.sql", "--db", ":memory:", preexec_fn=capped)
    assert said in error[:2000] and len(error) < 2000


def test_a_long_sum_is_translated_under_the_cap(tmp_path):
    names = [f"c{i}" for i in range(60)]
    table = "CREATE TABLE t AS SELECT " + ", ".join(f"1.5 AS {name}" for name in names)
    query = f"SELECT ({' + '.join(names)}) / 7 AS mean FROM t GROUP BY {' + '.join(names)}"
    done = ingot(tmp_path, "sql", "--format", "csv", "-c", table, "-c", query, preexec_fn=capped)
    assert done.stdout.split() == ["mean", "12.8571429"]


def test_a_long_chain_of_ctes_is_planned_under_the_cap(tmp_path):
    steps = "".join(f", c{i + 1} AS (SELECT x + 1 AS x FROM c{i})" for i in range(80))
    script = f"""CREATE TABLE t AS SELECT 0 AS x;
        CREATE DYNAMIC TABLE d REFRESH_MODE = INCREMENTAL AS WITH c0 AS (SELECT x FROM t){steps} SELECT x FROM c80;
        SELECT x FROM d"""
    assert ingot(tmp_path, "sql", "--format", "csv", "-c", script, preexec_fn=capped).stdout.split() == ["x", "80"]


def test_ctes_that_double_are_stored_in_stages(tmp_path):
    steps = ", ".join(f"c{i + 1} AS (SELECT * FROM c{i} UNION SELECT x + 1 FROM c{i})" for i in range(24))
    script = f"""CREATE TABLE c0 AS SELECT 1 AS x;
        CREATE DYNAMIC TABLE d REFRESH_MODE = INCREMENTAL AS WITH {steps} FROM c24;
        INSERT INTO c0 VALUES (100); REFRESH DYNAMIC TABLE d; SELECT count(*) AS n FROM d"""
    assert ingot(tmp_path, "sql", "--format", "csv", "-c", script, preexec_fn=capped).stdout.split()[-1] == "50"


def test_correlated_ctes_that_double_are_refreshed_in_full(tmp_path):
    steps = ", ".join(f"c{i + 1} AS (SELECT * FROM c{i} UNION SELECT x + 1 FROM c{i})" for i in range(14))
    script = f"""CREATE TABLE t AS SELECT 1 AS y; CREATE DYNAMIC TABLE d REFRESH_MODE = INCREMENTAL AS
        SELECT (WITH c0 AS (SELECT y AS x), {steps} SELECT max(x) FROM c14) AS m FROM t"""
    assert "20,000 operators" in refusal(tmp_path, "sql", "-c", script, preexec_fn=capped)


def workbook(sheet):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", '<workbook><sheets><sheet name="a" r:id="1"/></sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", '<R><Relationship Id="1" Target="s.xml"/></R>')
        book.writestr("xl/s.xml", f"<worksheet><sheetData>{sheet}</sheetData></worksheet>")
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv.gz", lambda: gzip.compress(b"0" * 2**24) * 600, "500 times"),
        ("a.csv", lambda: "a,b\n" + "," * 50_000_000 + "1", "16,384 columns"),
        ("a.csv", lambda: "a,b\n1," + "x" * 2**28, "268,435,456 bytes"),
        ("a.json", lambda: '{"a": ' + "[" * 10**6 + "]" * 10**6 + "}", "200 levels"),
        ("a.json", lambda: "".join(f'{{"k{i}": 1}}\n' for i in range(20_000)), "16,384 columns"),
        ("a.xlsx", lambda: workbook(" " * 2**28), "unpacks to more"),
        ("a.xlsx", lambda: workbook('<row><c r="XFD1"><v>1</v></c></row>' * 100_000), "unpacks to more"),
    ],
)
def test_a_file_past_a_limit_is_refused(tmp_path, name, content, said):
    land(tmp_path / "in" / name, content())
    assert said in refusal(
        tmp_path, "sql", "-c", "COPY INTO t FROM 'in/' ON_ERROR = ABORT_STATEMENT", preexec_fn=capped
    )
    (tmp_path / "in" / name).unlink()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)), "too large"),
        ("a: &a " + "x" * 10**6 + "\nb: [" + "*a, " * 50_000 + "]", "too large"),
        ("a: " + "[" * 10**5, "not valid YAML"),
        ("# " + "x" * 2**21, "2,097,152 bytes"),
    ],
    ids=["aliases", "long aliases", "nesting", "size"],
)
def test_a_contract_past_a_limit_is_refused(tmp_path, text, said):
    land(tmp_path / "c.yaml", text)
    assert said in refusal(tmp_path, "run", "--contract", "c.yaml", preexec_fn=capped)[:2000]


def name(text):
    return '"' + text.replace('"', '""') + '"'


def value(text):
    return "'" + text.replace("'", "''") + "'"


def test_odd_names_and_values_stay_data(tmp_path):
    for odd in ODD:
        table, result, column = f"{name(odd)}.{name(odd)}", name(odd + "2"), name(odd)
        rows = sql(
            tmp_path,
            f"""CREATE SCHEMA {name(odd)}; CREATE TABLE {table} ({column} TEXT);
            CREATE DYNAMIC TABLE {result} TARGET_LAG = '1 hour' AS SELECT {column}, count(*) AS n FROM {table} GROUP BY 1;
            INSERT INTO {table} VALUES ({value(odd)}), ({value(odd)}), ('other'); REFRESH DYNAMIC TABLE {result};
            ERASE FROM {table} WHERE {column} = 'other'; SELECT * FROM {result}""",
        )
        assert rows == [[odd, 2]]
    assert_verified(tmp_path)
    server = Server(tmp_path)
    try:
        metrics = server.http("/metrics")[1]
        assert all(odd.replace('"', '\\"') + '2"' in metrics for odd in ODD)
    finally:
        assert server.stop() == 0


def test_odd_values_stay_inside_their_partition_folders(tmp_path):
    land(tmp_path / "a.csv", "id,part\n" + "".join(f"{i},{name(odd)}\n" for i, odd in enumerate(ODD)))
    land(
        tmp_path / "c.yaml",
        "version: 1.0.0\nmaterialization: {target_path: out/t, format: parquet, partition_by: [part]}",
    )
    succeed(tmp_path, "run", "--contract", "c.yaml", "--source", "a.csv", "--materialize")
    assert {file.parent.parent for file in tmp_path.rglob("*.parquet")} == {tmp_path / "out" / "t"}
    assert sql(tmp_path, "SELECT part FROM read_parquet('out/t/*/*.parquet') ORDER BY id") == [[odd] for odd in ODD]
