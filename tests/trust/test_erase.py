import pytest
from commands import assert_verified, land, refusal, sql, succeed
from serving import Server

# Short, as DuckDB stores long or many strings packed, which would hide them from a search.
SECRET = "zq7@x.io"
PEOPLE = f"id,email,age\n1,ann@x.io,30\n2,{SECRET},40\n3,{SECRET},-1\n"
CONTRACT = """
version: 1.0.0
info: {title: People, target_layer: silver, table_name: people}
source: {type: table, path: bronze.people}
primary_key: [id]
model: {fields: [{name: id, type: int}, {name: address, type: string}, {name: age, type: int}]}
transformations: [{rename: {from: email, to: address}}]
quality: {row_rules: [{range: {field: age, min: 0}}]}
materialization: {strategy: scd2}
"""
TABLES = """
CREATE TABLE bronze.people (id INT, email TEXT, age INT);
CREATE PIPE people AS COPY INTO bronze.people FROM 'in/' ON_ERROR = CONTINUE;
CREATE DYNAMIC TABLE oldest TARGET_LAG = '1 hour' AS SELECT max(email) AS last, count(DISTINCT email) AS n FROM bronze.people;
CREATE DYNAMIC TABLE ranked TARGET_LAG = '1 hour' AS SELECT address, rank() OVER (ORDER BY age) AS r FROM silver.people;
CREATE DYNAMIC TABLE frozen TARGET_LAG = '1 hour' FROZEN WHERE (id < 9) AS SELECT id, email FROM bronze.people;
CREATE DYNAMIC TABLE log (email TEXT) TARGET_LAG = '1 hour'
REFRESH USING (INSERT INTO SELF SELECT email FROM bronze.people CHANGES(INFORMATION => APPEND_ONLY));
CREATE DYNAMIC TABLE daily (email TEXT) TARGET_LAG = '1 day' REFRESH USING (INSERT INTO SELF SELECT email FROM bronze.people);
"""


def traces(folder, text=SECRET):
    return sum(file.read_bytes().count(text.encode()) for file in folder.glob("*warehouse.ingot*") if file.is_file())


def missed(report):
    return {name for name, outcome, _, _ in report if outcome == "NOT_REACHED"}


def test_no_byte_is_left_in_history_stages_quarantine_or_downstream(tmp_path):
    land(tmp_path / "p" / "in" / "a.csv", PEOPLE + f"4,{SECRET},unreadable\n")
    land(tmp_path / "p" / "people.yaml", CONTRACT)
    land(tmp_path / "p" / "tables.sql", TABLES)
    succeed(tmp_path, "run", "p")
    sql(
        tmp_path,
        """CREATE DYNAMIC TABLE gone AS SELECT email FROM bronze.people; DROP TABLE gone;
        UPDATE bronze.people SET age = age + 1 WHERE id = 2; INSERT INTO bronze.people VALUES (5, 'bo@x.io', 5)""",
    )
    assert sql(tmp_path, "SELECT count(*) FROM silver.people_quarantine") == [[1]]
    assert traces(tmp_path) > 5

    report = sql(tmp_path, f"ERASE FROM bronze.people WHERE email = '{SECRET}'")
    assert traces(tmp_path) == 0 and traces(tmp_path, "ann@x.io") > 0
    assert report[0][:3] == ["bronze.people", "ERASED", 2]
    assert any(name.endswith("a.csv") for name in missed(report))
    for query in ("address FROM ranked", "email FROM log", "email FROM bronze.people"):
        assert sql(tmp_path, f"SELECT {query} ORDER BY 1") == [["ann@x.io"], ["bo@x.io"]]
    assert sql(tmp_path, "SELECT * FROM daily") == [["ann@x.io"]]
    assert sql(tmp_path, "SELECT id FROM bronze.people AT(VERSION => 1)") == [[1]]
    assert_verified(tmp_path)
    succeed(tmp_path, "run", "p")
    assert traces(tmp_path) == 0


def test_a_rows_earlier_versions_and_a_tables_earlier_lives_go_too(tmp_path):
    sql(
        tmp_path,
        f"""CREATE TABLE t AS SELECT 1 AS id, '{SECRET}' AS email;
        CREATE OR REPLACE TABLE t AS SELECT * FROM t UNION ALL SELECT 2, 'new@x.io';
        UPDATE t SET email = CASE id WHEN 1 THEN 'new@x.io' ELSE 'kept@x.io' END;
        ERASE FROM t WHERE email = 'new@x.io'""",
    )
    assert traces(tmp_path) == traces(tmp_path, "new@x.io") == 0
    assert sql(tmp_path, "SELECT * FROM t") == [[2, "kept@x.io"]]


