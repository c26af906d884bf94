"""Roles, logins, policies and the audit trail, as a team would use them."""

import json
import time
from contextlib import suppress

import psycopg
import pytest
from psycopg import errors
from serving import eventually, ingot

TEAM = """
CREATE ROLE analyst; CREATE ROLE hr; GRANT ROLE analyst TO ROLE hr;
CREATE USER ann PASSWORD = 'first-secret' DEFAULT_ROLE = analyst; GRANT ROLE analyst TO USER ann;
CREATE USER bo PASSWORD = 'first-secret' DEFAULT_ROLE = hr; GRANT ROLE hr TO USER bo;
INSERT INTO people VALUES (1, 'eu', 'a@x.org', '1'), (2, 'us', 'b@x.org', 'classified');
GRANT ALL ON TABLE people TO ROLE analyst;
GRANT ALL ON SCHEMA public TO ROLE analyst;
"""
POLICIES = """
CREATE TABLE regions AS SELECT 'ANALYST' AS who, 'eu' AS region;
CREATE MASKING POLICY hide AS (v STRING) RETURNS STRING -> CASE WHEN CURRENT_ROLE() IN ('HR') THEN v ELSE '***' END;
CREATE ROW ACCESS POLICY own AS (r VARCHAR) RETURNS BOOLEAN ->
  IS_ROLE_IN_SESSION('HR') OR EXISTS (SELECT 1 FROM regions WHERE who = CURRENT_ROLE() AND region = r);
ALTER TABLE people MODIFY COLUMN email SET MASKING POLICY hide;
ALTER TABLE people ADD ROW ACCESS POLICY own ON (region);
"""


@pytest.fixture
def login(server, db):
    db.execute("CREATE TABLE people (id INT, region TEXT, email TEXT, note TEXT)")
    db.execute(TEAM)
    opened = []

    def connect(user, password="first-secret", **options):
        opened.append(server.connect(user=user, password=password, **options))
        return opened[-1]

    yield connect
    for connection in opened:
        connection.close()


@pytest.fixture
def ann(db, login):
    db.execute(POLICIES)
    return login("ann")


def rows(connection, query):
    return connection.execute(query).fetchall()


def test_a_revoke_reaches_an_open_transaction(db, login):
    ann = login("ann", autocommit=False)
    assert len(rows(ann, "FROM people")) == 2
    db.execute("REVOKE ROLE analyst FROM USER ann")
    with pytest.raises(errors.UndefinedTable):
        ann.execute("FROM people")
    ann.rollback()
    db.execute("DROP USER ann")
    with pytest.raises(errors.InsufficientPrivilege, match="dropped or disabled"):
        ann.execute("SELECT 1")


def test_only_the_current_role_counts_unless_all_are_asked_for(db, login):
    db.execute(
        "CREATE ROLE audit; GRANT ROLE audit TO USER ann; CREATE TABLE books (n INT); GRANT SELECT ON books TO ROLE audit"
    )
    ann = login("ann")
    with pytest.raises(errors.UndefinedTable):
        ann.execute("FROM books")
    assert rows(
        ann.execute("USE ROLE audit").connection, "SELECT current_user(), current_role(), count(*) FROM books"
    ) == [("ann", "audit", 0)]
    ann.execute("USE SECONDARY ROLES ALL; FROM people")
    with pytest.raises(psycopg.Error, match="cycle"):
        db.execute("GRANT ROLE hr TO ROLE analyst")


def test_postgres_spellings(db, login):
    db.execute("""
        CREATE SCHEMA gold; CREATE ROLE readers NOLOGIN; CREATE ROLE cy WITH LOGIN PASSWORD 'pw' IN ROLE readers;
        CREATE VIEW gold.early AS SELECT 1 AS n;
        GRANT USAGE ON SCHEMA gold TO readers; GRANT SELECT ON ALL TABLES IN SCHEMA gold TO readers;
        ALTER DEFAULT PRIVILEGES IN SCHEMA gold GRANT SELECT ON TABLES TO readers;
        CREATE DYNAMIC TABLE gold.late AS SELECT 2 AS n; ALTER ROLE cy PASSWORD 'new'; ALTER USER cy SET DIALECT = 'postgres'""")
    cy = login("cy", "new")
    assert rows(cy, "SELECT current_user, early.n / late.n FROM gold.early, gold.late") == [("cy", 0)]
    cy.execute("SET ROLE readers; RESET ROLE")
    db.execute("REVOKE readers FROM cy")
    with pytest.raises(errors.UndefinedTable):
        cy.execute("SELECT * FROM gold.late")


