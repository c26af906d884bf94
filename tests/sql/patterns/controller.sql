-- The cross join of these two would have ten billion rows.
CREATE TABLE raw_a AS SELECT range AS id FROM range(100000);
CREATE TABLE raw_b AS SELECT range::VARCHAR AS id FROM range(100000);
CREATE DYNAMIC TABLE a TARGET_LAG = '5 minutes' WAREHOUSE = wh AS SELECT id FROM raw_a;
CREATE DYNAMIC TABLE b TARGET_LAG = '5 minutes' WAREHOUSE = wh AS SELECT id::INT AS id FROM raw_b;
CREATE DYNAMIC TABLE controller TARGET_LAG = DOWNSTREAM WAREHOUSE = wh AS SELECT 1 AS sync_flag FROM a, b LIMIT 0;
INSERT INTO raw_a VALUES (-1);
REFRESH DYNAMIC TABLE a;
INSERT INTO raw_b VALUES ('-1');
SELECT count(DISTINCT data_timestamp) FROM sys.dynamic_tables;
--> 2
ALTER DYNAMIC TABLE controller REFRESH;
--| name refresh_action
--> a|NO_DATA
--> b|INCREMENTAL
--> controller|INCREMENTAL
SELECT count(DISTINCT data_timestamp), sum(rows) FROM sys.dynamic_tables;
--> 1|200002

-- Between controller refreshes the leaves keep their own schedules; a failing leaf fails it.
--@ advance 5 minutes
REFRESH DUE DYNAMIC TABLES;
--| name
--> a
--> b
INSERT INTO raw_b VALUES ('bad');
ALTER DYNAMIC TABLE controller REFRESH;
--! UPSTREAM_FAILED: controller
