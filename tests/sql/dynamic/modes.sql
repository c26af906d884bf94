CREATE TABLE t (k INT, v INT);
INSERT INTO t VALUES (1, 1), (1, 2), (2, 3);
CREATE DYNAMIC TABLE always_full TARGET_LAG = '1 hour' REFRESH_MODE = FULL AS SELECT k, sum(v) AS v FROM t GROUP BY k;
CREATE DYNAMIC TABLE reader TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS SELECT * FROM always_full;
CREATE DYNAMIC TABLE dice TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS SELECT k, random() AS r FROM t;
--! cannot be refreshed incrementally: it calls random()
CREATE DYNAMIC TABLE dice TARGET_LAG = '1 hour' AS SELECT k, random() AS r FROM t;
--? [full-refresh]
REFRESH ALL DYNAMIC TABLES;
--| name refresh_action reason
--> always_full|NO_DATA|NULL
--> reader|NO_DATA|NULL
--> dice|FULL|it calls random(), which is volatile
VERIFY DYNAMIC TABLE dice;
--| ok reason
--> NULL|it calls random(), which is volatile
EXPLAIN REFRESH DYNAMIC TABLE dice;
--~ FULL, because it calls random()

-- A full refresh stores only the difference.
INSERT INTO t VALUES (2, 1);
REFRESH DYNAMIC TABLE reader;
--| name refresh_action reason rows_inserted rows_deleted
--> always_full|FULL|REFRESH_MODE is FULL|1|1
--> reader|INCREMENTAL|NULL|1|1

CREATE DYNAMIC TABLE ranked TARGET_LAG = '1 hour' AS
SELECT k, mode(v) AS m, ntile(2) OVER (ORDER BY k) AS r FROM t GROUP BY k;
EXPLAIN REFRESH DYNAMIC TABLE ranked;
--~ Stage 1, aggregate: recomputes the touched groups
--~ Stage 2, window: reads all its input
--~ CREATE TEMP TABLE
CREATE DYNAMIC TABLE listed TARGET_LAG = '1 hour' AS SELECT list(v) AS l FROM (SELECT v FROM t ORDER BY v DESC);
--? relies on the order

-- AUTO goes by the size of the change, and INCREMENTAL does not.
CREATE TABLE big AS SELECT range AS id, 0 AS v FROM range(120000);
CREATE DYNAMIC TABLE automatic TARGET_LAG = '1 hour' AS SELECT sum(v) AS v FROM big;
CREATE DYNAMIC TABLE forced TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS SELECT sum(v) AS v FROM big;
UPDATE big SET v = 1;
REFRESH DYNAMIC TABLE automatic, forced;
--| name refresh_action reason
--> automatic|FULL|100% of its input changed
--> forced|INCREMENTAL|NULL
UPDATE big SET v = 2 WHERE id < 2000;
REFRESH DYNAMIC TABLE automatic;
--| refresh_action
--> INCREMENTAL
SELECT * FROM automatic;
--> 122000
