"""Every privilege against every kind of statement and every way of reading, through a real server."""

import json
import re
from base64 import b64encode

import psycopg
import pytest
from serving import ROOT, Server, ingot

WORLD = """
CREATE DATABASE shop; CREATE SCHEMA shop.s; USE SCHEMA shop.s;
CREATE TABLE t (id INT, secret TEXT); INSERT INTO t VALUES (1, 'hush');
CREATE VIEW v AS SELECT * FROM t;
CREATE DYNAMIC TABLE d AS SELECT * FROM t;
CREATE MATERIALIZED VIEW m AS SELECT * FROM t;
CREATE STREAM st ON TABLE t SHOW_INITIAL_ROWS = TRUE;
CREATE STAGE files; COPY INTO @files/a FROM t;
CREATE FILE FORMAT ff TYPE = CSV;
CREATE TABLE loaded LIKE t;
CREATE PIPE p AS COPY INTO loaded FROM @files;
CREATE TASK k AS SELECT 1;
CREATE SEQUENCE q;
CREATE FUNCTION f() RETURNS TEXT AS '(SELECT max(secret) FROM t)';
CREATE FUNCTION tf() RETURNS TABLE (secret TEXT) AS 'SELECT secret FROM t';
CREATE PROCEDURE pr() RETURNS TEXT AS BEGIN RETURN (SELECT max(secret) FROM t); END;
CREATE MASKING POLICY mp AS (x TEXT) RETURNS TEXT -> x;
CREATE TABLE spare (x TEXT);
CREATE ROLE r; CREATE ROLE other; CREATE USER u PASSWORD = 'pw' DEFAULT_ROLE = r DEFAULT_NAMESPACE = shop.s; GRANT ROLE r TO USER u;
CREATE USER visitor PASSWORD = 'pw'; GRANT USAGE ON DATABASE shop TO visitor; GRANT USAGE ON SCHEMA shop.s TO visitor;
"""
OBJECTS = {
    "ACCOUNT": "CREATE DATABASE,CREATE ROLE,CREATE USER,MONITOR,APPLY MASKING POLICY,APPLY TAG",
    "DATABASE shop": "USAGE,MONITOR,CREATE SCHEMA",
    "SCHEMA shop.s": "USAGE,MONITOR,CREATE TABLE,CREATE VIEW,CREATE DYNAMIC TABLE,CREATE STREAM,CREATE STAGE,CREATE PIPE,"
    "CREATE TASK,CREATE FUNCTION,CREATE PROCEDURE,CREATE SEQUENCE,CREATE FILE FORMAT,CREATE TAG,CREATE MASKING POLICY,"
    "CREATE ROW ACCESS POLICY",
    "TABLE t": "SELECT,INSERT,UPDATE,DELETE,TRUNCATE,REFERENCES",
    "VIEW v": "SELECT,REFERENCES",
    "DYNAMIC TABLE d": "SELECT,OPERATE,MONITOR",
    "MATERIALIZED VIEW m": "SELECT,OPERATE",
    "STREAM st": "SELECT",
    "STAGE files": "READ,WRITE",
    "FILE FORMAT ff": "USAGE",
    "PIPE p": "OPERATE,MONITOR",
    "TASK k": "OPERATE,MONITOR",
    "SEQUENCE q": "USAGE",
    "FUNCTION f()": "USAGE",
    "FUNCTION tf()": "USAGE",
    "PROCEDURE pr()": "USAGE",
}
EVERY_GRANT = [f"{privilege} ON {name}" for name, privileges in OBJECTS.items() for privilege in privileges.split(",")]
ENTER = ["USAGE ON DATABASE shop", "USAGE ON SCHEMA shop.s"]
READ = ["SELECT ON TABLE t"]
NEVER = None

