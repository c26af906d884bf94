-- Singdata's table streams and partitioned refresh.
SET dialect = 'singdata';
CREATE TABLE items (id INT, label STRING);
INSERT INTO items VALUES (1, 'a'), (2, 'b');
CREATE TABLE STREAM changes ON TABLE items WITH PROPERTIES ('TABLE_STREAM_MODE' = 'STANDARD');
UPDATE items SET label = 'c' WHERE id = 1;
DELETE FROM items WHERE id = 2;
SELECT __change_type, label FROM changes;
--> UPDATE_BEFORE|a
--> UPDATE_AFTER|c
--> DELETE|b
SHOW TABLE STREAMS;
--~ changes
DROP TABLE STREAM changes;

CREATE TABLE readings (n INT, ds STRING);
INSERT INTO readings VALUES (1, 'mon'), (2, 'mon'), (5, 'tue');
CREATE DYNAMIC TABLE sums (n, ds) PARTITIONED BY (ds) AS
SELECT SUM(n), ds FROM readings WHERE ds = SESSION_CONFIGS()['dt.args.ds'] GROUP BY ds;
SET dt.args.ds = mon;
REFRESH DYNAMIC TABLE sums PARTITION (ds = 'mon');
SET dt.args.ds = tue;
REFRESH DYNAMIC TABLE sums PARTITION (ds = 'tue');
CREATE DYNAMIC TABLE total AS SELECT SUM(n) AS n FROM sums;
INSERT INTO readings VALUES (10, 'mon'), (20, 'tue');
--@ reopen
SET dialect = 'singdata';
SET dt.args.ds = tue;
REFRESH DYNAMIC TABLE sums PARTITION (ds = 'tue');
--~ INCREMENTAL
SELECT * FROM sums;
--> 3|mon
--> 25|tue
SET dt.args.ds = mon;
REFRESH DYNAMIC TABLE sums PARTITION (ds = 'mon');
REFRESH DYNAMIC TABLE total;
SELECT * FROM total;
--> 38
REFRESH DYNAMIC TABLE sums PARTITION (ds = 'tue');
--! outside the PARTITION