def test_what_is_not_reached_is_listed_and_can_be_erased_in_turn(tmp_path):
    report = sql(
        tmp_path,
        f"""CREATE TABLE t AS SELECT 1 AS id, '{SECRET}' AS email;
        CREATE TABLE orders AS SELECT 1 AS id, 7 AS customer;
        ALTER TABLE t SET PUBLISH_TO = 'copy.parquet', PUBLISH_FORMAT = PARQUET;
        CREATE TABLE twin CLONE t; CREATE TABLE triplet CLONE twin; CREATE STREAM s ON TABLE t;
        CREATE DYNAMIC TABLE sold (id INT, email TEXT)
        REFRESH USING (INSERT INTO SELF SELECT o.id, t.email FROM orders o CROSS JOIN t);
        ERASE FROM t WHERE id = 1""",
    )
    assert missed(report) == {"twin", "triplet", "s", "sold", str(tmp_path / "copy.parquet"), "(others)"}
    # That id is an order's, so its row must not have gone by the name alone.
    assert sql(tmp_path, "SELECT count(*), (SELECT count(*) FROM 'copy.parquet') FROM sold") == [[1, 0]]
    for table in ("twin", "triplet", "sold"):
        assert traces(tmp_path) > 0
        sql(tmp_path, f"ERASE FROM {table} WHERE email = '{SECRET}'")
    assert traces(tmp_path) == 0


PERSON = f"CREATE TABLE p AS SELECT 1 AS id, '{SECRET}' AS email; CREATE TABLE o LIKE p;"
READER = "CREATE DYNAMIC TABLE d AS SELECT * FROM p;"
REFRESH = "REFRESH ALL DYNAMIC TABLES"


@pytest.mark.parametrize(
    "script",
    [
        PERSON + READER + "CREATE OR ALTER DYNAMIC TABLE d AS SELECT * FROM o;" + REFRESH,
        PERSON + READER + "ALTER TABLE p SWAP WITH o;" + REFRESH + "; ALTER TABLE p SWAP WITH o; DROP DYNAMIC TABLE d",
        PERSON + "CREATE VIEW v AS SELECT * FROM p; CREATE DYNAMIC TABLE d AS SELECT * FROM v;"
        "CREATE OR REPLACE VIEW v AS SELECT * FROM o;" + REFRESH,
        PERSON
        + "CREATE DYNAMIC TABLE d AS SELECT * FROM p AT(VERSION => 1); CREATE DYNAMIC TABLE e AS SELECT * FROM d",
        PERSON + "CREATE TABLE twin CLONE p; DROP TABLE twin",
    ],
)
def test_tables_that_once_had_the_rows_are_reached(tmp_path, script):
    sql(tmp_path, script)
    assert missed(sql(tmp_path, "ERASE FROM p WHERE id = 1")) == {"(others)"}
    assert traces(tmp_path) == 0


def test_a_replaced_schema_and_a_quoted_value_are_reached(tmp_path):
    sql(tmp_path, f"CREATE SCHEMA x; USE x; {PERSON} USE public; CREATE OR REPLACE SCHEMA x; USE x; {PERSON}")
    sql(tmp_path, "CREATE DYNAMIC TABLE d INITIALIZE = ON_SCHEDULE AS SELECT email::INT AS n FROM x.p")
    assert SECRET in refusal(tmp_path, "sql", "-c", REFRESH)
    sql(tmp_path, "ERASE FROM x.p WHERE id = 1 + 0")
    assert traces(tmp_path) == 0


def test_what_cannot_be_traced_is_named(tmp_path):
    land(tmp_path / "in" / "b.csv", f"id,email\nx,{SECRET}\n2,bo\n")
    sql(
        tmp_path,
        f"""{PERSON} CREATE OR REPLACE TABLE p AS SELECT * FROM p; ALTER TABLE p RENAME TO q;
        COPY INTO q FROM 'in/' ON_ERROR = CONTINUE;
        CREATE DYNAMIC TABLE cold FROZEN WHERE (id < 5) BACKFILL FROM q AS SELECT * FROM o""",
    )
    assert missed(sql(tmp_path, f"ERASE FROM q WHERE email = '{SECRET}'")) == {"p", "cold", "in/b.csv", "(others)"}


def test_a_table_behind_a_dropped_one_is_not_passed_over(tmp_path):
    sql(tmp_path, PERSON + READER + "CREATE DYNAMIC TABLE e AS SELECT * FROM d; DROP DYNAMIC TABLE d")
    assert "refresh of e failed" in refusal(tmp_path, "sql", "-c", "ERASE FROM p WHERE id = 1")
    sql(tmp_path, "DROP DYNAMIC TABLE e; ERASE FROM p WHERE id = 1")
    assert traces(tmp_path) == 0