# The kind of statement, the statement, and the grants that it needs. NEVER: no set of those grants is enough.
CASES = [
    ("Select", "SELECT * FROM t", READ),
    ("Select", "SELECT * FROM t AT(OFFSET => 0)", READ),
    ("Select", "SELECT * FROM t CHANGES(INFORMATION => DEFAULT) AT(VERSION => 0)", READ),
    ("Select", "SELECT * FROM table_changes('t', 0)", READ),
    ("Select", "WITH c AS (SELECT 1 WHERE EXISTS (SELECT 1 FROM IDENTIFIER('t'))) SELECT * FROM c", READ),
    ("Select", "SUMMARIZE t", READ),
    ("Select", "SELECT * FROM v", ["SELECT ON VIEW v"]),
    ("Select", "SELECT * FROM v CHANGES(INFORMATION => DEFAULT) AT(VERSION => 0)", ["SELECT ON VIEW v"]),
    ("Select", "SELECT * FROM d", ["SELECT ON DYNAMIC TABLE d"]),
    ("Select", "SELECT * FROM m", ["SELECT ON MATERIALIZED VIEW m"]),
    ("Select", "SELECT * FROM st", ["SELECT ON STREAM st", *READ]),
    ("Select", "SELECT SYSTEM$STREAM_HAS_DATA('st')", ["SELECT ON STREAM st", *READ]),
    ("Select", "SELECT f()", ["USAGE ON FUNCTION f()"]),
    ("Select", "SELECT * FROM TABLE(tf())", ["USAGE ON FUNCTION tf()"]),
    ("Select", "SELECT q.NEXTVAL", ["USAGE ON SEQUENCE q"]),
    ("Select", "SELECT * FROM DIRECTORY(@files)", ["READ ON STAGE files"]),
    ("Select", "SELECT * FROM TABLE(INFER_SCHEMA(LOCATION => '@files', FILE_FORMAT => 'ff'))", ["READ ON STAGE files", "USAGE ON FILE FORMAT ff"]),
    ("Select", "SELECT setval('q', 1)", NEVER),
    ("Select", "SELECT stats(secret) FROM t", NEVER),
    ("Select", "SELECT * FROM read_text('warehouse.ingot')", NEVER),
    ("Select", "SELECT * FROM _ingot.journal", NEVER),
    ("Select", "SELECT * FROM sys.indexes", NEVER),
    ("Select", "SELECT SYSTEM$CANCEL_QUERY(1)", NEVER),
    ("Explain", "EXPLAIN SELECT * FROM t", READ),
    ("SetVariables", "SET x = (SELECT max(secret) FROM t)", READ),
    ("Scripted", "CALL pr()", ["USAGE ON PROCEDURE pr()"]),
    ("Scripted", "BEGIN RETURN (SELECT max(secret) FROM t); END", READ),
    ("Write", "INSERT INTO t VALUES (2, 'x')", ["INSERT ON TABLE t"]),
    ("Write", "INSERT INTO t VALUES (2, 'x') RETURNING *", ["INSERT ON TABLE t", *READ]),
    ("Write", "INSERT OVERWRITE INTO t VALUES (2, 'x')", ["INSERT ON TABLE t", "DELETE ON TABLE t"]),
    ("Write", "UPDATE t SET id = 5", ["UPDATE ON TABLE t"]),
    ("Write", "UPDATE t SET id = length(secret)", ["UPDATE ON TABLE t", *READ]),
    ("Write", "DELETE FROM t", ["DELETE ON TABLE t"]),
    ("Write", "DELETE FROM t WHERE id = 7", ["DELETE ON TABLE t", *READ]),
    ("Write", "TRUNCATE t", ["TRUNCATE ON TABLE t"]),
    ("Write", "MERGE INTO t USING (SELECT 1 AS k) ON id = k WHEN MATCHED THEN DELETE", ["DELETE ON TABLE t", *READ]),
    ("MultiInsert", "INSERT ALL INTO t SELECT 3, 'y'", ["INSERT ON TABLE t"]),
    ("Create", "CREATE DATABASE n", ["CREATE DATABASE ON ACCOUNT"]),
    ("Create", "CREATE ROLE n", ["CREATE ROLE ON ACCOUNT"]),
    ("Create", "CREATE USER n", ["CREATE USER ON ACCOUNT"]),
    ("Create", "CREATE SCHEMA shop.n", ["CREATE SCHEMA ON DATABASE shop"]),
    ("Create", "CREATE TABLE n CLONE t", ["CREATE TABLE ON SCHEMA shop.s", *READ]),
    ("Create", "CREATE TABLE n AS SELECT * FROM t", ["CREATE TABLE ON SCHEMA shop.s", *READ]),
    ("Create", "CREATE TEMPORARY TABLE n CLONE t", READ),
    ("Create", "CREATE VIEW n AS SELECT * FROM t", ["CREATE VIEW ON SCHEMA shop.s", *READ]),
    ("Create", "CREATE DYNAMIC TABLE n AS SELECT * FROM t", ["CREATE DYNAMIC TABLE ON SCHEMA shop.s", *READ]),
    ("Create", "CREATE STREAM n ON TABLE t", ["CREATE STREAM ON SCHEMA shop.s", *READ]),
    ("Create", "CREATE STAGE n", ["CREATE STAGE ON SCHEMA shop.s"]),
    ("Create", "CREATE PIPE n AS COPY INTO t FROM @files", ["CREATE PIPE ON SCHEMA shop.s", "INSERT ON TABLE t", "READ ON STAGE files"]),
    ("Create", "CREATE TASK n AS SELECT 1", ["CREATE TASK ON SCHEMA shop.s"]),
    ("Create", "CREATE FUNCTION n() RETURNS TEXT AS '(SELECT max(secret) FROM t)'", ["CREATE FUNCTION ON SCHEMA shop.s", *READ]),
    ("Create", "CREATE PROCEDURE n() RETURNS INT AS BEGIN RETURN 1; END", ["CREATE PROCEDURE ON SCHEMA shop.s"]),
    ("Create", "CREATE SEQUENCE n", ["CREATE SEQUENCE ON SCHEMA shop.s"]),
    ("Create", "CREATE FILE FORMAT n TYPE = CSV", ["CREATE FILE FORMAT ON SCHEMA shop.s"]),
    ("Create", "CREATE TAG n", ["CREATE TAG ON SCHEMA shop.s"]),
    ("Create", "CREATE MASKING POLICY n AS (x INT) RETURNS INT -> 0", ["CREATE MASKING POLICY ON SCHEMA shop.s"]),
    ("Create", "CREATE ROW ACCESS POLICY n AS (x INT) RETURNS BOOLEAN -> true", ["CREATE ROW ACCESS POLICY ON SCHEMA shop.s"]),
    ("Create", "CREATE OR REPLACE TABLE t (a INT)", NEVER),
    ("Create", "CREATE DYNAMIC TABLE n CLONE d", NEVER),
    ("Create", "CREATE TASK n AFTER k AS SELECT 1", NEVER),
    ("Create", "CREATE FUNCTION upper(x TEXT) RETURNS TEXT AS 'x'", NEVER),
    ("Create", "CREATE FUNCTION n() RETURNS INT LANGUAGE PYTHON HANDLER = 'f' AS 'def f(): return 1'", NEVER),
    ("Create", "CREATE STAGE n URL = 'file:///'", NEVER),
    ("Drop", "DROP TABLE t", NEVER),
    ("Drop", "DROP ROLE other", NEVER),
    ("Undrop", "UNDROP TABLE t", NEVER),
    ("Alter", "ALTER TABLE t RENAME TO n", NEVER),
    ("Alter", "ALTER USER ingot SET PASSWORD = 'x'", NEVER),
    ("Alter", "ALTER ACCOUNT SET HISTORY_RETENTION_TIME_IN_DAYS = 0", NEVER),
    ("Alter", "ALTER TASK k MODIFY AS SELECT 2", NEVER),
    ("Alter", "ALTER DYNAMIC TABLE d SUSPEND", ["OPERATE ON DYNAMIC TABLE d"]),
    ("Alter", "ALTER TASK k SUSPEND", ["OPERATE ON TASK k"]),
    ("Alter", "ALTER PIPE p SET PIPE_EXECUTION_PAUSED = FALSE", ["OPERATE ON PIPE p"]),
    ("Refresh", "REFRESH DYNAMIC TABLE d", ["OPERATE ON DYNAMIC TABLE d"]),
    ("Refresh", "REFRESH ALL DYNAMIC TABLES", NEVER),
    ("RefreshView", "REFRESH MATERIALIZED VIEW m", ["OPERATE ON MATERIALIZED VIEW m"]),
    ("ExplainRefresh", "EXPLAIN REFRESH DYNAMIC TABLE d", NEVER),
    ("Verify", "VERIFY DYNAMIC TABLE d", NEVER),
    ("Restore", "RESTORE TABLE t TO VERSION AS OF 0", NEVER),
    ("Describe", "DESC HISTORY t", READ),
    ("Show", "SHOW CREATE STREAM st", ["SELECT ON STREAM st"]),
    ("ShowAccess", "SHOW GRANTS ON STREAM st", ["SELECT ON STREAM st"]),
    ("SetSettings", "SET memory_limit = '1GB'", NEVER),
    ("Use", "USE SCHEMA shop.s", []),
    ("UseRole", "USE ROLE other", NEVER),
    ("CopyTo", "COPY t TO 'out.csv'", NEVER),
    ("Checkpoint", "CHECKPOINT", NEVER),
    ("CopyInto", "COPY INTO t FROM @files", ["INSERT ON TABLE t", "READ ON STAGE files"]),
    ("FileQuery", "SELECT $1 FROM @files", ["READ ON STAGE files"]),
    ("ListFiles", "LIST @files", ["READ ON STAGE files"]),
    ("ListFiles", "LIST @~", NEVER),
    ("PutFiles", "PUT file://warehouse.ingot @files", NEVER),
    ("Unload", "COPY INTO @files/b FROM t", ["WRITE ON STAGE files", *READ]),
    ("RemoveFiles", "REMOVE @files/none", ["WRITE ON STAGE files"]),
    ("RunPipe", "REFRESH PIPE p", ["OPERATE ON PIPE p"]),
    ("ExecuteTask", "EXECUTE TASK k", ["OPERATE ON TASK k"]),
    ("Erase", "ERASE FROM t WHERE id = 1", NEVER),
    ("LiveSource", "REPLICATE INTO s FROM CONNECTION (URL = 'postgresql://127.0.0.1:1/none')", NEVER),
    ("Subscribe", "SUBSCRIBE TO t UNTIL VERSION 1", READ),
    ("Trace", "TRACE d WHERE id = 1 TO t", ["SELECT ON DYNAMIC TABLE d", *READ]),
    ("Backup", "BACKUP TO 'copy.ingot'", NEVER),
    ("Grant", "GRANT SELECT ON t TO other", NEVER),
    ("Grant", "GRANT ROLE other TO USER u", NEVER),
    ("Grant", "GRANT OWNERSHIP ON TABLE t TO ROLE r", NEVER),
    ("Attach", "ALTER TABLE spare MODIFY COLUMN x UNSET MASKING POLICY", ["APPLY MASKING POLICY ON ACCOUNT"]),
    ("ChangeToken", "ALTER USER ingot ADD PAT mine", NEVER),
]  # fmt: skip
NEED_NOTHING = {"NoEffect", "TransactionControl", "Savepoint"}
UNDO = {
    "CREATE DATABASE n": "DROP DATABASE n",
    "CREATE ROLE n": "DROP ROLE n",
    "CREATE USER n": "DROP USER n",
    "CREATE SCHEMA shop.n": "DROP SCHEMA shop.n",
}


