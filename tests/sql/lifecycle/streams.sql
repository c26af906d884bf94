CREATE TABLE t (id INT);
INSERT INTO t VALUES (0);
CREATE STREAM s ON TABLE t;
CREATE STREAM appended ON TABLE t APPEND_ONLY = TRUE;
CREATE STREAM everything ON TABLE t SHOW_INITIAL_ROWS = TRUE;
CREATE TABLE seen (id INT, action STRING);
SELECT SYSTEM$STREAM_HAS_DATA('s'), (SELECT count(*) FROM everything);
--> false|1
INSERT INTO t VALUES (1), (2);
DELETE FROM t WHERE id IN (0, 2);

-- Reading leaves the offset, and so does a write that is rolled back.
SELECT id, METADATA$ACTION FROM s;
--> 0|DELETE
--> 1|INSERT
SELECT id FROM appended;
--> 1
--> 2
BEGIN;
INSERT INTO seen SELECT id, METADATA$ACTION FROM s;
ROLLBACK;

-- Reads repeat within a transaction, whose own writes come afterwards.
BEGIN;
INSERT INTO seen SELECT id, METADATA$ACTION FROM s WHERE false;
INSERT INTO t VALUES (3);
SELECT count(*) FROM s;
--> 2
COMMIT;
--@ reopen
CREATE TABLE taken AS SELECT id FROM s;
SELECT id, SYSTEM$STREAM_HAS_DATA('s') FROM taken;
--> 3|false

CREATE DYNAMIC TABLE n TARGET_LAG = '1 hour' AS SELECT count(*) AS n FROM t;
CREATE STREAM counts ON DYNAMIC TABLE n;
TRUNCATE t;
REFRESH DYNAMIC TABLE n;
SELECT n, METADATA$ACTION FROM counts;
--> 2|DELETE
--> 0|INSERT
CREATE DYNAMIC TABLE bad TARGET_LAG = '1 hour' AS SELECT id FROM s;
--! cannot read a stream
