-- Snowflake's own query syntax, in queries and in dynamic tables.
CREATE TABLE staff (id INT, boss INT, name VARCHAR, pay INT);
INSERT INTO staff VALUES (1, NULL, 'ann', 30), (2, 1, 'bob', 20), (3, 2, 'Cy', 10);
SELECT 1 FROM DUAL;
--> 1
SELECT do.id, views.id, share.id FROM staff do JOIN staff views ON views.boss = do.id JOIN staff share ON share.boss = views.id;
--> 1|2|3
CREATE DYNAMIC TABLE tree TARGET_LAG = '1 minute' REFRESH_MODE = INCREMENTAL AS
SELECT id, LEVEL AS depth, SYS_CONNECT_BY_PATH(name, '/') AS path, CONNECT_BY_ROOT name AS top
FROM staff START WITH boss IS NULL CONNECT BY boss = PRIOR id;
CREATE DYNAMIC TABLE events TARGET_LAG = '1 minute' REFRESH_MODE = INCREMENTAL AS
SELECT id, CONDITIONAL_CHANGE_EVENT(pay > 15) OVER (ORDER BY id) AS changes, CONDITIONAL_TRUE_EVENT(pay < LAG(pay)) OVER (ORDER BY id) AS falls FROM staff;
CREATE DYNAMIC TABLE nearest TARGET_LAG = '1 minute' REFRESH_MODE = INCREMENTAL AS
SELECT a.id, b.id AS below FROM staff a ASOF JOIN staff b MATCH_CONDITION (a.pay > b.pay);
CREATE DYNAMIC TABLE objects TARGET_LAG = '1 minute' REFRESH_MODE = INCREMENTAL AS
SELECT OBJECT_CONSTRUCT(*) AS o FROM staff WHERE name COLLATE 'en-ci' = 'cy';
UPDATE staff SET boss = 1 WHERE id = 3;
INSERT INTO staff VALUES (4, 3, 'di', 25);
ALTER DYNAMIC TABLE tree, events, nearest, objects REFRESH;
SELECT * FROM tree;
--> 1|1|/ann|ann
--> 2|2|/ann/bob|ann
--> 3|2|/ann/Cy|ann
--> 4|3|/ann/Cy/di|ann
SELECT * FROM events;
--> 1|0|0
--> 2|0|1
--> 3|1|2
--> 4|2|2
SELECT * FROM nearest;
--> 1|4
--> 2|3
--> 3|NULL
--> 4|2
SELECT o:BOSS::INT FROM objects;
--> 1
SELECT id FROM (SELECT 1 AS id) START WITH id = 1 CONNECT BY id = PRIOR id;
--! more than 1,000 levels, or a cycle

SELECT "'ann'", "'zoe'" FROM (SELECT name, pay FROM staff) PIVOT (sum(pay) FOR name IN ('ann', 'zoe') DEFAULT ON NULL (0));
--> 30|0
SELECT seq, path, index FROM TABLE(FLATTEN(PARSE_JSON('{"a": 1, "b": [77, 88]}'), RECURSIVE => TRUE));
--> 1|a|NULL
--> 1|b|NULL
--> 1|b[0]|0
--> 1|b[1]|1
SELECT count(*) FROM staff SAMPLE (2 ROWS);
--> 2
SELECT COALESCE(boss, '0') + 1, CASE WHEN id = 1 THEN '2024-01-31' ELSE DATE '2020-01-01' END + 1 FROM staff WHERE id = 1;
--> 1|2024-02-01

ALTER SESSION SET WEEK_START = 7, WEEK_OF_YEAR_POLICY = 1;
SELECT DAYOFWEEK(DATE '2017-01-01'), DATE_TRUNC(week, DATE '2017-01-04'), WEEK(DATE '2017-01-01');
--> 1|2017-01-01|1
CREATE DYNAMIC TABLE weeks TARGET_LAG = '1 minute' AS SELECT DATE_TRUNC(week, DATE '2017-01-03' + id) AS w FROM staff WHERE id > 3;
ALTER SESSION UNSET WEEK_START, WEEK_OF_YEAR_POLICY;
SELECT DAYOFWEEK(DATE '2017-01-01'), WEEK(DATE '2017-01-01');
--> 0|52
INSERT INTO staff VALUES (5, 1, 'ed', 1);
ALTER DYNAMIC TABLE weeks REFRESH;
SELECT * FROM weeks;
--> 2017-01-01
--> 2017-01-08

SELECT * FROM staff MATCH_RECOGNIZE (PARTITION BY id);
--! MATCH_RECOGNIZE is not supported
SELECT ST_POINT(1, 2);
--! no geospatial functions
SELECT SNOWFLAKE.CORTEX.COMPLETE('a', 'b');
--! no Cortex
SELECT a.id FROM staff a, staff b WHERE a.id = b.boss(+);
--! LEFT JOIN
SELECT count(*) FROM TABLE(GENERATOR(ROWCOUNT => 100)) SAMPLE (10 ROWS);
--> 10
