-- Overloads, table functions and Python functions, in queries and in dynamic tables.
CREATE TABLE t (id INT, v VARCHAR);
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL);
CREATE FUNCTION f(x INT) RETURNS INT AS 'x + 1';
CREATE FUNCTION f(x VARCHAR) RETURNS VARCHAR AS $$ x || '!' $$;
CREATE FUNCTION f(x INT, y INT) RETURNS INT AS 'x - y';
SELECT f(1), f('a'), f(f(f('a'))), f(5, 2), f(y => 1, x => 3);
--> 2|a!|a!!!|3|2
CREATE FUNCTION above(least INT) RETURNS TABLE (n INT, w VARCHAR) AS $$ SELECT id, v FROM t WHERE id > least $$;
SELECT t.id, a.n FROM t, TABLE(above(t.id)) a;
--> 1|2
--> 1|3
--> 2|3
CREATE FUNCTION shout(s VARCHAR) RETURNS VARCHAR LANGUAGE PYTHON IMMUTABLE HANDLER = 'shout' AS $$
def shout(s):
    return "?" if s is None else s.upper()
$$;
CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' REFRESH_MODE = INCREMENTAL AS SELECT f(n) AS n, f(w) AS w, shout(w) AS s FROM TABLE(above(1));
--@ reopen
INSERT INTO t VALUES (4, 'é');
DELETE FROM t WHERE id = 2;
ALTER DYNAMIC TABLE d REFRESH;
--~ INCREMENTAL
SELECT * FROM d;
--> 4|NULL|?
--> 5|é!|É
CREATE OR REPLACE FUNCTION f(x INT) RETURNS INT AS 'x + 10';
ALTER DYNAMIC TABLE d REFRESH;
SELECT n FROM d;
--> 13
--> 14

CREATE FUNCTION share(n INT) RETURNS INT LANGUAGE PYTHON HANDLER = 'f' AS $$
def f(n):
    return 12 // (n - 3)
$$;
SELECT share(id) FROM t;
--! in Python function share, line 3: ZeroDivisionError
SELECT sum(share(id)) FROM t WHERE id <> 3;
--> 6
CREATE DYNAMIC TABLE e TARGET_LAG = '1 minute' REFRESH_MODE = INCREMENTAL AS SELECT share(id + 5) AS s FROM t;
--! a Python function that is not IMMUTABLE
CREATE FUNCTION kinds(d DATE, ts TIMESTAMP_NTZ, n NUMBER(10, 2), v VARIANT, b BINARY, f FLOAT) RETURNS VARCHAR LANGUAGE PYTHON HANDLER = 'f' AS $$
def f(*values):
    return " ".join(type(value).__name__ for value in values)
$$;
SELECT kinds('2024-01-01', '2024-01-01 10:00', 1.5, PARSE_JSON('{"a": 1}'), TO_BINARY('ab', 'hex'), 1.5);
--> date datetime Decimal dict bytes float
CREATE FUNCTION js(x FLOAT) RETURNS FLOAT LANGUAGE JAVASCRIPT AS 'return X';
--! JAVASCRIPT functions are not supported
CREATE FUNCTION block(n INT) RETURNS INT AS $$ BEGIN RETURN n; END $$;
--! cannot be a Scripting block

-- A lambda captures neither a parameter nor the caller's column, and an argument is computed once.
CREATE FUNCTION shifted(k INT, items ARRAY) RETURNS ARRAY AS 'TRANSFORM(items, id -> id::INT + k)';
CREATE FUNCTION hidden(x INT) RETURNS ARRAY AS 'TRANSFORM([1, 2], x -> x + 1)';
SELECT shifted(id, [10, 20]), hidden(100) FROM t WHERE id = 1;
--> [11,21]|[2,3]
CREATE SEQUENCE numbers;
CREATE FUNCTION squared(x INT) RETURNS INT AS 'x * x';
SELECT squared(numbers.NEXTVAL) FROM t;
--> 1
--> 4
--> 9
CREATE FUNCTION nothing(x INT) RETURNS INT AS 'x - x';
SELECT count(*) FROM range(100) WHERE nothing(UNIFORM(1, 9, RANDOM())) <> 0;
--> 0