def test_grant_options_and_ownership(db, login):
    db.execute("CREATE TABLE t (n INT); GRANT SELECT ON t TO ROLE hr WITH GRANT OPTION")
    bo, ann = login("bo"), login("ann")
    bo.execute("GRANT SELECT ON t TO USER ann")
    assert rows(ann, "FROM t") == []
    db.execute("REVOKE SELECT ON t FROM ROLE hr")
    with pytest.raises(errors.UndefinedTable):
        ann.execute("FROM t")
    ann.execute("CREATE VIEW mine AS SELECT * FROM people")
    with pytest.raises(errors.InsufficientPrivilege):
        ann.execute("GRANT OWNERSHIP ON VIEW mine TO ROLE accountadmin")
    db.execute("GRANT ROLE securityadmin TO USER bo")
    bo.execute("USE ROLE securityadmin; CREATE ROLE interns; GRANT SELECT ON t TO ROLE interns")
    assert [row[0] for row in rows(db, "SHOW GRANTS TO ROLE interns")] == ["SELECT"]


def test_definitions_run_with_their_owners_rights(db, login):
    ann = login("ann")
    ann.execute("CREATE DYNAMIC TABLE counts AS SELECT count(*) AS n FROM people")
    ann.execute("CREATE TASK peek AS CREATE TABLE stolen AS SELECT * FROM books")
    db.execute("CREATE TABLE books AS SELECT 'classified' AS s; REVOKE SELECT ON people FROM ROLE analyst")
    db.execute("EXECUTE TASK peek")
    assert rows(db, "SELECT state FROM sys.task_history") == [("FAILED",)]
    with pytest.raises(errors.InsufficientPrivilege, match="analyst lacks SELECT on TABLE people"):
        db.execute("REFRESH DYNAMIC TABLE counts")
    db.execute(
        "CREATE PROCEDURE p() RETURNS INT AS BEGIN SELECT * FROM books; RETURN 1; END; GRANT USAGE ON PROCEDURE p() TO analyst"
    )
    for back in range(1, 5):
        ann.execute("CALL p()")
        with suppress(psycopg.Error):
            assert rows(ann, f"SELECT * FROM TABLE(RESULT_SCAN(-{back}))") == [(1,)]


def test_another_owners_errors_are_not_shown(db, login):
    db.execute("""
        CREATE TABLE raw (s TEXT); CREATE DYNAMIC TABLE d AS SELECT s::INT AS n FROM raw;
        INSERT INTO raw VALUES ('classified'); GRANT ALL ON DYNAMIC TABLE d TO ROLE analyst""")
    ann = login("ann")
    with pytest.raises(psycopg.Error, match="only its owner") as failure:
        ann.execute("REFRESH DYNAMIC TABLE d")
    history = rows(ann, "FROM sys.refresh_history")
    assert len(history) == 2 and "classified" not in str(failure.value) + str(history)


WAYS = [
    "FROM people",
    "FROM people AT(OFFSET => 0)",
    "FROM people CHANGES(INFORMATION => DEFAULT) AT(VERSION => 0)",
    "SELECT id, region, email, note FROM table_changes('people', 0)",
    "FROM changed",
    "FROM everyone",
    "FROM TABLE(all_people())",
    "CREATE TABLE n CLONE people; FROM n",
    "CREATE TABLE n AS FROM people; FROM n",
    "CREATE DYNAMIC TABLE n AS FROM people; FROM n",
    "CREATE MATERIALIZED VIEW n AS FROM people; FROM n",
    "CREATE STAGE n; COPY INTO @n FROM people; SELECT $1::INT, $2, $3, $4 FROM @n",
]


def test_policies_hold_for_every_way_of_reading(db, ann, login):
    db.execute("""
        CREATE STREAM changed ON TABLE people SHOW_INITIAL_ROWS = TRUE; CREATE VIEW everyone AS FROM people;
        CREATE FUNCTION all_people() RETURNS TABLE (id INT, region TEXT, email TEXT, note TEXT) AS 'SELECT * FROM people';
        GRANT SELECT ON STREAM changed TO analyst; GRANT SELECT ON everyone TO analyst; GRANT USAGE ON FUNCTION all_people() TO analyst""")
    for way in WAYS:
        *before, query = way.split("; ")
        for statement in before:
            ann.execute(statement)
        assert [row[:4] for row in rows(ann, query)] == [(1, "eu", "***", "1")], way
        db.execute("DROP TABLE IF EXISTS n")
    for entitled in (db, login("bo")):
        assert rows(entitled, "SELECT email FROM everyone ORDER BY id") == [("a@x.org",), ("b@x.org",)]
    db.execute("USE ROLE analyst")
    assert rows(db, "SELECT email FROM people") == [("***",)]


