-- Where an operator's meaning hangs on names, orders or rare types.
SET dialect = 'duckdb';
CREATE TABLE t (id INT, k INT, v INT, z TIMETZ, pair INT[2]);
CREATE TABLE u (k INT, v INT);
INSERT INTO t VALUES (1, 1, 9, '12:00:00+00', [1, 2]), (2, 1, 5, NULL, NULL);
INSERT INTO u VALUES (2, NULL), (7, 9);
CREATE DYNAMIC TABLE packed REFRESH_MODE = INCREMENTAL AS SELECT to_json(struct_pack(K, t.v)) AS j, struct_insert({'a': 1}, id) AS s FROM t;
CREATE DYNAMIC TABLE firsts REFRESH_MODE = INCREMENTAL AS
SELECT id, first_value(id ORDER BY v) OVER (PARTITION BY k) AS a, first_value(id ORDER BY v) OVER (ORDER BY k) AS b FROM t;
CREATE DYNAMIC TABLE extremes REFRESH_MODE = INCREMENTAL AS SELECT min(z) AS low, max(z) AS high FROM t;
CREATE DYNAMIC TABLE pairs REFRESH_MODE = INCREMENTAL AS SELECT min(pair) AS pair FROM t;
CREATE DYNAMIC TABLE matched REFRESH_MODE = INCREMENTAL AS
SELECT k, (SELECT count(*) FROM u WHERE u.v > min(t.v)) AS n FROM t GROUP BY k HAVING EXISTS (SELECT 1 FROM u WHERE u.v = max(t.v));
CREATE DYNAMIC TABLE unlisted REFRESH_MODE = INCREMENTAL AS SELECT id FROM t WHERE (k, v) NOT IN (SELECT k, v FROM u);
SELECT * FROM firsts;
--> 1|2|2
--> 2|2|2
SELECT * FROM matched;
--> 1|1

INSERT INTO t VALUES (3, 2, 1, '11:00:00-01', [0, 1]), (4, NULL, 9, '13:00:00+01', NULL), (5, 8, NULL, NULL, NULL);
DELETE FROM t WHERE id = 2;
REFRESH ALL DYNAMIC TABLES;
--| refresh_action
--> INCREMENTAL
--> INCREMENTAL
--> INCREMENTAL
--> INCREMENTAL
--> INCREMENTAL
--> INCREMENTAL
VERIFY ALL DYNAMIC TABLES;
--| ok
--> true
--> true
--> true
--> true
--> true
--> true
SELECT j FROM packed WHERE s.id = 3;
--> {"k":2,"v":1}
SELECT * FROM matched;
--> 1|0
--> NULL|0
SELECT * FROM unlisted;
--> 1
--> 5

-- These depend on more than their rows.
CREATE DYNAMIC TABLE named AS SELECT upper(alias(v)) AS name FROM t WHERE id = 1;
SELECT * FROM named;
--> V
CREATE DYNAMIC TABLE bits REFRESH_MODE = INCREMENTAL AS SELECT bitstring_agg(id) FROM t;
--! volatile

-- A load time in each branch of a union only stamps the rows that change.
SET dialect = 'singdata';
CREATE DYNAMIC TABLE stamped AS SELECT id, current_timestamp() AS loaded FROM t UNION ALL SELECT k, current_timestamp() FROM u;
REFRESH DYNAMIC TABLE stamped;
INSERT INTO u VALUES (3, 3);
REFRESH DYNAMIC TABLE stamped;
--| refresh_action rows_inserted rows_deleted
--> INCREMENTAL|1|0
