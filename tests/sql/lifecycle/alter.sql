CREATE TABLE t (x INT);
INSERT INTO t VALUES (1);
CREATE DYNAMIC TABLE late LAG = '1minute' INITIALIZE = ON_SCHEDULE, WAREHOUSE = 'wh' AS (SELECT x FROM t);
SELECT * FROM late;
--! not initialized
REFRESH DUE DYNAMIC TABLES;
CREATE DYNAMIC TABLE IF NOT EXISTS late TARGET_LAG = '1 hour' AS SELECT 2 AS x;
CREATE DYNAMIC TABLE after TARGET_LAG = '1 minute' AS SELECT x FROM late;
SELECT * FROM after;
--> 1

-- OR ALTER keeps the rows, starts no refresh, and returns omitted options to their defaults.
CREATE OR ALTER DYNAMIC TABLE late TARGET_LAG = '1 minute' AS SELECT x, x * 2 AS y FROM t;
SELECT * FROM late;
--> 1|NULL
REFRESH DYNAMIC TABLE after;
--| name refresh_action
--> late|REINITIALIZE
--> after|INCREMENTAL
CREATE OR ALTER DYNAMIC TABLE late TARGET_LAG = '30 seconds' COMMENT = 'c' AS SELECT x, x * 2 AS y FROM t;
REFRESH DYNAMIC TABLE late;
--| refresh_action
--> NO_DATA

-- Suspension reaches downstream, and does not stop a manual refresh.
ALTER DYNAMIC TABLE late SUSPEND;
--@ advance 1 hour
REFRESH DUE DYNAMIC TABLES;
--> (none)
SELECT name, target_lag, warehouse, suspended_reason FROM sys.dynamic_tables;
--> late|30 seconds|NULL|USER_SUSPENDED
--> after|1 minute|NULL|UPSTREAM_USER_SUSPENDED
ALTER DYNAMIC TABLE after REFRESH;
ALTER DYNAMIC TABLE late RESUME;

-- A disabled scheduler stops the cascade.
ALTER DYNAMIC TABLE late SET SCHEDULER = DISABLE;
REFRESH DYNAMIC TABLE after;
--| name
--> after
ALTER DYNAMIC TABLE late SET TARGET_LAG = '1 minute' DATA_RETENTION_TIME_IN_DAYS = 3;
ALTER DYNAMIC TABLE late SET REFRESH_MODE = FULL;
--! cannot be altered
SELECT target_lag_sec, alter_trigger::VARCHAR FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_GRAPH_HISTORY()) WHERE name = 'late';
--> 60|["ALTER_TARGET_LAG"]
SELECT name, state, refresh_action, statistics:numInsertedRows::INT
FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(NAME => 'ingot.public.after', RESULT_LIMIT => 1));
--> after|SUCCEEDED|NO_DATA|0

-- Renaming does not rewrite consumers; dropping and undropping loses nothing.
ALTER DYNAMIC TABLE late RENAME TO early;
REFRESH DYNAMIC TABLE after;
--! table late does not exist
ALTER DYNAMIC TABLE early RENAME TO late;
DROP DYNAMIC TABLE late;
INSERT INTO t VALUES (2);
--@ reopen
UNDROP DYNAMIC TABLE late;
REFRESH DYNAMIC TABLE after;
--| refresh_action
--> INCREMENTAL
--> INCREMENTAL

CREATE DYNAMIC TABLE twin CLONE late;
SHOW DYNAMIC TABLES LIKE 'TW%';
--| rows scheduling_state is_clone
--> 2|SUSPENDED|true
INSERT INTO t VALUES (3);
REFRESH DYNAMIC TABLE twin;
--| refresh_action rows_inserted
--> INCREMENTAL|1
ALTER DYNAMIC TABLE late SWAP WITH after;
--! cycle
CREATE TABLE staged AS SELECT 9 AS x;
ALTER TABLE t SWAP WITH staged;
REFRESH DYNAMIC TABLE after;
SELECT * FROM after;
--> 9
DESCRIBE DYNAMIC TABLE late;
--| name
--> x
--> y

-- Singdata's OR REPLACE keeps the rows until the next refresh.
CREATE DYNAMIC TABLE s REFRESH INTERVAL 1 HOUR AS SELECT x FROM t;
REFRESH DYNAMIC TABLE s;
CREATE OR REPLACE DYNAMIC TABLE s REFRESH INTERVAL 2 HOUR AS SELECT x + 1 AS x FROM t;
SELECT * FROM s;
--> 9
ALTER DYNAMIC TABLE s RENAME COLUMN x TO next;
ALTER DYNAMIC TABLE s SET PROPERTIES ('change_tracking' = 'true');
REFRESH DYNAMIC TABLE s;
SELECT next FROM s;
--> 10
