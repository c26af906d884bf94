SET dialect = 'duckdb';
CREATE TABLE l (k INT);
CREATE TABLE r (k INT, v INT);
CREATE DYNAMIC TABLE inner_join REFRESH_MODE = INCREMENTAL AS SELECT l.k FROM l JOIN r USING (k);
CREATE DYNAMIC TABLE padded REFRESH_MODE = INCREMENTAL AS SELECT l.k, v FROM l LEFT JOIN r USING (k);
CREATE DYNAMIC TABLE counted REFRESH_MODE = INCREMENTAL AS SELECT count(*) AS n, sum(coalesce(v, 100)) AS v FROM l LEFT JOIN r USING (k);
CREATE DYNAMIC TABLE twice REFRESH_MODE = INCREMENTAL AS WITH c AS (SELECT k FROM l) SELECT count(*) AS n FROM c a, c b WHERE a.k <= b.k;
CREATE DYNAMIC TABLE present REFRESH_MODE = INCREMENTAL AS SELECT k FROM l WHERE k = 3 OR EXISTS (FROM r WHERE r.k = l.k);
CREATE DYNAMIC TABLE absent REFRESH_MODE = INCREMENTAL AS SELECT k FROM l WHERE k NOT IN (SELECT k FROM r);
CREATE DYNAMIC TABLE above REFRESH_MODE = INCREMENTAL AS SELECT k FROM l WHERE k > (SELECT count(*) FROM r);

-- Both sides change at once. More matches do not multiply EXISTS.
INSERT INTO l VALUES (1), (2), (3);
INSERT INTO r VALUES (1, 10), (1, NULL);
REFRESH ALL DYNAMIC TABLES;
SELECT (SELECT count(*) FROM inner_join), (FROM twice), (SELECT list(k ORDER BY k) FROM present), (SELECT list(k ORDER BY k) FROM absent), (FROM above), * FROM counted;
--> 2|6|[1, 3]|[2, 3]|3|4|310

-- Padding goes with the first match. One NULL empties NOT IN. A moving scalar moves unchanged rows.
INSERT INTO r VALUES (2, NULL), (NULL, 0);
REFRESH ALL DYNAMIC TABLES;
SELECT * FROM padded;
--> 1|10
--> 1|NULL
--> 2|NULL
--> 3|NULL
SELECT (SELECT count(*) FROM absent), (SELECT count(*) FROM above);
--> 0|0

-- Padding comes back once when the last matches go, also after TRUNCATE.
TRUNCATE r;
INSERT INTO l VALUES (NULL);
REFRESH ALL DYNAMIC TABLES;
SELECT * FROM padded;
--> 1|NULL
--> 2|NULL
--> 3|NULL
--> NULL|NULL
SELECT (SELECT count(*) FROM absent), (SELECT count(*) FROM above);
--> 4|3

-- A wide join needs one term for each input.
CREATE DYNAMIC TABLE wide REFRESH_MODE = INCREMENTAL AS
SELECT k FROM l JOIN l l2 USING (k) JOIN l l3 USING (k) JOIN l l4 USING (k) JOIN l l5 USING (k) JOIN l l6 USING (k)
JOIN l l7 USING (k) JOIN l l8 USING (k) JOIN l l9 USING (k) JOIN l l10 USING (k) JOIN l l11 USING (k) JOIN l l12 USING (k)
JOIN l l13 USING (k) JOIN l l14 USING (k) JOIN l l15 USING (k) JOIN l l16 USING (k) JOIN l l17 USING (k) JOIN l l18 USING (k);
UPDATE l SET k = 4 WHERE k = 1;
REFRESH DYNAMIC TABLE wide;
SELECT * FROM wide;
--> 2
--> 3
--> 4

-- NULL is not known to differ from anything.
CREATE TABLE n AS SELECT 1 AS k, NULL::INT AS v;
CREATE DYNAMIC TABLE differing REFRESH_MODE = INCREMENTAL AS
SELECT v, v <> ANY (SELECT y.v FROM n y WHERE y.k = x.k) AS differs FROM n x;
INSERT INTO n VALUES (1, 0);
REFRESH DYNAMIC TABLE differing;
SELECT * FROM differing;
--> NULL|NULL
--> 0|NULL
