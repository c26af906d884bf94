SET dialect = 'duckdb';
CREATE TABLE t (id INT, k INT, v INT);
CREATE DYNAMIC TABLE g REFRESH_MODE = INCREMENTAL AS
SELECT k, sum(v) AS total, avg(v) AS mean, min(v) AS low, max(v) AS high, sum(v) * count(*) AS mixed FROM t GROUP BY k;
CREATE DYNAMIC TABLE whole REFRESH_MODE = INCREMENTAL AS SELECT count(*) AS n, sum(v) AS total, max(v) AS high FROM t;
CREATE DYNAMIC TABLE busy REFRESH_MODE = INCREMENTAL AS SELECT k FROM t GROUP BY k HAVING count(*) > 2;
CREATE DYNAMIC TABLE kinds REFRESH_MODE = INCREMENTAL AS SELECT DISTINCT k FROM t;
CREATE DYNAMIC TABLE spread REFRESH_MODE = INCREMENTAL AS SELECT count(DISTINCT k) AS n, var_samp(v) AS variance FROM t;
CREATE DYNAMIC TABLE totals REFRESH_MODE = INCREMENTAL AS SELECT total, count(*) AS n FROM g GROUP BY total;

-- No GROUP BY gives one row, even of nothing.
SELECT * FROM whole;
--> 0|NULL|NULL

-- A zero sum is not an empty group.
INSERT INTO t VALUES (1, 1, 5), (2, 1, -5), (3, 2, NULL);
REFRESH ALL DYNAMIC TABLES;
SELECT * FROM g;
--> 1|0|0.0|-5|5|0
--> 2|NULL|NULL|NULL|NULL|NULL

-- HAVING sees the merged totals; MIN survives NULL on either side; DISTINCT moves only across zero.
INSERT INTO t VALUES (4, 1, NULL), (5, 2, 1), (6, 2, 2);
REFRESH DYNAMIC TABLE kinds;
--| rows_inserted rows_deleted
--> 0|0
REFRESH ALL DYNAMIC TABLES;
SELECT * FROM g JOIN busy USING (k);
--> 1|0|0.0|-5|5|0
--> 2|3|1.5|1|2|9

-- The extreme leaves; the last value that is not NULL leaves; a consumer sees old and new rows.
DELETE FROM t WHERE id IN (1, 2, 6);
REFRESH ALL DYNAMIC TABLES;
SELECT * FROM g;
--> 1|NULL|NULL|NULL|NULL|NULL
--> 2|1|1.0|1|1|2
SELECT * FROM totals;
--> NULL|1
--> 1|1
SELECT * FROM spread;
--> 2|NULL

-- TRUNCATE empties the groups, and not the global aggregate.
TRUNCATE t;
REFRESH ALL DYNAMIC TABLES;
SELECT *, (SELECT count(*) FROM g) FROM whole;
--> 0|NULL|NULL|0

-- Floats neither drift nor stay poisoned, and averages stay exact.
CREATE TABLE f (x DOUBLE, d DECIMAL(9,2));
INSERT INTO f VALUES (1, 0.10), (1e20, 0.10), ('NaN', 0.10), ('inf', 5);
CREATE DYNAMIC TABLE floats REFRESH_MODE = INCREMENTAL AS SELECT sum(x) AS x FROM f;
CREATE DYNAMIC TABLE decimals REFRESH_MODE = INCREMENTAL AS SELECT avg(d) AS d FROM f;
DELETE FROM f WHERE d = 5;
REFRESH ALL DYNAMIC TABLES;
SELECT * FROM decimals;
--> 0.1
DELETE FROM f WHERE x <> 1;
REFRESH ALL DYNAMIC TABLES;
SELECT * FROM floats;
--> 1.0

-- Sums are wider than their arguments.
CREATE TABLE wide (x BIGINT);
CREATE DYNAMIC TABLE wide_sum REFRESH_MODE = INCREMENTAL AS SELECT sum(x) AS x FROM wide;
INSERT INTO wide VALUES (-9223372036854775808), (9223372036854775807), (9223372036854775807);
REFRESH DYNAMIC TABLE wide_sum;
DELETE FROM wide WHERE x < 0;
REFRESH DYNAMIC TABLE wide_sum;
SELECT * FROM wide_sum;
--> 18446744073709551614
