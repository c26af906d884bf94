SET dialect = 'duckdb';
CREATE TABLE t (k INT, v INT);
CREATE DYNAMIC TABLE keys REFRESH_MODE = INCREMENTAL AS SELECT k FROM t;
CREATE DYNAMIC TABLE groups REFRESH_MODE = INCREMENTAL AS SELECT k, count(*) AS n FROM t GROUP BY k;
CREATE DYNAMIC TABLE pairs REFRESH_MODE = INCREMENTAL AS SELECT a.k FROM t a JOIN t b ON a.k = b.k;

-- NULL keys are found again, and still do not join. Only the counted copies of a duplicate go.
INSERT INTO t VALUES (NULL, 1), (NULL, 2), (NULL, 3), (1, 1), (1, 2), (1, 3);
REFRESH ALL DYNAMIC TABLES;
DELETE FROM t WHERE v = 1;
REFRESH ALL DYNAMIC TABLES;
SELECT * FROM groups;
--> NULL|2
--> 1|2
SELECT (SELECT count(*) FROM keys), (SELECT count(*) FROM pairs);
--> 4|4

-- A row that comes and goes between two refreshes leaves nothing.
INSERT INTO t VALUES (7, 7);
DELETE FROM t WHERE k = 7;
REFRESH ALL DYNAMIC TABLES;
--| rows_inserted rows_deleted
--> 0|0
--> 0|0
--> 0|0

-- Equal values with different bytes are one group, and an update between them is still a change.
CREATE TABLE odd (d DOUBLE, i INTERVAL, s TEXT);
INSERT INTO odd VALUES (0.0, '1 day', 'a'), (1, '1 month', 'b');
CREATE DYNAMIC TABLE shown REFRESH_MODE = INCREMENTAL AS SELECT * FROM odd;
CREATE DYNAMIC TABLE counted REFRESH_MODE = INCREMENTAL AS SELECT count(*) AS n FROM odd WHERE d = 0 GROUP BY d, i;
UPDATE odd SET d = '-0.0' WHERE d = 0;
UPDATE odd SET i = '30 days' WHERE d = 1;
REFRESH ALL DYNAMIC TABLES;
INSERT INTO odd VALUES (0.0, '24 hours', 'A');
REFRESH ALL DYNAMIC TABLES;
SELECT * FROM shown;
--> -0.0|1 day|a
--> 1.0|30 days|b
--> 0.0|24:00:00|A
SELECT * FROM counted;
--> 2

-- Under a collation, groups have arbitrary labels: decided at creation, and recomputed.
CREATE DYNAMIC TABLE folded REFRESH_MODE = INCREMENTAL AS SELECT count(*) AS n FROM odd GROUP BY s COLLATE nocase;
--! COLLATE
CREATE TABLE collated (s TEXT COLLATE nocase);
--! COLLATE on a column is not supported

-- Nested and binary values are found again.
CREATE TABLE deep (m MAP(TEXT, DOUBLE), u UNION(a INT, b TEXT), b BLOB, a INT[2], e ENUM('x', 'y'));
INSERT INTO deep VALUES (MAP {'k': 'NaN'}, 1, '\x00', [1, NULL], 'x'), (NULL, 'b', '', NULL, 'y');
CREATE DYNAMIC TABLE deep_copy REFRESH_MODE = INCREMENTAL AS SELECT * FROM deep;
DELETE FROM deep WHERE e = 'x';
REFRESH DYNAMIC TABLE deep_copy;
SELECT e FROM deep_copy;
--> y

-- A declared key is not trusted to be a key of the join.
CREATE TABLE keyed (k INT PRIMARY KEY RELY);
INSERT INTO keyed VALUES (1), (1);
CREATE DYNAMIC TABLE by_key REFRESH_MODE = INCREMENTAL AS SELECT k FROM keyed JOIN t USING (k);
DELETE FROM t WHERE v = 2;
REFRESH DYNAMIC TABLE by_key;
SELECT * FROM by_key;
--> 1
--> 1
