-- Faults of DuckDB. Release 2.0.0 has those of intervals and of row groups, and 1.5 had them all.
SET dialect = 'duckdb';
CREATE TABLE t AS SELECT range::INT AS i FROM range(4);

-- It filters by a join's keys before the LIMIT.
CREATE TABLE three AS SELECT 3 AS j;
SELECT * FROM (SELECT i FROM t LIMIT 2) JOIN three ON i = j;
--> (none)
WITH first AS (SELECT i FROM t LIMIT 2) SELECT * FROM first JOIN three ON i = j;
--> (none)
SELECT a.i, b.i FROM t a, LATERAL (SELECT i FROM t WHERE i > a.i ORDER BY i LIMIT 1) b WHERE a.i < 2;
--> 0|1
--> 1|2

-- It takes two intervals that compare equal for one constant.
CREATE TABLE days AS SELECT DATE '2026-01-31' AS d;
SELECT (d + INTERVAL 1 MONTH)::DATE, (d + INTERVAL 30 DAY)::DATE FROM days;
--> 2026-02-28|2026-03-02
SELECT max(d + INTERVAL 1 MONTH)::DATE, max(d + INTERVAL 30 DAY)::DATE FROM days;
--> 2026-02-28|2026-03-02
SELECT (max(d + INTERVAL '1 month') OVER ())::DATE, (max(d + INTERVAL '30 days') OVER ())::DATE FROM days;
--> 2026-02-28|2026-03-02
SELECT count(*) FROM days WHERE d + INTERVAL 1 MONTH < '2026-03-01' AND d + INTERVAL 30 DAY < '2026-03-01';
--> 0
SELECT count(*) FROM days WHERE d + INTERVAL 30 DAY < '2026-03-01' OR d + INTERVAL 1 MONTH < '2026-03-01';
--> 1
SELECT greatest(date_add(d, INTERVAL 1 MONTH), date_add(d, 30 * INTERVAL 1 DAY))::DATE FROM days;
--> 2026-03-02
CREATE DYNAMIC TABLE due REFRESH_MODE = INCREMENTAL AS
SELECT max(d + INTERVAL 1 MONTH)::DATE AS monthly, max(d + INTERVAL 30 DAY)::DATE AS net FROM days;
INSERT INTO days VALUES ('2026-02-01');
REFRESH DYNAMIC TABLE due;
FROM due;
--> 2026-03-01|2026-03-03

-- It picks the wrong first row when a key is NULL.
CREATE TABLE keys (x BIGINT);
INSERT INTO keys VALUES (1), (2), (NULL);
SELECT x, count(*) FROM keys GROUP BY 1 QUALIFY row_number() OVER (ORDER BY x) = 1;
--> 1|1

-- For ORDER BY with LIMIT, it counts deleted rows when it skips row groups.
--@ reopen
INSERT INTO t VALUES (2);
INSERT OVERWRITE t VALUES (8), (9);
SELECT i FROM t ORDER BY i LIMIT 1;
--> 8

-- It loses a correlation when it simplifies nested subqueries.
CREATE TABLE a AS FROM (VALUES (2, 1, 20), (5, 3, 1), (6, 1, 30)) v(id, k, v);
CREATE TABLE b AS SELECT 1 AS k, 25 AS w;
SELECT id FROM a WHERE EXISTS (FROM b WHERE b.k = a.k AND NOT EXISTS (FROM a other WHERE other.v > b.w AND other.id <> a.id));
--> 6

-- It takes two rows for possibly equal if either has a NULL, even where another value differs.
SELECT id FROM a WHERE (k, v) NOT IN (SELECT 3, NULL);
--> 2
--> 6
SELECT id, (k, v) IN (SELECT 3, NULL) FROM a;
--> 2|false
--> 5|NULL
--> 6|false
SELECT k + 1 FROM a GROUP BY k + 1 HAVING (k + 1, count(1)) NOT IN (SELECT 4, 1);
--> 2

SET dialect = 'duckdb';

-- It regroups the arrows of JSON, which share their sign with lambdas.
CREATE TABLE docs AS SELECT '{"a": {"b": "x"}, "n": "a"}'::JSON AS j;
SELECT j->'a'->>'b', j->'a'->>'b' = 'x', j->(j->>'n'), list_transform([1], x -> x + 1), list_reduce([1, 2], (x, y) -> x + y) FROM docs;
--> x|true|{"b":"x"}|[2]|3

-- Its new defaults would change what stored definitions mean.
SELECT 1 // 0, 1 % 0, 'abc' ~ 'b', 'abc' ~ 'a.*';
--> NULL|NULL|false|true

-- It fails on a long IN list just under a union, as when a refresh reads a table's earlier rows.
CREATE TABLE phones AS SELECT range AS id, (10 + range % 25) || '-123' AS phone, range % 7 AS due FROM range(100);
CREATE DYNAMIC TABLE owing REFRESH_MODE = INCREMENTAL AS SELECT count(*) AS n FROM phones
WHERE left(phone, 2) IN ('13', '17', '18', '23', '29', '30') AND due > (SELECT avg(due) FROM phones)
  AND NOT EXISTS (FROM t WHERE i = id);
