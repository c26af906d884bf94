SELECT kind, state, query_text LIKE 'SELECT kind%' FROM sys.activity;
--> STATEMENT|RUNNING|true
SELECT count(*) FROM sys.activity WHERE pid = pg_backend_pid();
--> 1
SELECT query_text FROM sys.activity WHERE 'AWS_SECRET_KEY' <> 'x';
--> SELECT query_text FROM sys.activity WHERE '***' <> 'x';
SELECT SYSTEM$CANCEL_QUERY('123456'), pg_cancel_backend(123456), pg_cancel_backend(NULL);
--> not running|false|NULL
CREATE VIEW v AS SELECT SYSTEM$CANCEL_QUERY(1) AS x;
--! a definition cannot call SYSTEM$CANCEL_QUERY

ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = soon;
--! is not a value for STATEMENT_TIMEOUT_IN_SECONDS
SET statement_timeout = '50ms';
SELECT count(*) FROM range(1000000) a, range(1000000) b WHERE a.range + b.range = -1;
--! has reached its timeout of 50 milliseconds
ALTER SESSION UNSET STATEMENT_TIMEOUT_IN_SECONDS;
SELECT 1;
--> 1
