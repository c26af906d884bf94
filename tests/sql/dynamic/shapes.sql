-- Shapes that the property test does not draw. Each must be incremental, and equal its query.
SET dialect = 'duckdb';
CREATE TABLE t (k INT, v INT, s TEXT, l INT[], p STRUCT(x INT), j JSON);
INSERT INTO t VALUES (1, 1, 'a', [1, 2], {'x': 1}, '[1]'), (1, 2, 'b', [], NULL, '{"a": 2}'), (2, 3, NULL, NULL, {'x': NULL}, NULL);
CREATE VIEW sums AS SELECT k, sum(v) AS v FROM t GROUP BY k;
CREATE DYNAMIC TABLE views REFRESH_MODE = INCREMENTAL AS SELECT a.k, b.v FROM sums a JOIN sums b ON a.k <= b.k;
CREATE DYNAMIC TABLE nested REFRESH_MODE = INCREMENTAL AS
SELECT l, p, p.x, t.p.x AS again, list_transform(l, lambda v: v + k) AS shifted, j FROM t;
CREATE DYNAMIC TABLE functions REFRESH_MODE = INCREMENTAL AS
SELECT k, r, e.key, o.ordinality FROM t, range(v) x(r), json_each(j) e, unnest(l) WITH ORDINALITY o;
CREATE DYNAMIC TABLE aggregates REFRESH_MODE = INCREMENTAL AS
SELECT k AS key, list(v ORDER BY s) AS l, arg_max(s, v) AS top, mode(v) AS m, stddev(v) AS sd, corr(k, v) AS c, geomean(v) AS g,
       histogram(s) AS h, quantile_cont(v, [0.1, 0.9]) AS q, bit_xor(v) AS x, any_value(s) AS a, string_agg(DISTINCT s, '/') AS d,
       approx_count_distinct(v) AS n, max(v, 2) AS two, product(v) AS pr, percentile_cont(0.5) WITHIN GROUP (ORDER BY v) AS mid
FROM t GROUP BY key;
CREATE DYNAMIC TABLE aliases REFRESH_MODE = INCREMENTAL AS
SELECT k + 1 AS k, sum(v) AS total, total * 2 AS twice, rank() OVER (ORDER BY total) AS r FROM t GROUP BY 1 HAVING k > 2 QUALIFY r < 9;
CREATE DYNAMIC TABLE frames REFRESH_MODE = INCREMENTAL AS
SELECT k, percent_rank() OVER w AS a, cume_dist() OVER w AS b, list(s) OVER w AS c, last_value(s) OVER w AS d, fill(p.x) OVER w AS e,
       median(v) OVER (PARTITION BY s ORDER BY v ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW) AS f
FROM t WINDOW w AS (PARTITION BY k ORDER BY v);
CREATE DYNAMIC TABLE everywhere REFRESH_MODE = INCREMENTAL AS
SELECT (SELECT max(k) FROM t y WHERE y.v = x.v) AS g, sum((SELECT count(*) FROM t y WHERE y.k = x.k)) AS n FROM t x
WHERE (k, v) IN (SELECT k, v FROM t WHERE s IS NOT NULL) GROUP BY 1 ORDER BY (SELECT min(v) FROM t) - g LIMIT 2;
CREATE DYNAMIC TABLE pivoted REFRESH_MODE = INCREMENTAL AS PIVOT t ON s IN ('a', 'b') USING sum(v) AS total, count(*) AS n GROUP BY k;
CREATE DYNAMIC TABLE constants REFRESH_MODE = INCREMENTAL AS
SELECT name, NULL AS nothing, count(v) AS n FROM (VALUES (1, 'one'), (3, 'three')) c(k, name) LEFT JOIN t USING (k) GROUP BY ALL;
CREATE DYNAMIC TABLE mixed REFRESH_MODE = INCREMENTAL AS SELECT v FROM t UNION ALL SELECT 0.5 UNION ALL SELECT NULL ORDER BY 1 LIMIT 60%;
CREATE DYNAMIC TABLE reach REFRESH_MODE = INCREMENTAL AS
WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT v FROM r JOIN t ON k = n) SELECT count(*) AS n FROM r;
CREATE DYNAMIC TABLE star REFRESH_MODE = INCREMENTAL AS SELECT COLUMNS('^[kv]$'), p.* FROM t;

INSERT INTO t VALUES (3, 4, 'a', [7], {'x': 5}, '[1, 2]'), (2, 3, 'b', [1, NULL], NULL, '{}'), (NULL, 5, 'c', NULL, NULL, NULL);
REFRESH ALL DYNAMIC TABLES;
VERIFY ALL DYNAMIC TABLES;
UPDATE t SET v = v + 1, l = [9] WHERE k = 1;
DELETE FROM t WHERE s IS NULL;
REFRESH ALL DYNAMIC TABLES;
SELECT DISTINCT refresh_action FROM sys.refresh_history WHERE refresh_trigger = 'MANUAL';
--> INCREMENTAL
SELECT * FROM reach;
--> 4
SELECT * FROM pivoted WHERE k = 1;
--> 1|2|1|3|1

-- A recursion is left alone when the columns that it reads have not changed.
UPDATE t SET s = 'z';
REFRESH DYNAMIC TABLE reach;
--| rows_inserted
--> 0