def test_no_predicate_plan_or_catalog_tells_of_hidden_rows(db, ann):
    db.execute("""
        CREATE TABLE notes AS SELECT region, note FROM people; CREATE VIEW eu AS SELECT note FROM notes WHERE upper(region) LIKE '%EU%';
        GRANT SELECT ON eu TO analyst""")
    for table in ("people", "eu"):
        assert rows(ann, f"SELECT count(*) FROM {table} WHERE note::INT > 0") == [(1,)]
        assert "not shown" in rows(ann, f"EXPLAIN ANALYZE SELECT * FROM {table}")[0][0]
    assert rows(ann, "SELECT count(*) FROM people WHERE email LIKE 'a%'") == [(0,)]
    assert rows(ann, "SELECT row_count FROM information_schema.tables WHERE table_name = 'people'") == [(None,)]
    with pytest.raises(psycopg.Error, match=r"'\*\*\*'"):
        ann.execute("SELECT email::INT FROM people")


def test_writes_see_what_reads_see_and_keep_what_is_masked(db, ann):
    assert ann.execute("UPDATE people SET id = id + 10").rowcount == 1
    assert ann.execute("UPDATE people SET id = 0 WHERE email = 'a@x.org' OR id = 2").rowcount == 0
    ann.execute("MERGE INTO people USING (SELECT 11 AS k) ON id = k WHEN MATCHED THEN UPDATE SET note = email")
    assert rows(db, "SELECT id, email, note FROM people ORDER BY id") == [
        (2, "b@x.org", "classified"),
        (11, "a@x.org", "***"),
    ]
    for statement in ("TRUNCATE people", "DELETE FROM people RETURNING *", "INSERT OVERWRITE INTO people FROM people"):
        with pytest.raises(errors.InsufficientPrivilege):
            ann.execute(statement)
    assert ann.execute("DELETE FROM people").rowcount == 1
    assert rows(db, "SELECT id FROM people") == [(2,)]


def test_a_clones_owner_cannot_take_its_policies_off(db, ann):
    ann.execute(
        "CREATE TABLE mine CLONE people; CREATE MASKING POLICY show AS (n INT, v TEXT) RETURNS INT -> length(v)"
    )
    for statement in (
        "ALTER TABLE mine MODIFY COLUMN email UNSET MASKING POLICY",
        "ALTER TABLE mine DROP ALL ROW ACCESS POLICIES",
        "ALTER TABLE mine MODIFY COLUMN id SET MASKING POLICY show USING (id, email)",
        "ALTER TABLE mine ALTER COLUMN email SET DATA TYPE INT",
    ):
        with pytest.raises(errors.InsufficientPrivilege):
            ann.execute(statement)
    db.execute("GRANT APPLY ON MASKING POLICY hide TO analyst; GRANT APPLY ROW ACCESS POLICY ON ACCOUNT TO analyst")
    ann.execute(
        "ALTER TABLE mine MODIFY COLUMN email UNSET MASKING POLICY; ALTER TABLE mine DROP ALL ROW ACCESS POLICIES"
    )
    assert len(rows(ann, "FROM mine WHERE email LIKE '%@%'")) == 2


def test_a_tag_on_ones_own_schema_gets_past_no_mask(db, ann):
    db.execute("GRANT CREATE SCHEMA ON DATABASE ingot TO analyst")
    ann.execute("""
        CREATE SCHEMA mine; CREATE TABLE mine.copy CLONE people; CREATE TAG mine.g;
        CREATE MASKING POLICY mine.p AS (v TEXT, email TEXT) RETURNS TEXT -> email;
        ALTER TAG mine.g SET MASKING POLICY mine.p; ALTER SCHEMA mine SET TAG mine.g = 'x'""")
    with pytest.raises(psycopg.Error, match="would read what another hides"):
        ann.execute("FROM mine.copy")


@pytest.mark.parametrize("dialect", ["snowflake", "postgres", "duckdb"])
def test_the_bare_keywords_name_the_reader_in_any_case(db, login, dialect):
    db.execute(f"SET dialect = '{dialect}'")
    db.execute("""
        CREATE ROW ACCESS POLICY p AS (n INT) RETURNS BOOLEAN -> current_role NOT IN (SELECT 'ANALYST') AND current_user <> 'BO';
        ALTER TABLE people ADD ROW ACCESS POLICY p ON (id)""")
    assert [rows(login(user), "FROM people") for user in ("ann", "bo")] == [[], []]