def test_every_kind_of_statement_has_a_case():
    header = (ROOT / "src/sql/statements/statement.h").read_text()
    kinds = set(re.findall(r"\w+", re.search(r"struct Statement \{\s*std::variant<(.*?)>", header, re.DOTALL)[1]))
    assert kinds == {kind for kind, _, _ in CASES} | NEED_NOTHING


def test_every_privilege_is_tried():
    source = (ROOT / "src/access/privileges.cpp").read_text()
    known = set(re.findall(r"[A-Z_]{4,}", " ".join(re.findall(r'"([^"]*)"', source.split("}  // namespace")[0]))))
    tried = {grant.split(" ON ")[0].replace(" ", "_") for grant in EVERY_GRANT}
    # test_access.py has those that concern policies and the granting itself; EXECUTE TASK is only accepted.
    assert known - tried == {"MANAGE_GRANTS", "APPLY", "APPLY_ROW_ACCESS_POLICY", "EXECUTE_TASK"}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("privileges")
    made = ingot(folder, "sql", input=WORLD)
    assert made.returncode == 0, made.stderr
    server = Server(folder)
    with server.connect() as owner:
        owner.execute("USE SCHEMA shop.s")
        yield server, owner
    server.stop()


def hold(owner, grants):
    revokes = [f"REVOKE ALL ON {name} FROM ROLE r" for name in OBJECTS]
    owner.execute("; ".join(revokes + [f"GRANT {grant} TO ROLE r" for grant in grants]))


