CREATE TABLE t (x INT);
CREATE TABLE u (x INT);
CREATE DYNAMIC TABLE total TARGET_LAG = '1 minute' AS SELECT sum(x) AS x FROM t;
BEGIN;
INSERT INTO t VALUES (1);
CREATE TABLE made AS SELECT 1 AS x;
ROLLBACK;
SELECT * FROM made;
--! does not exist

-- One transaction is one version, and others see none of it until it commits.
BEGIN;
INSERT INTO t VALUES (1), (2), (3);
DELETE FROM t WHERE x = 2;
UPDATE t SET x = 30 WHERE x = 3;
--@ session 2
SELECT count(*) FROM t;
--> 0
INSERT INTO u VALUES (1);
REFRESH DYNAMIC TABLE total;
--| refresh_action
--> NO_DATA
BEGIN;
SELECT count(*) FROM t;
--> 0
--@ session 1
COMMIT;
--@ session 2
SELECT count(*) FROM t;
--> 0
DELETE FROM t;
--! 40001
ROLLBACK;
REFRESH DYNAMIC TABLE total;
SELECT x FROM total;
--> 31
DESC HISTORY t;
--| version
--> 0
--> 1

-- Any error aborts the whole transaction.
BEGIN;
INSERT INTO t VALUES (100);
SELECT nope FROM t;
--! nope
INSERT INTO t VALUES (200);
--! aborted
COMMIT;
--! nothing was committed
BEGIN;
REFRESH DYNAMIC TABLE total;
--! inside a transaction
ROLLBACK;

-- A table made between two writes of one transaction still gets both.
BEGIN;
INSERT INTO t VALUES (4);
CREATE DYNAMIC TABLE copy TARGET_LAG = '1 minute' AS SELECT x FROM t;
INSERT INTO t VALUES (5);
COMMIT;
--@ reopen
REFRESH ALL DYNAMIC TABLES;
SELECT x FROM copy;
--> 1
--> 30
--> 4
--> 5
