-- USING and NATURAL compare their columns as ON does.
CREATE TABLE labels (k STRING, x INT);
CREATE TABLE bins (y INT, k INT);
CREATE TABLE docs (k VARIANT, z INT);
INSERT INTO labels VALUES ('1.4', 1), ('2', 2), ('02', 3);
INSERT INTO bins VALUES (10, 1), (20, 2);
INSERT INTO docs SELECT PARSE_JSON('2.0'), 1 UNION ALL SELECT PARSE_JSON('2e0'), 2 UNION ALL SELECT PARSE_JSON('7'), 3;

SELECT * FROM labels JOIN bins USING (k) ORDER BY x;
--> 2|2|20
--> 02|3|20
SELECT k, l.k, b.k, b.* FROM bins b NATURAL LEFT JOIN labels l WHERE k > 0 ORDER BY k, x;
--> 1|NULL|1|10|1
--> 2|2|2|20|2
--> 2|02|2|20|2
SELECT k, COUNT(x) FROM labels RIGHT JOIN bins USING (k) GROUP BY k ORDER BY k;
--> 1|0
--> 2|2
SELECT * EXCLUDE (x) FROM labels FULL JOIN bins USING (k) ORDER BY ALL;
--> 1.00000|10
--> 1.40000|NULL
--> 2.00000|20
--> 2.00000|20
SELECT x FROM labels ANTI JOIN bins USING (k);
--> 1
SELECT -x AS k FROM labels JOIN bins USING (k) ORDER BY k;
--> -3
--> -2

-- Variants are compared by value, also along a chain of joins, and through CTEs and subqueries.
SELECT COUNT(*) FROM docs a JOIN docs b USING (k);
--> 5
WITH c AS (SELECT k, x FROM labels)
SELECT SUM(x), COUNT(*), MAX(k) FROM (SELECT * FROM bins) JOIN c USING (k) JOIN docs USING (k);
--> 10|4|2
SELECT y, (SELECT COUNT(*) FROM labels JOIN bins USING (k) WHERE bins.y = o.y) FROM bins o ORDER BY y;
--> 10|0
--> 20|2
SELECT k, f.value FROM labels JOIN bins USING (k), LATERAL FLATTEN(INPUT => ARRAY_CONSTRUCT(k)) f WHERE x = 3;
--> 02|"02"

-- A subquery sees the merged column, unless it has a column of that name itself.
SELECT x, (SELECT k || '!'), (SELECT MAX(k) FROM bins), (SELECT COUNT(*) FROM (SELECT y FROM bins) WHERE y / 10 < k),
  EXISTS (SELECT 1 FROM (SELECT 1) WHERE (SELECT LENGTH(k)) = 2)
FROM labels JOIN bins USING (k) ORDER BY x;
--> 2|2!|2|1|false
--> 3|02!|2|1|true
SELECT doubled FROM bins JOIN (SELECT k FROM labels) l USING (k), LATERAL (SELECT k * 2 AS doubled);
--> 4
--> 4
SELECT k, (SELECT COUNT(*) FROM (SELECT y FROM bins) WHERE y / 10 = k) FROM labels FULL JOIN bins USING (k) WHERE x IS NULL;
--> 1.00000|1
SELECT MAX(COLUMNS(*)) FROM labels JOIN bins USING (k);
--> 2|3|20
SELECT COLUMNS('k|y'), labels.x FROM labels JOIN bins USING (k);
--! COLUMNS cannot read

CREATE DYNAMIC TABLE matched REFRESH_MODE = INCREMENTAL AS SELECT * FROM labels JOIN bins USING (k);
INSERT INTO labels VALUES ('0.6', 4), ('1.0', 5);
REFRESH DYNAMIC TABLE matched;
SELECT k, y FROM matched ORDER BY x;
--> 2|20
--> 02|20
--> 1.0|10

SET dialect = 'singdata';
SELECT k FROM (SELECT k FROM labels UNION ALL SELECT 'none') t JOIN bins USING (k) ORDER BY k;
--> 02
--> 1.0
--> 2
