-- DuckDB's syntax survives the way through Ingot's tree.
SET dialect = 'duckdb';
CREATE TABLE t AS SELECT range::INT AS i, 'x' || range % 2 AS s FROM range(4);
SELECT -1 - -2, 2 ** 3, 7 // 2, 5!, ~1, 1e3, .5, 1.50, 170141183460469231731687303715884105727, -9223372036854775809;
--> 1|8.0|3|120|-2|1000.0|.5|1.50|170141183460469231731687303715884105727|-9223372036854775809
SELECT [1, 2, 3][2:], [1, 2, 3][:-:2], {'a': 1}.a, MAP {'k': 2}['k'], [x + 1 FOR x IN [1, 2] IF x > 1], list_reduce([1, 2], lambda a, b: a + b);
--> [2, 3]|[1, 3]|1|2|[3]|3
SELECT '{"a": [1]}'::JSON -> 'a' ->> 0, 'a' COLLATE nocase = 'A', 'ab' LIKE 'a!_' ESCAPE '!', 'ab' SIMILAR TO 'a.', 'a\b', E'a\x41', $$it's$$;
--> 1|true|false|true|a\b|aA|it's
SELECT trim(BOTH 'x' FROM 'xax'), position('b' IN 'ab'), extract(year FROM DATE '2020-02-03'), INTERVAL 2 DAY, 'a'::ENUM ('a', 'b'), nullif(1, 1), try('x'::INT), (1, 2), ('a').upper();
--> a|2|2020|2 days|a|NULL|NULL|(1, 2)|A
SELECT doubled: i * 2, s.upper() FROM t WHERE i NOT BETWEEN 1 AND 2 AND i IS NOT DISTINCT FROM i;
--> 0|X0
--> 6|X1
SELECT max(COLUMNS(*)), min(COLUMNS('i')), min(COLUMNS(lambda c: c = 's')) FROM t;
--> 3|x1|0|x0
FROM t SELECT s, sum(i) FILTER (i > 0), list(i ORDER BY i DESC) GROUP BY ALL ORDER BY ALL;
--> x0|2|[2, 0]
--> x1|4|[3, 1]
SELECT sum(i) OVER w, percentile_disc(0.5) WITHIN GROUP (ORDER BY i) FROM t GROUP BY i WINDOW w AS (ORDER BY i ROWS 1 PRECEDING) ORDER BY i LIMIT 50% OFFSET 1;
--> 1|1
--> 3|2
PIVOT t ON s USING sum(i);
--> 2|4
FROM t PIVOT (sum(i) FOR s IN (x0, x1 AS odd));
--> 2|4
UNPIVOT (SELECT 1 AS a, 2 AS b) ON COLUMNS(*) INTO NAME n VALUE v;
--> a|1
--> b|2
SELECT count(*) FROM t POSITIONAL JOIN (FROM t USING SAMPLE 2 ROWS) u, (FROM t TABLESAMPLE reservoir(1 ROWS));
--> 4
SELECT ARRAY(SELECT i FROM t ORDER BY i), 2 > ALL (SELECT 1), (SELECT t FROM t WHERE i = 0);
--> [0, 1, 2, 3]|true|{'i': 0, 's': x0}
WITH RECURSIVE r(k, n) USING KEY (k) AS (SELECT 1, 0 UNION ALL SELECT k, n + 1 FROM r WHERE n < 3) FROM r;
--> 1|3
SELECT column_name, max FROM (SUMMARIZE t);
--> i|3
--> s|x1
DESCRIBE SELECT i + 1 FROM t;
--| column_name column_type
--> (i + 1)|INTEGER
EXPLAIN SELECT * FROM t;
--~ Seq Scan
