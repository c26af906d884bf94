"""The limits of statements, definitions and scripts, at their bounds and far past them."""

import pytest
from bounds import Limit, assert_refused, capped, inside, past
from serving import ingot


def nested(opening, core, closing, n):
    return opening * n + core + closing * n


def chain(step, n):
    """Steps 1 to n, in which {i} is the step's number and {p} that of the one before."""
    return "".join(step.format(i=i + 1, p=i) + ";\n" for i in range(n))


def block(text):
    return f"EXECUTE IMMEDIATE $$ {text} $$"


def long_text(n):
    return "CREATE TABLE t (a TEXT);\nINSERT INTO t VALUES ('" + "x" * (n - 25) + "')"


def many_tokens(n):
    return "CREATE TABLE t (a INT); INSERT INTO t VALUES (1)" + ",(1)" * ((n - 7) // 4)


def view_uses(n):
    return "CREATE VIEW v AS SELECT 1 AS x; SELECT count(*) FROM (FROM v" + " UNION ALL FROM v" * (n - 1) + ")"


def function_uses(n):
    return "CREATE FUNCTION f(a INT) RETURNS INT AS 'a'; SELECT f(1)" + ", f(1)" * (n - 1)


def views(n, step="CREATE VIEW v{i} AS FROM v{p}"):
    return f"CREATE VIEW v0 AS SELECT 1 AS x; {chain(step, n - 1)} FROM v{n - 1}"


def dynamic_tables(n):
    steps = chain("CREATE DYNAMIC TABLE d{i} INITIALIZE = ON_SCHEDULE AS FROM d{p}", n)
    return f"CREATE TABLE d0 AS SELECT 1 AS x; {steps} REFRESH DYNAMIC TABLE d{n}"


def correlated_ctes(n):
    steps = ", ".join(f"c{i + 1} AS (FROM c{i} UNION SELECT x + 1 FROM c{i})" for i in range(n))
    return f"""CREATE TABLE t AS SELECT 1 AS y; CREATE DYNAMIC TABLE d REFRESH_MODE = INCREMENTAL AS
        SELECT (WITH c0 AS (SELECT y AS x), {steps} SELECT max(x) FROM c{n}) AS m FROM t"""


def calls(n):
    return (
        f"CREATE PROCEDURE p(n INT) RETURNS INT AS $$ BEGIN IF (n > 1) THEN CALL p(:n - 1); END IF; END $$; CALL p({n})"
    )


def hierarchy(n):
    return f"SELECT max(level) FROM range({n}) t(id) START WITH id = 0 CONNECT BY PRIOR id = id - 1"


def earlier_result(n):
    return "SELECT 1;" * n + f"FROM TABLE(RESULT_SCAN(LAST_QUERY_ID(-{n})))"


def long_result(n):
    return f"SELECT repeat('x', {n - 64}) AS a; SELECT length(a) FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))"


def held_result(n):
    return block(f"DECLARE r RESULTSET DEFAULT (SELECT repeat('x', 984) FROM range({n // 1024})); BEGIN RETURN 1; END")


def tokens(n):
    return "CREATE USER u;" + chain("ALTER USER u ADD PROGRAMMATIC ACCESS TOKEN t{i}", n)


LIMITS = {
    "bytes": Limit(long_text, 2**26, "more than 67,108,864 bytes", is_dear=True),
    "tokens": Limit(many_tokens, 4_000_000, "more than 4,000,000 tokens", step=4, is_dear=True),
    "brackets": Limit(lambda n: "SELECT " + nested("abs(", "1", ")", n), 200, "more than 200 levels of brackets"),
    "subqueries": Limit(lambda n: nested("FROM (", "SELECT 1", ")", n), 200, "more than 200 levels of brackets"),
    "depth": Limit(lambda n: "SELECT " + "NOT " * n + "true", 990, "more than 1,000 levels of depth", step=10),
    "sum": Limit(lambda n: "SELECT 1" + " + 1" * n, 250, "more than 1,000 levels of depth", step=750),
    "unions": Limit(lambda n: "SELECT 1" + " UNION ALL SELECT 1" * n, 5000, "5,000 set operations", is_dear=True),
    "terms": Limit(lambda n: "SELECT " + nested("div0(", "1", ", 2)", n), 11, "100,000 terms", is_dear=True),
    "view uses": Limit(view_uses, 2000, "more than 2,000 uses"),
    "function uses": Limit(function_uses, 2000, "more than 2,000 uses"),
    "view levels": Limit(views, 200, "nested too deeply", is_dear=True, is_dear_past=True),
    "operators": Limit(correlated_ctes, 11, "more than 20,000 operators", is_dear=True),
    "dynamic tables": Limit(dynamic_tables, 1000, "more than 1,000 dynamic tables", is_dear=True, is_dear_past=True),
    "calls": Limit(calls, 50, "more than 50 levels"),
    "blocks": Limit(lambda n: block(nested("BEGIN ", "NULL; ", "END; ", n - 1)), 200, "more than 200 levels"),
    "hierarchy": Limit(hierarchy, 1000, "more than 1,000 levels"),
    "results": Limit(earlier_result, 100, "its last 100 results"),
    "result bytes": Limit(long_result, 2**24, "up to 16 MB", step=64),
    "held result": Limit(
        held_result, 2**30, "1,073,741,824 bytes", step=1024, is_dear=True, is_dear_past=True, gibibytes=4
    ),
    "access tokens": Limit(tokens, 15, "15 of them"),
    "retention": Limit("CREATE TABLE t (a INT) DATA_RETENTION_TIME_IN_DAYS = {}".format, 90, "from 0 to 90"),
    "retries": Limit("CREATE TASK t TASK_AUTO_RETRY_ATTEMPTS = {} AS SELECT 1".format, 30, "from 0 to 30"),
    "timeout": Limit("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = {}".format, 604_800, "up to 604800"),
}

RUNAWAYS = {
    "brackets": (lambda: "SELECT " + nested("(", "1", ")", 100_000), "more than 200 levels"),
    "sum": (lambda: "SELECT 1" + " + 1" * 50_000, "depth"),
    "negation": (lambda: "SELECT " + "NOT " * 50_000 + "true", "depth"),
    "views": (lambda: views(40, "CREATE VIEW v{i} AS FROM v{p} UNION ALL FROM v{p}"), "uses of views"),
    "terms": (lambda: "SELECT " + nested("div0(", "1", ", 2)", 30), "100,000 terms"),
    "blocks": (lambda: block(nested("BEGIN ", "NULL; ", "END; ", 100_000)), "more than 200 levels"),
    "types": (lambda: "CREATE TABLE t (a " + nested("ARRAY<", "INT", " >", 100_000) + ")", "more than 200 levels"),
    "tasks in tasks": (lambda: "CREATE TASK t AS " * 5000 + "SELECT 1", "more than 200 levels"),
    "functions": (
        lambda: "CREATE FUNCTION f(a INT) RETURNS INT AS 'a + a'; SELECT " + nested("f(", "1", ")", 40),
        "100,000 terms",
    ),
    "memory": (lambda: held_result(2**31), "not enough memory"),
    "dynamic SQL": (lambda: "SET q = 'EXECUTE IMMEDIATE $q'; EXECUTE IMMEDIATE $q", "more than 50 levels"),
    "loop": (
        lambda: "ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1;" + block("BEGIN LOOP NULL; END LOOP; END"),
        "timeout",
    ),
}


def run(folder, script, gibibytes=2):
    (folder / "s.sql").write_text(script)
    done = ingot(folder, "sql", "s.sql", "--db", ":memory:", "--format", "csv", preexec_fn=lambda: capped(gibibytes))
    (folder / "s.sql").unlink()
    return done


@inside(LIMITS)
def test_a_script_at_a_limit_runs(tmp_path, limit):
    done = run(tmp_path, limit.make(limit.bound), limit.gibibytes)
    assert done.returncode == 0, done.stderr[:1000]


@past(LIMITS)
def test_a_script_just_past_a_limit_is_refused(tmp_path, limit):
    assert_refused(run(tmp_path, limit.make(limit.bound + limit.step), limit.gibibytes), "at s.sql:", limit.words)


@pytest.mark.parametrize(("make", "words"), RUNAWAYS.values(), ids=RUNAWAYS)
def test_a_script_far_past_a_limit_is_refused(tmp_path, make, words):
    done = run(tmp_path, make())
    assert_refused(done, "at s.sql:", words)
    assert len(done.stderr) < 2000


def role_lattice(n):
    step = "CREATE ROLE a{i}; CREATE ROLE b{i};" + ";".join(
        f"GRANT ROLE {lower}{{p}} TO ROLE {upper}{{i}}" for lower in "ab" for upper in "ab"
    )
    return f"CREATE ROLE a0; CREATE ROLE b0; {chain(step, n)} USE ROLE a{n}; SELECT is_role_in_session('a0')"


def procedure_lattice(n):
    step = "CREATE PROCEDURE p{i}() RETURNS INT AS $$ BEGIN CALL p{p}(); CALL p{p}(); END $$"
    return f"""CREATE TABLE t (a INT); CREATE TABLE s (a INT);
        CREATE PROCEDURE p0() RETURNS INT AS $$ BEGIN INSERT INTO t SELECT a FROM s; END $$; {chain(step, n)}
        CREATE TASK k AS CALL p{n}(); SELECT source_name FROM sys.column_lineage"""


def task_lattice(n):
    step = ";".join(f"CREATE TASK {x}{{i}} AFTER a{{p}}, b{{p}} AS INSERT INTO t VALUES (1)" for x in "ab")
    return f"""CREATE TABLE t (a INT); CREATE TASK a0 SCHEDULE = '1 HOUR' AS SELECT 1; CREATE TASK b0 AFTER a0 AS SELECT 1;
        {chain(step, n)} SELECT SYSTEM$TASK_DEPENDENTS_ENABLE('a0'); EXECUTE TASK a0; SELECT count(*) FROM t"""


def table_lattice(n):
    step = ";".join(f"CREATE DYNAMIC TABLE {x}{{i}} AS SELECT k FROM a{{p}} JOIN b{{p}} USING (k)" for x in "ab")
    return f"""CREATE TABLE a0 AS FROM range(9) r(k); CREATE TABLE b0 CLONE a0; {chain(step, n)}
        TRACE a{n} WHERE k = 7 TO a0"""


def cte_lattice(n):
    steps = ", ".join(f"c{i + 1} AS (FROM c{i} UNION FROM c{i})" for i in range(n))
    return f"""CREATE TABLE c0 AS FROM range(9) r(k); CREATE DYNAMIC TABLE d AS WITH {steps} FROM c{n};
        TRACE d WHERE k = 7 TO c0"""


def test_tasks_execute_one_another_only_so_deep(tmp_path):
    tasks = "CREATE TASK t0 AS SELECT 1;" + chain("CREATE TASK t{i} AS EXECUTE TASK t{p}", 10)
    assert run(tmp_path, tasks + "EXECUTE TASK t9").stderr == ""
    (tmp_path / "deeper").mkdir()
    assert "more than 10 levels" in run(tmp_path / "deeper", tasks + "EXECUTE TASK t10").stderr


@pytest.mark.parametrize(
    ("make", "last"),
    [(role_lattice, "true"), (procedure_lattice, "s"), (task_lattice, "60"), (table_lattice, "7"), (cte_lattice, "7")],
)
def test_a_billion_paths_are_not_followed_one_by_one(tmp_path, make, last):
    done = run(tmp_path, make(30))
    assert (done.returncode, done.stdout.split()[-1:]) == (0, [last]), done.stderr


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
