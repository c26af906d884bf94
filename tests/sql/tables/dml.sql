CREATE TABLE t (id INT NOT NULL, name VARCHAR DEFAULT 'anon', score DECIMAL(5,1));
INSERT INTO t VALUES (1, 'a', 1.25), (2, DEFAULT, NULL), ('3', 7, '2');
INSERT INTO t (id) SELECT 4;
INSERT INTO t BY NAME SELECT 9.9 AS score, 5 AS id;
SELECT * FROM t ORDER BY id;
--> 1|a|1.3
--> 2|anon|NULL
--> 3|7|2.0
--> 4|anon|NULL
--> 5|anon|9.9

-- A statement that fails changes nothing.
INSERT INTO t VALUES (6, 'x', 0), (NULL, 'y', 0);
--! NULL in t.id, which is NOT NULL
UPDATE t SET id = NULL WHERE id = 5;
--! NOT NULL
INSERT INTO t VALUES (6);
--! fills 3 columns of t with 1 value
INSERT INTO t (id, nmae) VALUES (6, 'x');
--! Did you mean name?
SELECT count(*) FROM t;
--> 5

UPDATE t SET id = id + 1, score = id WHERE id >= 4;
CREATE TABLE fixes AS SELECT * FROM (VALUES (1, 'one'), (1, 'uno'), (2, 'two')) v(id, name);
UPDATE t SET name = f.name FROM fixes f WHERE t.id = f.id;
SELECT * FROM t ORDER BY id;
--> 1|one|1.3
--> 2|two|NULL
--> 3|7|2.0
--> 5|anon|4.0
--> 6|anon|5.0
DELETE FROM t AS x USING fixes WHERE x.id = fixes.id;
WITH top AS (SELECT max(id) AS id FROM t) DELETE FROM t WHERE id IN (SELECT id FROM top);
INSERT INTO t SELECT id + 10, name, score FROM t;
SELECT id FROM t ORDER BY 1;
--> 3
--> 5
--> 13
--> 15

-- INSERT OVERWRITE stores only the difference, and an empty difference makes no version.
INSERT OVERWRITE INTO t SELECT * FROM t WHERE id <> 3;
INSERT OVERWRITE TABLE t SELECT * FROM t;
DELETE FROM t WHERE false;
TRUNCATE TABLE t;
DESC HISTORY t;
--| version operation rows_inserted rows_deleted total_rows
--> 0|CREATE|0|0|0
--> 1|INSERT|3|0|3
--> 2|INSERT|1|0|4
--> 3|INSERT|1|0|5
--> 4|UPDATE|2|2|5
--> 5|UPDATE|2|2|5
--> 6|DELETE|0|2|3
--> 7|DELETE|0|1|2
--> 8|INSERT|2|0|4
--> 9|INSERT OVERWRITE|0|1|3
--> 10|DELETE|0|3|0

-- Rows are chosen once, even by a volatile condition.
INSERT INTO t (id) SELECT range FROM range(1000);
UPDATE t SET name = 'picked' WHERE uuid()::VARCHAR < '8';
SELECT count(*), count(DISTINCT id) FROM t;
--> 1000|1000

-- Columns may have the names that storage uses.
CREATE TABLE odd (rowid INT, f1 INT, _identity INT, "we""ird; DROP" TEXT);
INSERT INTO odd VALUES (7, 1, 1, 'a'), (7, 2, 2, 'b');
DELETE FROM odd WHERE f1 = 1;
UPDATE odd SET "we""ird; DROP" = 'it''s' WHERE rowid = 7;
SELECT * FROM odd;
--> 7|2|2|it's
