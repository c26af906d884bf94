CREATE TABLE t (x VARCHAR);
CREATE DYNAMIC TABLE typed TARGET_LAG = DOWNSTREAM AS SELECT x::INT AS x FROM t;
CREATE DYNAMIC TABLE total TARGET_LAG = '1 minute' AS SELECT sum(x) AS x FROM typed;
INSERT INTO t VALUES ('bad');

-- Manual failures do not count; five scheduled ones in a row suspend the table and its consumers.
REFRESH DYNAMIC TABLE typed;
--! 'bad'
--@ advance 1 minute
REFRESH DUE DYNAMIC TABLES;
--! 'bad'
REFRESH DUE DYNAMIC TABLES;
--> (none)
--@ advance 1 minute
REFRESH DUE DYNAMIC TABLES;
--! 'bad'
--@ advance 1 minute
REFRESH DUE DYNAMIC TABLES;
--! 'bad'
--@ advance 1 minute
REFRESH DUE DYNAMIC TABLES;
--! 'bad'
--@ reopen
--@ advance 1 minute
REFRESH DUE DYNAMIC TABLES;
--! 'bad'
SELECT name, suspended_reason FROM sys.dynamic_tables;
--> typed|SUSPENDED_DUE_TO_ERRORS
--> total|UPSTREAM_SUSPENDED_DUE_TO_ERRORS
UPDATE t SET x = '1';
--@ advance 1 minute
REFRESH DUE DYNAMIC TABLES;
--> (none)
ALTER DYNAMIC TABLE typed RESUME;
REFRESH DUE DYNAMIC TABLES;
SELECT * FROM total;
--> 1
SELECT state, count(*) FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(ERROR_ONLY => TRUE)) GROUP BY 1;
--> FAILED|6
--> UPSTREAM_FAILED|5
