-- INSERT ALL and INSERT FIRST read their query once, and write all of their tables or none.
CREATE TABLE source (n INT, v VARCHAR);
CREATE STREAM s ON TABLE source;
INSERT INTO source VALUES (1, 'a'), (20, 'b'), (300, 'c'), (NULL, 'd');
CREATE TABLE big (n INT, v VARCHAR);
CREATE TABLE middle LIKE big;
CREATE TABLE rest (v VARCHAR, n INT DEFAULT 9);
INSERT FIRST WHEN n > 100 THEN INTO big WHEN n > 10 THEN INTO middle ELSE INTO rest (v) VALUES (v) SELECT n, v FROM s;
SELECT 'big', v, n FROM big UNION ALL SELECT 'middle', v, n FROM middle UNION ALL SELECT 'rest', v, n FROM rest;
--> big|c|300
--> middle|b|20
--> rest|a|9
--> rest|d|9
SELECT count(*) FROM s;
--> 0
INSERT OVERWRITE ALL WHEN n > 100 THEN INTO big WHEN n > 10 THEN INTO middle INTO middle VALUES (-n, v) SELECT * FROM source;
SELECT n FROM middle;
--> 20
--> -20
--> 300
--> -300
INSERT ALL INTO big INTO middle (n) VALUES (v) SELECT * FROM source;
--! convert
SELECT count(*) FROM big;
--> 1
