CREATE DATABASE prod;
CREATE TABLE orders (id INT AUTOINCREMENT, shop INT, amount INT);
CREATE TABLE shops (shop INT, region STRING);
INSERT INTO shops VALUES (1, 'north'), (2, 'south');
INSERT INTO orders (shop, amount) VALUES (1, 10), (1, 5), (2, 20);
CREATE VIEW joined AS SELECT region, amount FROM orders JOIN shops USING (shop);
CREATE DYNAMIC TABLE revenue TARGET_LAG = '1 hour' AS SELECT region, SUM(amount) AS total FROM joined GROUP BY region;
CREATE STREAM arrivals ON TABLE orders;
INSERT INTO orders (shop, amount) VALUES (2, 1);

-- A clone has what its source had, also the change that was still pending.
CREATE DATABASE dev CLONE prod;
UPDATE prod.public.orders SET amount = amount * 100;
ALTER TABLE prod.public.shops DROP COLUMN region;
DELETE FROM prod.public.shops;
SELECT region, total FROM dev.public.revenue ORDER BY region;
--> north|15
--> south|20
SELECT amount FROM arrivals;
--> 1
VERIFY DYNAMIC TABLE revenue;
--| ok
--> true
REFRESH DYNAMIC TABLE revenue;
--| refresh_action rows_inserted
--> INCREMENTAL|1
INSERT INTO orders (shop, amount) VALUES (1, 2);
REFRESH DYNAMIC TABLE revenue;
--| refresh_action reason
--> INCREMENTAL|NULL
SELECT region, total FROM revenue ORDER BY region;
--> north|17
--> south|21

-- Each side counts by itself.
INSERT INTO prod.public.orders (shop, amount) VALUES (1, 0);
SELECT (SELECT max(id) FROM orders), (SELECT max(id) FROM prod.public.orders), (SELECT sum(amount) FROM prod.public.orders);
--> 5|5|3600

-- A clone outlasts its source's history, and then its source.
--@ advance 20 days
INSERT INTO prod.public.orders (shop, amount) VALUES (1, 0);
SELECT count(*) FROM shops WHERE region IS NOT NULL;
--> 2
DROP DATABASE prod;
--@ advance 2 days
CREATE TABLE later (x INT);
SELECT * FROM shops ORDER BY shop;
--> 1|north
--> 2|south

-- A table's clone begins at version 1, and a rollback returns it to sharing.
UPDATE shops SET region = upper(region);
CREATE TABLE first CLONE shops;
CREATE TABLE second CLONE first;
SELECT region, METADATA$ROW_VERSION FROM second ORDER BY 1;
--> NORTH|1
--> SOUTH|1
BEGIN;
INSERT INTO later VALUES (1);
SAVEPOINT s;
DELETE FROM first WHERE shop = 1;
ROLLBACK TO s;
UPDATE first SET shop = 3 WHERE shop = 2;
COMMIT;
ALTER TABLE shops ALTER COLUMN shop SET DATA TYPE STRING;
SELECT (SELECT sum(shop) FROM first), (SELECT sum(shop) FROM second);
--> 4|3

-- In a schema's clone, a name without a schema leads to the clone.
CREATE SCHEMA test CLONE public;
DELETE FROM test.orders WHERE shop = 2;
REFRESH DYNAMIC TABLE test.revenue;
SELECT region, total FROM test.revenue;
--> NORTH|17
SELECT count(*) FROM public.orders;
--> 5
BEGIN;
DELETE FROM public.orders;
CREATE SCHEMA third CLONE public;
--! this transaction has written
ROLLBACK;
CREATE SCHEMA past CLONE public AT(OFFSET => -60);
--! cloned as it is now
