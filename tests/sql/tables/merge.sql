CREATE TABLE stock (sku INT, qty INT, note TEXT DEFAULT 'new');
INSERT INTO stock VALUES (1, 10, 'a'), (2, 20, 'b'), (3, 30, 'c'), (9, 90, 'z');
CREATE TABLE moves AS SELECT * FROM (VALUES (1, 5), (2, -20), (3, 0), (4, 40), (4, 41), (5, -1)) v(sku, qty);
MERGE INTO stock AS s USING moves m ON s.sku = m.sku
WHEN MATCHED AND s.qty + m.qty = 0 THEN DELETE
WHEN MATCHED AND m.qty <> 0 THEN UPDATE SET s.qty = s.qty + m.qty, note = CASE WHEN m.qty > 0 THEN 'up' END
WHEN NOT MATCHED AND qty > 0 THEN INSERT (sku, qty) VALUES (sku, qty)
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET note = 'idle';
SELECT * FROM stock;
--> 1|15|up
--> 3|30|c
--> 4|40|new
--> 4|41|new
--> 9|90|idle

MERGE INTO stock USING (VALUES (1, 1), (1, 2)) v(sku, qty) ON stock.sku = v.sku
WHEN MATCHED THEN UPDATE SET qty = v.qty;
--! more than one source row matches the same row of stock
MERGE INTO stock USING (VALUES (1, 1), (1, 2)) v(sku, qty) ON stock.sku = v.sku
WHEN MATCHED AND v.qty = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET qty = 0;
--! more than one source row

-- Deleting a row twice is no conflict.
MERGE INTO stock USING (VALUES (4), (4)) v(sku) USING (sku) WHEN MATCHED THEN DELETE;
MERGE INTO stock USING (SELECT 'n' AS note, 3 AS qty, sku FROM (VALUES (3), (7)) v(sku)) src ON stock.sku = src.sku
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
SELECT * FROM stock;
--> 1|15|up
--> 3|3|n
--> 7|3|n
--> 9|90|idle
MERGE INTO stock USING moves ON true WHEN MATCHED THEN DELETE WHEN MATCHED AND false THEN DELETE;
--! can never apply
