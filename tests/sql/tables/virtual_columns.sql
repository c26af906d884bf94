-- A virtual column is computed by every way of reading, and written by none.
CREATE TABLE t (a INT, twice INT AS (a * 2), b VARCHAR);
CREATE STREAM s ON TABLE t;
CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' REFRESH_MODE = INCREMENTAL AS SELECT b, sum(twice) AS total FROM t GROUP BY b;
INSERT INTO t VALUES (1, 'x'), (2, 'x');
INSERT INTO t (b, a) VALUES ('y', 3);
INSERT INTO t (a, twice) VALUES (1, 1);
--! twice
UPDATE t SET twice = 1;
--! twice
UPDATE t SET a = twice + 1 WHERE twice = 2;
DELETE FROM t WHERE twice = 4;
MERGE INTO t USING (SELECT 6 AS k) m ON t.twice = m.k AND b = 'y' WHEN MATCHED THEN UPDATE SET a = twice;
--@ reopen
SELECT * FROM t;
--> 3|6|x
--> 6|12|y
SELECT twice FROM s;
--> 6
--> 12
ALTER DYNAMIC TABLE d REFRESH;
SELECT * FROM d;
--> x|6
--> y|12
CREATE TABLE copy CLONE t;
ALTER TABLE copy ADD COLUMN loud VARCHAR AS (UPPER(b));
DELETE FROM copy WHERE a = 3 RETURNING twice, loud;
--> 6|X
ALTER TABLE copy DROP COLUMN a;
--! twice
ALTER TABLE copy RENAME COLUMN b TO c;
--! loud
--@ write rows.csv 7,z\n
COPY INTO t FROM 'rows.csv' FILE_FORMAT = (TYPE = CSV HEADER = FALSE);
SELECT twice FROM t WHERE b = 'z';
--> 14