def test_what_would_leave_access_open_is_an_error(db, login):
    for statement in (
        "REVOKE SELECT ON people FROM analyst PLEASE",
        "ALTER TABLE people MODIFY email SET MASKING POLICY typo",
    ):
        with pytest.raises(psycopg.Error):
            db.execute(statement)
    db.execute("ALTER ROLE analyst RENAME TO reader; ALTER USER bo VALID UNTIL '2020-01-01'")
    assert rows(login("ann"), "SELECT current_role(), count(*) FROM people") == [("reader", 2)]
    with pytest.raises(psycopg.OperationalError):
        login("bo")


def test_a_token_logs_in_on_both_ports_until_it_ends(server, db, login):
    [(_, brief)] = rows(db, "ALTER USER bo ADD PROGRAMMATIC ACCESS TOKEN brief EXPIRES_IN = '1 second'")
    [(_, token)] = rows(login("bo"), "ALTER USER ADD PAT job ROLE_RESTRICTION = 'hr' DAYS_TO_EXPIRY = 2")
    program = login("bo", token)
    assert rows(program, "SELECT count(*) FROM people") == [(2,)]
    with pytest.raises(errors.InsufficientPrivilege):
        program.execute("ALTER USER ADD PAT another")
    assert server.http("/api/graph", headers={"Authorization": "Bearer " + token})[0] == 200
    eventually(lambda: server.http("/api/graph", headers={"Authorization": "Bearer " + brief})[0] == 401)
    db.execute("ALTER USER bo REMOVE PAT job")
    with pytest.raises(errors.InsufficientPrivilege, match="token"):
        program.execute("SELECT 1")


def test_repeated_failures_are_slowed_and_logged(db, login):
    for _ in range(5):
        start = time.monotonic()
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            login("ann", "wrong")
    assert time.monotonic() - start >= 0.4
    login("ann")
    logged = rows(
        db,
        "SELECT is_success, client_ip, count(*) FROM TABLE(information_schema.login_history_by_user('ANN')) GROUP BY ALL ORDER BY 1",
    )
    assert logged == [("NO", "127.0.0.1", 5), ("YES", "127.0.0.1", 1)]


def test_the_history_tells_who_ran_what_and_keeps_no_secret(server, db, login):
    ann = login("ann")
    ann.execute("SELECT * FROM people WHERE email = 'a@x.org'")
    for failing in (
        "SELEC 1",
        "DROP TABLE people",
        "ALTER USER ann SET PASSWORD 'second-secret' 1",
        "SELECT note::INT FROM people",
    ):
        with pytest.raises(psycopg.Error):
            ann.execute(failing)
    db.execute("SET word = 'third-secret'; EXECUTE IMMEDIATE 'ALTER USER ann SET PASSWORD = ''fourth-secret'''")
    outcomes = rows(db, "SELECT execution_status FROM sys.query_history WHERE user_name = 'ann' ORDER BY start_time")
    assert outcomes == [("SUCCESS",)] + [("FAILED_WITH_ERROR",)] * 4
    assert rows(ann, "SELECT DISTINCT user_name, role_name FROM TABLE(information_schema.query_history())") == [
        ("ann", "analyst")
    ]
    db.execute("ERASE FROM people WHERE email = 'a@x.org'")
    server.stop()
    stored = b"".join(path.read_bytes() for path in server.folder.rglob("*") if path.is_file())
    assert b"DROP TABLE people" in stored and b"-secret" not in stored and b"a@x.org" not in stored


def test_the_history_moves_into_the_warehouse_and_old_entries_go(tmp_path):
    ingot(tmp_path, "sql", "-c", "CREATE TABLE t (name TEXT); INSERT INTO t VALUES ('O''Hara')")
    assert [path.name for path in tmp_path.iterdir()] == ["warehouse.ingot"]
    ingot(tmp_path, "sql", "-c", "ERASE FROM t WHERE name = 'O''Hara'")
    assert b"Hara" not in (tmp_path / "warehouse.ingot").read_bytes()
    before = (tmp_path / "warehouse.ingot").read_bytes()
    ingot(tmp_path, "sql", "-c", "SELECT 'early'")
    assert (tmp_path / "warehouse.ingot").read_bytes() == before
    [today] = (tmp_path / "warehouse.ingot.history").iterdir()
    old = today.rename(today.with_name("queries-2020-01-01.jsonl"))
    done = ingot(
        tmp_path,
        "sql",
        "--format",
        "json",
        "-c",
        "SELECT 'late'; SELECT query_type FROM sys.query_history ORDER BY start_time",
    )
    assert (
        json.loads(done.stdout.splitlines()[1])
        == [{"query_type": kind} for kind in ("CREATE", None, "ERASE", "SELECT")]
        and not old.exists()
    )