DELETE FROM phones WHERE id % 50 = 0;
INSERT INTO t VALUES (13);
REFRESH DYNAMIC TABLE owing;
SELECT refresh_action FROM sys.refresh_history WHERE name = 'owing' ORDER BY refresh_id DESC LIMIT 1;
--> INCREMENTAL

-- It pushes a cast into read_csv, which then reads the cell as another type than its column's.
--@ write spelled.csv day,n\n25/03/2024,1.50\n06/03/2024,1e2\n
SELECT day::TIMESTAMP, n::VARCHAR FROM read_csv('spelled.csv', header = true);
--> 2024-03-25 00:00:00|1.5
--> 2024-03-06 00:00:00|100.0

-- It takes the IN of a PIVOT for a part of the expression before it.
PIVOT (VALUES (1, 5), (2, 7)) v (k, n) ON k + 1 USING sum(n);
--> 5|7

-- IN and ANY read a subquery's dates and timestamps in the session's zone.
SET dialect = 'duckdb';
SET TimeZone = 'America/New_York';
CREATE TABLE midnights AS SELECT TIMESTAMP '2026-03-08' AS wall, DATE '2026-03-08' AS day;
CREATE TABLE instants AS SELECT TIMESTAMPTZ '2026-03-08' AS t;
SELECT t IN (SELECT wall FROM midnights), t IN (SELECT day FROM midnights WHERE t IS NOT NULL),
  (t, 1) IN (SELECT wall, 1 FROM midnights), t > ANY (SELECT wall FROM midnights), [t] IN (SELECT [day] FROM midnights)
FROM instants;
--> true|true|true|false|true
DELETE FROM instants WHERE t NOT IN (SELECT day FROM midnights);
SELECT count(*) FROM instants;
--> 1

-- A RANGE of zero is the current row's peers.
CREATE TABLE peers AS SELECT count(*) OVER (ORDER BY d RANGE BETWEEN 0 PRECEDING AND INTERVAL 0 DAY PRECEDING) FROM (SELECT DATE '2026-01-01' AS d FROM range(2));
SELECT * FROM peers;
--> 2
--> 2
DESCRIBE peers;
--~ RANGE BETWEEN CURRENT ROW AND CURRENT ROW

-- Joins, grouping sets and table functions can give more rows than DuckDB reckons.
CREATE TABLE weights AS SELECT * FROM (VALUES (1, 1), (2, 1), (3, 1)) v (k, w);
CREATE TABLE ranks AS SELECT 1 AS k, 1 AS n;
SELECT count(*) FROM (SELECT * FROM weights LEFT JOIN (SELECT * FROM ranks WHERE n = 2) USING (k) LIMIT 1);
--> 1
SELECT count(*) FROM (SELECT * FROM weights ANTI JOIN (SELECT * FROM ranks WHERE n = 2) USING (k) LIMIT 1);
--> 1
SELECT count(*) FROM (SELECT k, w FROM weights GROUP BY CUBE (k, w) LIMIT 4);
--> 4
CREATE TABLE amounts AS SELECT 9000000000000000000 AS amount, range AS k FROM range(3);
SELECT sum(amount), max(n) FROM amounts LEFT JOIN (SELECT * FROM ranks WHERE n = 2) USING (k);
--> 27000000000000000000|NULL
SELECT sum(amount) FROM amounts WHERE k % 1 = (SELECT min(n % 1) FROM ranks);
--> 27000000000000000000
SELECT count(*) FROM (SELECT * FROM amounts JOIN (SELECT max(n + 5) AS m FROM ranks WHERE n % 7 <> 3) ON k <= m LIMIT 2);
--> 2
SELECT count(*) FROM (SELECT * FROM range(TIMESTAMP '2021-02-01', TIMESTAMP '2021-03-02', INTERVAL '1 month') LIMIT 1);
--> 1
CREATE DYNAMIC TABLE seconds TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS
SELECT k, y.n, x.tag FROM (SELECT k, 'p' AS tag FROM weights GROUP BY k) x
LEFT JOIN (SELECT * FROM ranks QUALIFY row_number() OVER (PARTITION BY k ORDER BY n) = 2) y USING (k);
INSERT INTO weights VALUES (1, 1), (NULL, 1);
SET executor = sql;
REFRESH DYNAMIC TABLE seconds;
SELECT count(*) FROM seconds;
--> 4

-- An UPDATE keeps the sign of a zero.
CREATE TABLE zeros AS SELECT 0::DOUBLE AS x;
UPDATE zeros SET x = '-0.0'::DOUBLE;
SELECT x::VARCHAR FROM zeros;
--> -0.0
