CREATE TABLE orders (id INT, shop INT, amount INT, note STRING);
CREATE TABLE shops (shop INT, region STRING);
INSERT INTO shops VALUES (1, 'north'), (2, 'south'), (3, 'north');
INSERT INTO orders VALUES (1, 1, 10, 'old'), (1, 1, 11, 'new'), (2, 2, 20, NULL), (3, 1, -1, NULL);
CREATE VIEW priced AS SELECT *, amount * 2 AS gross FROM orders WHERE amount > 0;
CREATE DYNAMIC TABLE latest TARGET_LAG = DOWNSTREAM AS
SELECT id, shop, gross FROM priced QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY amount DESC) = 1;
CREATE DYNAMIC TABLE revenue TARGET_LAG = '1 hour' AS
SELECT region, SUM(gross) AS total, COUNT(*) AS n FROM latest JOIN shops USING (shop) GROUP BY region;

-- Only values flow: not what filters, joins or orders rows.
SELECT name, column_name, source_name, source_column FROM sys.column_lineage WHERE name <> 'priced' ORDER BY ALL;
--> latest|gross|orders|amount
--> latest|id|orders|id
--> latest|shop|orders|shop
--> revenue|region|shops|region
--> revenue|total|latest|gross

CREATE TABLE log (id INT, text STRING);
CREATE STREAM news ON TABLE orders;
CREATE TASK logger AS BEGIN
  LET prefix STRING := '#'; MERGE INTO log USING news ON log.id = news.id
  WHEN MATCHED THEN UPDATE SET text = :prefix || news.note
  WHEN NOT MATCHED THEN INSERT VALUES (news.id, news.amount); END;
SELECT column_name, source_name, source_column, written_by FROM sys.column_lineage WHERE name = 'log' ORDER BY ALL;
--> id|orders|id|logger
--> text|orders|amount|logger
--> text|orders|note|logger

-- A trace has the winning row, and not the one that it replaced or one that was filtered out.
TRACE revenue WHERE region = 'north' TO orders;
--> 1|1|11|new
TRACE revenue WHERE region = 'north';
--| name rows
--> latest|1
--> orders|1
--> shops|1
TRACE revenue WHERE region SIMILAR TO 'x.*' TO shops;
--> (none)

-- It shows the rows as the table read them.
UPDATE orders SET amount = 12 WHERE note = 'new';
REFRESH DYNAMIC TABLE latest;
TRACE revenue WHERE total = 22 TO orders;
--> 1|1|11|new

TRACE latest TO shops;
--! latest is not computed from shops
TRACE priced;
--! is a view
CREATE DYNAMIC TABLE lucky TARGET_LAG = '1 hour' AS SELECT id, random() AS r FROM orders;
TRACE lucky TO orders;
--! the trace stops at lucky