CONTRACT = """
version: 1.0.0
info: {title: People, target_layer: silver, table_name: people}
source: {type: landing, path: landing/}
primary_key: [id]
model:
  fields:
    - {name: id, type: int, required: true}
    - {name: email, type: string%s}
    - {name: age, type: int}
materialization: {strategy: scd2}
"""
ACCESS = """
CREATE ROLE analyst; CREATE ROLE hr; GRANT ROLE analyst TO ROLE hr;
CREATE USER ann PASSWORD = 'pw' DEFAULT_ROLE = analyst; GRANT ROLE analyst TO USER ann;
CREATE USER bo PASSWORD = 'pw' DEFAULT_ROLE = hr; GRANT ROLE hr TO USER bo;
GRANT USAGE ON ALL SCHEMAS IN DATABASE ingot TO analyst;
GRANT SELECT ON ALL TABLES IN DATABASE ingot TO analyst;
GRANT SELECT ON silver._people_checked TO analyst;
"""


@pytest.mark.parametrize("marks", [", pii: true, security_groups: [hr]", ", masking: partial, security_groups: [hr]"])
def test_a_contracts_fields_become_policies_without_a_rebuild(tmp_path, serve, marks):
    project = tmp_path / "project"
    (project / "landing").mkdir(parents=True)
    (project / "landing" / "a.csv").write_text(
        "id,email,age,alias\n1,ann@x.org,3,nick\n2,bo@x.org,old,\n3,cy@x.org,1,,,\n"
    )
    (project / "access.sql").write_text(ACCESS)
    for field in ("", marks):
        (project / "people.yaml").write_text(CONTRACT % field)
        done = ingot(tmp_path, "run", "project")
        assert done.returncode == 0, done.stderr
    server = serve()
    tables = ["silver.people", "silver.people_quarantine", "silver._people_checked", "bronze.people_raw"]
    for user, sees in (("ann", False), ("bo", True)):
        with server.connect(user=user, password="pw") as connection:
            for table in tables:
                found = str(rows(connection, f"FROM {table}"))
                assert found != "[]" and any(f"{name}@x.org" in found for name in ("ann", "bo", "cy")) == sees, (
                    user,
                    table,
                    found,
                )


def test_a_project_applies_the_difference_of_its_grants(tmp_path):
    def run(text):
        (tmp_path / "project.sql").write_text(
            "CREATE TABLE t (email TEXT); CREATE ROLE r; CREATE MASKING POLICY m AS (v TEXT) RETURNS TEXT -> 'x';"
            + text
        )
        done = ingot(tmp_path, "run", "project.sql")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def held():
        shown = ingot(
            tmp_path, "sql", "--format", "json", "-c", "SHOW GRANTS TO ROLE r; FROM sys.policy_references"
        ).stdout.splitlines()
        return sorted(row["privilege"] for row in json.loads(shown[0])), len(json.loads(shown[1]))

    whole = "GRANT SELECT, INSERT ON t TO r; ALTER TABLE t MODIFY COLUMN email SET MASKING POLICY m;"
    run(whole)
    ingot(tmp_path, "sql", "-c", "GRANT DELETE ON t TO r")
    assert held() == (["DELETE", "INSERT", "SELECT"], 1) and "ALTERED" not in run(whole)
    run("GRANT SELECT ON t TO r;")
    assert held() == (["DELETE", "SELECT"], 0)
    (tmp_path / "project.sql").write_text(
        (tmp_path / "project.sql").read_text()
        + whole
        + "CREATE DYNAMIC TABLE d AS SELECT upper(email) AS e, count(email) AS n FROM t GROUP BY 1;"
    )
    found = ingot(tmp_path, "check", "project.sql")
    assert "t.email flows into d.e" in found.stdout + found.stderr and "d.n" not in found.stdout + found.stderr


def test_a_trace_tells_nothing_of_a_joined_table_that_the_user_may_not_read(db, login):
    db.execute("""
        CREATE TABLE flagged AS SELECT 2 AS id;
        CREATE DYNAMIC TABLE tally TARGET_LAG = DOWNSTREAM AS SELECT COUNT(*) AS n FROM people JOIN flagged USING (id);
        GRANT SELECT ON DYNAMIC TABLE tally TO ROLE analyst""")
    ann = login("ann")
    with pytest.raises(psycopg.Error, match="may not see every row"):
        ann.execute("TRACE tally TO people")
    assert ann.execute("TRACE tally").fetchall()[0][1:3] == ("people", None)
