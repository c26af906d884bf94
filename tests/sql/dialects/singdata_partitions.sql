SET dialect = 'singdata';

-- Without a PARTITION clause, the partitions of the new rows are replaced. NULL is one of them.
CREATE TABLE crates (pears INT, farm STRING) PARTITIONED BY (farm) CLUSTERED BY (pears) INTO 4 BUCKETS;
INSERT INTO crates VALUES (10, 'hill'), (11, 'hill'), (20, 'dale'), (30, NULL);
CREATE DYNAMIC TABLE harvest REFRESH INTERVAL 1 DAY AS SELECT SUM(pears) AS pears FROM crates;
REFRESH DYNAMIC TABLE harvest;
CREATE STREAM picked ON TABLE crates;
INSERT OVERWRITE crates VALUES (10, 'hill'), (12, 'hill'), (31, NULL), (40, 'moor');
SELECT * FROM crates;
--> 10|hill
--> 12|hill
--> 20|dale
--> 31|NULL
--> 40|moor
SELECT COUNT(*) FROM picked WHERE pears = 10;
--> 0
INSERT OVERWRITE TABLE crates SELECT pears + 1, farm FROM crates WHERE farm = 'dale';
INSERT OVERWRITE crates SELECT * FROM crates WHERE false;
REFRESH DYNAMIC TABLE harvest;
SELECT * FROM harvest;
--> 114

-- A static partition is replaced even by no rows.
INSERT OVERWRITE crates PARTITION (farm = 'hill') SELECT 1 WHERE false;
INSERT OVERWRITE crates PARTITION (farm = NULL) VALUES (32);
INSERT INTO crates PARTITION (farm = 'moor') (pears) VALUES (41);
SELECT * FROM crates;
--> 21|dale
--> 32|NULL
--> 40|moor
--> 41|moor
INSERT INTO crates PARTITION (pears = 1) VALUES ('x');
--! pears is not a partition column of crates
INSERT INTO crates PARTITION (farm = 'a') (pears, farm) VALUES (1, 'b');
--! farm is given two values

-- The keys survive a rename, a reopening and a clone.
ALTER TABLE crates RENAME COLUMN farm TO orchard;
--@ reopen
SET dialect = 'singdata';
CREATE TABLE spare CLONE crates;
INSERT OVERWRITE spare VALUES (5, 'moor');
SELECT SUM(pears) FROM spare;
--> 58

-- In Snowflake's dialect its own statement empties the table, and Singdata's does not.
SET dialect = 'snowflake';
INSERT OVERWRITE spare VALUES (6, 'moor');
SELECT SUM(pears) FROM spare;
--> 59
INSERT OVERWRITE INTO spare VALUES (7, 'moor');
SELECT SUM(pears) FROM spare;
--> 7
SET dialect = 'singdata';

-- Hive's form adds columns. Keys can be part static and part dynamic.
CREATE TABLE tolls (cars INT) PARTITIONED BY (road VARCHAR(2), lane INT COMMENT 'from the left');
INSERT INTO tolls VALUES (1, 'A1', 1), (2, 'A1', 2), (3, 'B2', 1);
INSERT OVERWRITE tolls PARTITION (road = 'A1 north', lane) VALUES (9, 2);
SELECT * FROM tolls;
--> 1|A1|1
--> 9|A1|2
--> 3|B2|1
ALTER TABLE tolls DROP COLUMN lane;
INSERT OVERWRITE tolls VALUES (4, 'A1');
--! a partition column of tolls has been dropped
ALTER TABLE tolls SET PARTITIONED BY (road);
INSERT OVERWRITE tolls VALUES (4, 'A1');
SELECT SUM(cars) FROM tolls;
--> 7

-- Days are those of UTC in every session.
SET timezone = 'Asia/Tokyo';
CREATE TABLE pings (n INT, seen TIMESTAMP) PARTITIONED BY (days(seen));
INSERT INTO pings VALUES (1, TIMESTAMP '2027-05-02 08:00:00'), (2, TIMESTAMP '2027-05-02 10:00:00'), (4, TIMESTAMP '2027-05-03 08:59:00');
INSERT OVERWRITE pings VALUES (8, TIMESTAMP '2027-05-02 20:00:00');
SELECT SUM(n) FROM pings;
--> 9
CREATE TABLE dues (n INT, due DATE, code STRING) PARTITIONED BY (months(due), truncate(code, 2), truncate(n, 10));
INSERT INTO dues VALUES (-1, DATE '2027-05-01', 'abc'), (1, DATE '2027-05-01', 'abc'), (2, DATE '2027-06-01', 'abc'), (3, DATE '2027-05-01', 'axe');
INSERT OVERWRITE dues VALUES (9, DATE '2027-05-31', 'abd');
SELECT n FROM dues;
--> -1
--> 2
--> 3
--> 9

-- A bucket is replaced only where the hash cannot matter.
CREATE TABLE seats (id INT, hall STRING, price INT) PARTITIONED BY (hall, bucket(8, id));
INSERT INTO seats VALUES (1, 'x', 5), (2, 'x', 5), (3, 'y', 5);
INSERT OVERWRITE seats VALUES (1, 'x', 6), (2, 'x', 6), (4, 'x', 6);
INSERT OVERWRITE seats VALUES (1, 'x', 7);
--! share a BUCKET
SELECT SUM(price) FROM seats;
--> 23

CREATE TABLE odd (n INT) PARTITIONED BY (n % 2);
INSERT OVERWRITE odd VALUES (1);
--! the partition keys of odd are not all columns
CREATE TABLE typo (n INT) PARTITIONED BY (m);
--! m

-- A clustering key makes no partitions.
CREATE TABLE sorted (n INT) CLUSTERED BY (n) SORTED BY (n DESC);
INSERT INTO sorted VALUES (1), (2);
INSERT OVERWRITE sorted VALUES (3);
--? (none)
SELECT * FROM sorted;
--> 3

-- Partitions are removed by their keys.
CREATE TABLE visits (n INT) PARTITIONED BY (day STRING, site STRING);
INSERT INTO visits VALUES (1, 'mon', 'a'), (2, 'mon', 'b'), (3, 'tue', 'a'), (4, 'wed', 'a');
TRUNCATE TABLE visits PARTITION (day = 'mon', site = 'a'), PARTITION (day > 'tue');
ALTER TABLE visits DROP IF EXISTS PARTITION (day = 'tue');
SELECT n FROM visits;
--> 2
TRUNCATE TABLE visits PARTITION (n = 2);
--! visits is not partitioned by n
