CREATE TABLE sales (shop INT, day INT, amount INT);
INSERT INTO sales VALUES (1, 1, 10), (1, 2, 30), (2, 1, 5), (2, 2, 6), (2, 3, 7);
CREATE DYNAMIC TABLE totals TARGET_LAG = '1 hour' AS SELECT shop, SUM(amount) AS total, COUNT(*) AS n FROM sales GROUP BY shop;

-- A derived column and a HAVING come from the stored sums, which take the pending change too.
INSERT INTO sales VALUES (3, 1, 100);
CREATE OR ALTER DYNAMIC TABLE totals TARGET_LAG = '1 hour' AS
SELECT shop, SUM(amount) AS total, SUM(amount) - COUNT(*) AS net FROM sales GROUP BY shop HAVING SUM(amount) > 20;
REFRESH DYNAMIC TABLE totals;
--| reason
--> its columns have changed, or it was restored, cloned or made in a transaction that wrote its sources; it reuses its stages
SELECT * FROM totals ORDER BY shop;
--> 1|40|38
--> 3|100|99
DELETE FROM sales WHERE day = 2;
REFRESH DYNAMIC TABLE totals;
SELECT * FROM totals;
--> 3|100|99

-- Another filter below the aggregate leaves nothing to reuse.
CREATE OR ALTER DYNAMIC TABLE totals TARGET_LAG = '1 hour' AS
SELECT shop, SUM(amount) AS total, SUM(amount) - COUNT(*) AS net FROM sales WHERE day = 3 GROUP BY shop;
REFRESH DYNAMIC TABLE totals;
--| reason
--> its definition, or a column, view or function that it uses, has changed
SELECT * FROM totals;
--> 2|7|6

-- A narrower QUALIFY keeps some of the stored winners. A wider one needs the others.
CREATE DYNAMIC TABLE best TARGET_LAG = '1 hour' AS SELECT * FROM sales QUALIFY RANK() OVER (PARTITION BY shop ORDER BY amount DESC) <= 2;
CREATE OR ALTER DYNAMIC TABLE best TARGET_LAG = '1 hour' AS SELECT * FROM sales QUALIFY RANK() OVER (PARTITION BY shop ORDER BY amount DESC) = 1;
REFRESH DYNAMIC TABLE best;
--| reason rows_deleted
--> its definition, or a column, view or function that it uses, has changed; it reuses its stages|1
CREATE OR ALTER DYNAMIC TABLE best TARGET_LAG = '1 hour' AS SELECT * FROM sales QUALIFY RANK() OVER (PARTITION BY shop ORDER BY amount DESC) <= 3;
REFRESH DYNAMIC TABLE best;
--| reason rows_inserted
--> its definition, or a column, view or function that it uses, has changed|1

-- An edit reaches only the stage above it.
CREATE DYNAMIC TABLE spread TARGET_LAG = '1 hour' AS SELECT MAX(total) AS x FROM (SELECT SUM(amount) AS total FROM sales GROUP BY shop);
CREATE OR ALTER DYNAMIC TABLE spread TARGET_LAG = '1 hour' AS SELECT MIN(total) AS x FROM (SELECT SUM(amount) AS total FROM sales GROUP BY shop);
REFRESH DYNAMIC TABLE spread;
--| reason
--> its definition, or a column, view or function that it uses, has changed; it reuses its stages, 1 of 2
VERIFY ALL DYNAMIC TABLES;
--| ok
--> true
--> true
--> true

-- A type that goes away and comes back may have changed the values, so no stage is reused.
CREATE TABLE prices (amount DECIMAL(9, 2));
INSERT INTO prices VALUES (1.25), (2.25);
CREATE DYNAMIC TABLE takings TARGET_LAG = '1 hour' AS SELECT SUM(amount) AS total FROM prices;
ALTER TABLE prices ALTER COLUMN amount SET DATA TYPE DECIMAL(9, 0);
ALTER TABLE prices ALTER COLUMN amount SET DATA TYPE DECIMAL(9, 2);
CREATE OR ALTER DYNAMIC TABLE takings TARGET_LAG = '1 hour' AS SELECT SUM(amount) * 2 AS total FROM prices;
REFRESH DYNAMIC TABLE takings;
SELECT total = (SELECT SUM(amount) * 2 FROM prices) FROM takings;
--> true
