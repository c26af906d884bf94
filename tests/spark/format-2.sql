-- With this, release 0.1 made format-2.tar.xz on Spark, which must never be made again.
CREATE TABLE orders (id INT, customer VARCHAR(20) NOT NULL, amount DECIMAL(9, 2) DEFAULT 0);
INSERT INTO orders VALUES (1, 'ann', 10), (2, 'ann', 5), (3, 'bo', 7);
CREATE VIEW priced AS SELECT id, customer, amount FROM orders WHERE amount > 0;
CREATE DYNAMIC TABLE spend TARGET_LAG = '1 minute' AS
SELECT customer, SUM(amount) AS total, RANK() OVER (ORDER BY SUM(amount) DESC) AS place FROM priced GROUP BY customer;
CREATE DYNAMIC TABLE log (id INT) TARGET_LAG = '1 hour'
REFRESH USING (INSERT INTO SELF SELECT id FROM orders CHANGES(INFORMATION => APPEND_ONLY));
CREATE STREAM pending ON TABLE orders;
CREATE TABLE copy CLONE orders;
REFRESH ALL DYNAMIC TABLES;

-- The pending changes.
INSERT INTO orders VALUES (4, 'cy', 30);
UPDATE orders SET amount = 8 WHERE id = 3;
DELETE FROM orders WHERE id = 2;