def test_computed_rows_are_erased_at_their_source_or_from_history(tmp_path):
    sql(tmp_path, f"CREATE TABLE t AS SELECT '{SECRET}' AS email; CREATE DYNAMIC TABLE d AS SELECT * FROM t")
    erase = f"ERASE FROM d WHERE email = '{SECRET}'"
    assert "Erase them from t" in refusal(tmp_path, "sql", "-c", erase)
    assert "WHERE" in refusal(tmp_path, "sql", "-c", "ERASE FROM t")
    assert "transaction" in refusal(tmp_path, "sql", "-c", "BEGIN; ERASE FROM t WHERE true")
    assert sql(tmp_path, "SELECT count(*) FROM d") == [[1]]
    sql(tmp_path, "ALTER TABLE t SET DATA_RETENTION_TIME_IN_DAYS = 0; DELETE FROM t; REFRESH DYNAMIC TABLE d")
    assert missed(sql(tmp_path, erase)) == {"t", "(others)"}
    assert traces(tmp_path) == 0


def test_a_failing_table_downstream_leaves_it_to_be_run_again(tmp_path):
    sql(
        tmp_path,
        f"""CREATE TABLE t AS SELECT '{SECRET}' AS email, '1' AS n;
        CREATE DYNAMIC TABLE d AS SELECT email, n::INT AS n FROM t; INSERT INTO t VALUES ('ann', 'x')""",
    )
    erase = f"ERASE FROM t WHERE email = '{SECRET}'"
    assert "run this ERASE again" in refusal(tmp_path, "sql", "-c", erase)
    sql(tmp_path, "UPDATE t SET n = '2'; " + erase)
    assert traces(tmp_path) == 0
    assert sql(tmp_path, "SELECT * FROM d") == [["ann", 2]]


def test_a_server_erases_and_its_clients_go_on(tmp_path):
    server = Server(tmp_path)
    try:
        with server.connect() as one, server.connect() as other:
            one.execute(
                "CREATE TABLE t (email TEXT); CREATE DYNAMIC TABLE d TARGET_LAG = '1 second' AS SELECT * FROM t"
            )
            other.execute("INSERT INTO t VALUES (%s), ('ann')", [SECRET])
            assert traces(tmp_path) > 0
            one.execute("ERASE FROM t WHERE email = %s", [SECRET])
            assert traces(tmp_path) == 0
            assert other.execute("SELECT * FROM d").fetchall() == [("ann",)]
    finally:
        assert server.stop() == 0


def test_erase_reaches_other_partitions_and_a_failed_graphs_return_values(tmp_path):
    sql(
        tmp_path,
        """CREATE TABLE people (name STRING, day STRING);
        INSERT INTO people VALUES ('Zebedee', 'mon'), ('Ann', 'tue');
        CREATE TASK first AS BEGIN CALL SYSTEM$SET_RETURN_VALUE((SELECT max(name) FROM people)); END;
        CREATE TASK second AFTER first AS SELECT 1 / 0;
        ALTER TASK second RESUME; EXECUTE TASK first;
        SET dialect = 'singdata';
        CREATE DYNAMIC TABLE daily (name, day) PARTITIONED BY (day) AS
        SELECT name, day FROM people WHERE day = SESSION_CONFIGS()['dt.args.day'];
        SET dt.args.day = mon; REFRESH DYNAMIC TABLE daily PARTITION (day = 'mon');
        SET dt.args.day = tue; REFRESH DYNAMIC TABLE daily PARTITION (day = 'tue');""",
    )
    assert sql(tmp_path, "ERASE FROM people WHERE name = 'Zebedee'; SELECT name FROM daily") == [["Ann"]]
    assert b"Zebedee" not in (tmp_path / "warehouse.ingot").read_bytes()


@pytest.mark.parametrize("item", ["boss id", "boss", "id + 1", "CASE WHEN id > 0 THEN boss END"])
def test_a_column_that_only_has_the_name_keeps_its_rows(tmp_path, item):
    report = sql(
        tmp_path,
        f"""CREATE TABLE staff (id INT, boss INT); INSERT INTO staff VALUES (4, 5), (5, 9);
        CREATE DYNAMIC TABLE bosses (id INT) TARGET_LAG = '1 hour'
        REFRESH USING (INSERT INTO SELF SELECT {item} FROM staff CHANGES(INFORMATION => APPEND_ONLY));
        CREATE DYNAMIC TABLE merged (id INT) TARGET_LAG = '1 hour' REFRESH USING (
          MERGE INTO SELF t USING staff s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id));
        REFRESH ALL DYNAMIC TABLES; ERASE FROM staff WHERE id = 5""",
    )
    assert "bosses" in missed(report) and "merged" not in missed(report)
    assert sql(tmp_path, "SELECT min(id) FROM bosses") == [[5]]
    assert sql(tmp_path, "FROM merged") == [[4]]