def is_refused(server, statement):
    with server.connect(user="u", password="pw") as user:
        try:
            user.execute(statement)
        except psycopg.Error as error:
            assert error.sqlstate in ("42501", "42P01", "42883", "3F000") or "UNDROP" in statement, error
            assert "hush" not in str(error)
            return True
    return False


@pytest.mark.parametrize(("statement", "needed"), [case[1:] for case in CASES], ids=[case[1] for case in CASES])
def test_a_statement_needs_its_privileges_and_no_others(world, statement, needed):
    server, owner = world
    if needed is NEVER:
        hold(owner, EVERY_GRANT)
        assert is_refused(server, statement)
        return
    is_global = any(grant.endswith(("ACCOUNT", "DATABASE shop")) for grant in needed)
    for missing in needed + ([] if is_global else ENTER):
        # These let their holder see objects that it has no other privilege on.
        others = [grant for grant in EVERY_GRANT if grant != missing and not grant.startswith("APPLY")]
        hold(owner, others)
        assert is_refused(server, statement), f"it ran without {missing}"
    hold(owner, ENTER + needed)
    assert not is_refused(server, statement)
    made = re.match(r"CREATE (?!TEMP)([A-Z ]+) n(\(\))?", statement)
    owner.execute(UNDO.get(statement) or (f"DROP {made[1]} n" if made else "SELECT 1"))
    owner.execute("INSERT OVERWRITE INTO t VALUES (1, 'hush')")


