-- GET_DDL gives statements that make the same object again; SHOW's results can be queried.
CREATE TABLE t (id INT NOT NULL PRIMARY KEY, "odd name" VARCHAR DEFAULT 'it''s' COMMENT 'a note', n NUMBER(10, 2), twice INT AS (id * 2)) COMMENT = 'all';
CREATE VIEW v AS SELECT id FROM t;
CREATE DYNAMIC TABLE d TARGET_LAG = '2 minutes' AS SELECT id FROM v;
CREATE STREAM s ON TABLE t APPEND_ONLY = TRUE;
CREATE FUNCTION f(x INT) RETURNS INT AS 'x + 1';
CREATE PROCEDURE p(x INT DEFAULT 3) RETURNS VARCHAR AS BEGIN RETURN '$$ $$' || x; END;
CREATE TASK k SCHEDULE = 'USING CRON 0 * * * * UTC' WHEN SYSTEM$STREAM_HAS_DATA('s') AS CALL p();
CREATE TABLE objects AS SELECT * FROM VALUES (1, 'TABLE', 't'), (2, 'VIEW', 'v'), (3, 'DYNAMIC_TABLE', 'd'), (4, 'STREAM', 's'), (5, 'FUNCTION', 'f(INT)'), (6, 'PROCEDURE', 'p(INT)'), (7, 'TASK', 'k') AS o (n, kind, name);
EXECUTE IMMEDIATE $$
DECLARE
  c CURSOR FOR SELECT kind, name FROM objects ORDER BY n;
  same INT DEFAULT 0;
BEGIN
  FOR o IN c DO
    LET ddl := GET_DDL(o.kind, o.name);
    EXECUTE IMMEDIATE ddl;
    same := same + IFF(GET_DDL(o.kind, o.name) = ddl, 1, 0);
  END FOR;
  RETURN same;
END
$$;
--> 7
INSERT INTO t (id) VALUES (4);
SELECT * FROM t;
--> 4|it's|NULL|8
CALL p();
--> $$ $$3
SHOW COLUMNS IN TABLE t;
SELECT "column_name", "kind" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())) WHERE "null?" <> 'true' OR "kind" <> 'COLUMN';
--> id|COLUMN
--> twice|VIRTUAL_COLUMN
UPDATE t SET n = 1;
SELECT "number of rows updated" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
--> 1
CREATE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE;
DESC INTEGRATION i;
--> (none)
--? nothing to show
