CREATE TABLE t (x INT) DATA_RETENTION_TIME_IN_DAYS = 1 MAX_DATA_EXTENSION_TIME_IN_DAYS = 5;
CREATE TABLE gone (x INT);
INSERT INTO t VALUES (1), (2);
CREATE DYNAMIC TABLE total TARGET_LAG = '1 hour' AS SELECT sum(x) AS x FROM t;
CREATE STREAM s ON TABLE t;
DROP TABLE gone;
DELETE FROM t WHERE x = 1;

-- Past retention there is no time travel, but what a consumer needs is kept.
--@ advance 3 days
INSERT INTO t VALUES (3);
SELECT * FROM t AT(VERSION => 1);
--! beyond its retention of 1 day
SELECT * FROM t AT(OFFSET => -2 * 86400);
--! beyond its retention
UNDROP TABLE gone;
--! within its retention
REFRESH DYNAMIC TABLE total;
--| refresh_action
--> INCREMENTAL
SELECT count(*) FROM s;
--> 2

-- Past the extension, the history goes.
DELETE FROM t WHERE x = 2;
--@ advance 6 days
INSERT INTO t VALUES (4);
--@ reopen
DESC HISTORY t;
--| version
--> 4
--> 5
REFRESH DYNAMIC TABLE total;
--| refresh_action reason
--> REINITIALIZE|the changes of t since its last refresh have expired
SELECT * FROM total;
--> 7
SELECT * FROM s;
--! stale
SHOW TABLES HISTORY;
--| name
--> t
--> total
