-- Streams and CHANGES on views.
CREATE TABLE orders (id INT, customer INT, amount INT);
CREATE TABLE customers (id INT, name VARCHAR);
INSERT INTO customers VALUES (1, 'ann'), (2, 'bob');
INSERT INTO orders VALUES (1, 1, 10);
CREATE VIEW named AS SELECT o.id, c.name FROM orders o JOIN customers c ON c.id = o.customer WHERE amount > 5;
CREATE STREAM s ON VIEW named;
CREATE STREAM appended ON VIEW named APPEND_ONLY = TRUE;
INSERT INTO orders VALUES (2, 2, 20), (3, 2, 1);
UPDATE customers SET name = 'anne' WHERE id = 1;
--@ reopen
SELECT id, name, METADATA$ACTION, METADATA$ISUPDATE FROM s;
--> 1|ann|DELETE|true
--> 1|anne|INSERT|true
--> 2|bob|INSERT|false
SELECT id, name FROM appended;
--> 2|bob
CREATE TABLE sink AS SELECT id FROM s;
SELECT SYSTEM$STREAM_HAS_DATA('s');
--> false
-- A change that the view does not show is no change.
UPDATE orders SET amount = 30 WHERE id = 2;
UPDATE orders SET amount = 0 WHERE id = 1;
SELECT id, name, METADATA$ACTION, METADATA$ISUPDATE FROM s;
--> 1|anne|DELETE|false
CREATE VIEW totals AS SELECT customer, sum(amount) AS amount FROM orders GROUP BY 1;
CREATE STREAM refused ON VIEW totals;
--! totals
