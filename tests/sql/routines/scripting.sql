-- Snowflake Scripting: control flow, exceptions, cursors, result sets and transactions.
CREATE TABLE t (id INT, v VARCHAR);
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');
DECLARE total INT DEFAULT 0; c CURSOR FOR SELECT id FROM t; BEGIN FOR r IN c DO total := total + r.id; END FOR; RETURN total; END;
--> 6
EXECUTE IMMEDIATE $$
DECLARE
  i INT := 0;
BEGIN
  WHILE (i < 10) DO
    i := i + 1;
    IF (i = 2) THEN CONTINUE; ELSEIF (i = 5) THEN BREAK; END IF;
  END WHILE;
  RETURN i;
END;
$$;
--> 5
BEGIN LET s := ''; FOR i IN REVERSE 1 TO 3 DO s := s || i; END FOR; REPEAT s := s || 'x'; UNTIL (LENGTH(s) > 5) END REPEAT; RETURN s; END;
--> 321xxx
BEGIN LET x := 2; CASE (x) WHEN 1 THEN RETURN 'one'; WHEN 2 THEN RETURN 'two'; ELSE RETURN 'many'; END; END;
--> two
BEGIN LET n := 0; LOOP n := n + 1; LOOP IF (n >= 3) THEN BREAK around; END IF; CONTINUE around; END LOOP; END LOOP around; RETURN n; END;
--> 3
BEGIN LET x := 1; BEGIN LET x := 2; END; IF (NULL) THEN RETURN 0; END IF; RETURN x; END;
--> 1

-- Values keep their types, and text stays text.
BEGIN LET s VARCHAR := 'it''s \\ ; -- x'; INSERT INTO t VALUES (20, :s); RETURN (SELECT v FROM t WHERE id = 20); END;
--> it's \ ; -- x
BEGIN LET a ARRAY := [1, 2, 3]; LET s := 0; FOR i IN 0 TO ARRAY_SIZE(a) - 1 DO s := s + a[i]::INT; END FOR; RETURN s; END;
--> 6
BEGIN LET d DATE := '2024-01-31'; LET n NUMBER(10, 2) := 1.005; LET m := -1; RETURN DATEADD(month, 1, d) || ' ' || n || ' ' || (1-m); END;
--> 2024-02-29 1.01 2
BEGIN LET v VARIANT := PARSE_JSON('{"a": {"b": 2}}'); RETURN v:a.b; END;
--> 2
DELETE FROM t WHERE id = 20;

-- Exceptions.
DECLARE e EXCEPTION (-20002, 'mine'); BEGIN RAISE e; EXCEPTION WHEN STATEMENT_ERROR THEN RETURN 'no'; WHEN e THEN RETURN sqlcode || sqlerrm || sqlstate; END;
--> -20002mineP0001
BEGIN SELECT 1 / 0; EXCEPTION WHEN STATEMENT_ERROR THEN RETURN sqlerrm; END;
--> Division by zero
BEGIN LET x := 1 / 0; EXCEPTION WHEN EXPRESSION_ERROR THEN RETURN 'caught'; END;
--> caught
BEGIN SELECT * FROM nope; EXCEPTION WHEN OTHER THEN INSERT INTO t VALUES (9, :sqlerrm); RAISE; END;
--! table nope does not exist
SELECT v FROM t WHERE id = 9;
--> table nope does not exist
BEGIN nope := 1; END;
--! the variable nope is not declared

-- Transactions.
BEGIN BEGIN TRANSACTION; INSERT INTO t VALUES (10, 'x'); INSERT INTO t VALUES ('bad', 'x'); COMMIT; EXCEPTION WHEN OTHER THEN ROLLBACK; RETURN 'undone'; END;
--> undone
BEGIN BEGIN TRANSACTION; INSERT INTO t VALUES (10, 'x'); SELECT 1 / 0; END;
--! Division by zero
SELECT count(*) FROM t WHERE id = 10;
--> 0

-- Cursors, result sets and dynamic SQL.
DECLARE rs RESULTSET DEFAULT (SELECT * FROM t WHERE id < 3); BEGIN RETURN TABLE(rs); END;
--> 1|a
--> 2|b
DECLARE q VARCHAR DEFAULT 'SELECT v FROM t WHERE id = ?'; k INT DEFAULT 2; rs RESULTSET; BEGIN rs := (EXECUTE IMMEDIATE :q USING (k)); RETURN TABLE(rs); END;
--> b
DECLARE a INT; b VARCHAR; c CURSOR FOR SELECT id, v FROM t WHERE id > ? ORDER BY id; BEGIN OPEN c USING (1); FETCH c INTO a, b; FETCH c INTO a, b; CLOSE c; RETURN a || b; END;
--> 3c
DECLARE a INT; BEGIN SELECT max(id) INTO :a FROM t; UPDATE t SET v = 'z' WHERE id < :a; RETURN SQLROWCOUNT || ' ' || SQLFOUND; END;
--> 3 true
DECLARE a INT; BEGIN SELECT id INTO :a FROM t; END;
--! row
BEGIN LET n := 'u'; CREATE TABLE IDENTIFIER(:n) (y INT); EXECUTE IMMEDIATE 'INSERT INTO ' || n || ' VALUES (4)'; RETURN (SELECT y FROM u); END;
--> 4
BEGIN SHOW TABLES; LET c CURSOR FOR SELECT "name" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())); LET s := ''; FOR r IN c DO s := s || r."name"; END FOR; RETURN s; END;
--> tu
SET statement = 'SELECT 42';
EXECUTE IMMEDIATE $statement;
--> 42
BEGIN SYSTEM$LOG_INFO('hello ' || 1); END;
--? hello 1
BEGIN LET n := 7; RETURN (SELECT count(*) FROM t GROUP BY :n ORDER BY :n); END;
--> 4