LISTINGS = [
    "SHOW TABLES", "SHOW VIEWS", "SHOW DYNAMIC TABLES", "SHOW STREAMS", "SHOW STAGES", "SHOW PIPES", "SHOW TASKS", "SHOW FUNCTIONS",
    "SHOW PROCEDURES", "SHOW COLUMNS", "SHOW TABLES HISTORY", "SHOW MASKING POLICIES", "SHOW DYNAMIC TABLE REFRESH HISTORY",
    "FROM sys.dynamic_tables", "FROM sys.refresh_history", "FROM sys.lineage", "FROM sys.column_lineage", "FROM sys.load_history", "FROM sys.load_errors",
    "FROM sys.quality_history", "FROM sys.pipes", "FROM sys.tasks", "FROM sys.task_history", "FROM sys.policy_references",
    "FROM sys.objects WHERE kind NOT IN ('DATABASE', 'SCHEMA')", "FROM information_schema.columns", "FROM information_schema.tables",
    "FROM pg_class", "FROM TABLE(information_schema.task_history())", "FROM TABLE(information_schema.dynamic_table_refresh_history())",
    "FROM TABLE(information_schema.dynamic_table_graph_history())", "FROM sys.query_history WHERE user_name <> 'visitor'",
    "FROM sys.login_history WHERE user_name <> 'visitor'", "FROM sys.activity WHERE query_text NOT LIKE '%sys.activity%'",
]  # fmt: skip


@pytest.mark.parametrize("listing", LISTINGS)
def test_a_listing_shows_nothing_without_a_privilege(world, listing):
    server, owner = world
    owner.execute("EXECUTE TASK k")
    with server.connect(user="visitor", password="pw", dbname="shop") as user:
        assert user.execute(listing).fetchall() == []


def test_a_missing_table_and_a_hidden_one_give_the_same_error(world):
    server, owner = world
    hold(owner, ENTER)
    with server.connect(user="u", password="pw") as user:
        errors = [pytest.raises(psycopg.Error, user.execute, f"FROM {name}").value.diag for name in ("spare", "spore")]
    assert [(e.message_primary.replace("spore", "spare"), e.message_hint) for e in errors] == [
        (errors[0].message_primary, errors[0].message_hint)
    ] * 2


def test_copy_and_http_obey_the_same_privileges(world):
    server, owner = world
    headers = {"Authorization": "Basic " + b64encode(b"u:pw").decode(), "Content-Type": "application/json"}
    [table] = [
        table["id"] for table in json.loads(server.http("/api/graph")[1])["tables"] if table["name"] == "shop.s.t"
    ]
    for grants in (ENTER, ENTER + READ):
        hold(owner, grants)
        answers = [
            server.http("/api/sql", json.dumps({"sql": "FROM t"}).encode(), headers)[1],
            server.http(f"/api/tables/{table}", None, headers)[1],
        ]
        assert ["hush" in answer for answer in answers] == [grants != ENTER] * 2
        assert ("shop.s.t" in server.http("/api/graph", None, headers)[1]) == (grants != ENTER)
    assert server.http("/metrics", None, headers)[0] == 401
    hold(owner, [*ENTER, "INSERT ON TABLE t"])
    with server.connect(user="u", password="pw") as user:
        with user.cursor().copy("COPY t FROM STDIN") as copy:
            copy.write_row((9, "x"))
        with pytest.raises(psycopg.errors.InsufficientPrivilege), user.cursor().copy("COPY t TO STDOUT") as copy:
            list(copy)
        hold(owner, ENTER + READ)
        with pytest.raises(psycopg.errors.InsufficientPrivilege), user.cursor().copy("COPY t FROM STDIN") as copy:
            copy.write_row((9, "x"))
    assert owner.execute("DELETE FROM t WHERE id = 9").rowcount == 1
