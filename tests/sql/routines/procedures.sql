-- Procedures: arguments, overloads, tables as results, recursion, and whose schema they see.
CREATE TABLE t (id INT);
INSERT INTO t VALUES (1), (2), (3);
CREATE PROCEDURE counted(name VARCHAR) RETURNS INT LANGUAGE SQL AS $$
DECLARE n INT;
BEGIN
  SELECT count(*) INTO n FROM IDENTIFIER(:name);
  RETURN n;
END
$$;
CREATE PROCEDURE counted(name VARCHAR, least INT) RETURNS INT AS BEGIN RETURN (SELECT count(*) FROM TABLE(:name) WHERE id >= :least); END;
--@ reopen
CALL counted('t');
--> 3
CALL counted(least => 3, name => 't');
--> 1
CALL counted('nope');
--! in procedure counted, line 4
DROP PROCEDURE counted;
--! Write counted(VARCHAR) or counted(VARCHAR, NUMBER)
CREATE SCHEMA other;
CREATE TABLE other.t (id INT);
CREATE PROCEDURE public.seen() RETURNS INT EXECUTE AS CALLER AS BEGIN RETURN (SELECT count(*) FROM t); END;
USE SCHEMA other;
CALL public.counted('t');
--> 3
CALL public.seen();
--> 0
USE SCHEMA public;
DROP PROCEDURE counted(VARCHAR);
SHOW PROCEDURES LIKE 'counted';
--| arguments
--> counted(VARCHAR, NUMBER) RETURN INT

CREATE PROCEDURE ids(least INT DEFAULT 2) RETURNS TABLE (id VARCHAR) AS DECLARE r RESULTSET DEFAULT (SELECT id FROM t WHERE id >= :least); BEGIN RETURN TABLE(r); END;
CALL ids();
--> 2
--> 3
SELECT LISTAGG(id, '+') WITHIN GROUP (ORDER BY id) FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
--> 2+3

CREATE PROCEDURE product(n INT) RETURNS INT AS DECLARE m INT; BEGIN IF (n <= 1) THEN RETURN 1; END IF; CALL product(:n - 1) INTO :m; RETURN n * m; END;
CALL product(10);
--> 3628800
CALL product(100);
--! more than 50 levels

CREATE PROCEDURE forgetful() RETURNS INT AS BEGIN BEGIN TRANSACTION; DELETE FROM t; END;
CALL forgetful();
--! left a transaction open
CREATE PROCEDURE emptied() RETURNS INT AS BEGIN DELETE FROM t; RETURN SQLROWCOUNT; END;
BEGIN;
CALL emptied();
--> 3
ROLLBACK;
SELECT count(*) FROM t;
--> 3
CREATE PROCEDURE js() RETURNS STRING LANGUAGE JAVASCRIPT AS $$ return 1 $$;
--! JAVASCRIPT procedures are not supported
SELECT argument_signature FROM information_schema.procedures WHERE procedure_name = 'PRODUCT';
--> (NUMBER)
SELECT * FROM TABLE(ids());
--! a procedure cannot be read in FROM
