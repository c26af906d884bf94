CREATE TABLE levels (sku INT, item_id INT, qty INT, seen INT);
CREATE TABLE items (item_id INT, label STRING);
INSERT INTO items VALUES (1, 'bolt'), (2, 'nut');
INSERT INTO levels VALUES (10, 1, 5, 1), (20, 2, 7, 1), (30, 9, 1, 1);
CREATE OR REPLACE DYNAMIC TABLE inventory (sku INT, label STRING, qty INT)
TARGET_LAG = '30 minutes' WAREHOUSE = wh
REFRESH USING (
  MERGE INTO SELF AS tgt
  USING (SELECT l.sku, i.label, l.qty, l.METADATA$ACTION AS action,
                ROW_NUMBER() OVER (PARTITION BY l.sku ORDER BY l.seen DESC, CASE l.METADATA$ACTION WHEN 'INSERT' THEN 0 ELSE 1 END) AS rn
         FROM levels CHANGES(INFORMATION => DEFAULT) AS l LEFT OUTER JOIN items AS i ON l.item_id = i.item_id
         QUALIFY rn = 1) AS src
  ON tgt.sku = src.sku
  WHEN MATCHED AND src.action = 'DELETE' THEN DELETE
  WHEN MATCHED AND src.action = 'INSERT' THEN UPDATE SET tgt.label = src.label, tgt.qty = src.qty
  WHEN NOT MATCHED AND src.action = 'INSERT' THEN INSERT (sku, label, qty) VALUES (src.sku, src.label, src.qty)
);
CREATE DYNAMIC TABLE audit (sku INT, item_id INT, qty INT, seen INT, action STRING, is_update BOOLEAN) TARGET_LAG = '1 hour'
REFRESH USING (INSERT INTO SELF SELECT * FROM levels CHANGES());
SELECT * FROM inventory;
--> 10|bolt|5
--> 20|nut|7
--> 30|NULL|1

-- The dimension does not drive the refresh.
UPDATE items SET label = upper(label);
REFRESH DYNAMIC TABLE inventory;
--| refresh_action
--> NO_DATA
UPDATE levels SET qty = 6 WHERE sku = 10;
DELETE FROM levels WHERE sku = 30;
INSERT INTO levels VALUES (40, 2, 1, 2), (50, 2, 1, 2);
UPDATE levels SET qty = 2 WHERE sku = 40;
DELETE FROM levels WHERE sku = 50;
--@ reopen
REFRESH ALL DYNAMIC TABLES;
--| refresh_action
--> CUSTOM_INCREMENTAL
--> CUSTOM_INCREMENTAL
SELECT * FROM inventory;
--> 10|BOLT|6
--> 20|nut|7
--> 40|NUT|2
SELECT sku, qty, action, is_update FROM audit;
--> 10|5|INSERT|false
--> 20|7|INSERT|false
--> 30|1|INSERT|false
--> 10|5|DELETE|true
--> 10|6|INSERT|true
--> 30|1|DELETE|false
--> 40|2|INSERT|false
VERIFY DYNAMIC TABLE inventory;
--| ok
--> NULL

CREATE DYNAMIC TABLE bad (x INT) TARGET_LAG = '1 hour' REFRESH USING (INSERT INTO SELF SELECT 1 FROM SELF CHANGES());
--! SELF has no history
CREATE DYNAMIC TABLE bad (x INT) TARGET_LAG = '1 hour' REFRESH USING (INSERT INTO SELF SELECT 1 FROM levels CHANGES() AT(OFFSET => -1));
--! takes no AT
CREATE DYNAMIC TABLE bad (x INT) TARGET_LAG = '1 hour' REFRESH USING (DELETE FROM SELF);
--! takes one INSERT INTO SELF or MERGE INTO SELF
CREATE OR REPLACE TABLE levels AS SELECT * FROM levels;
REFRESH DYNAMIC TABLE inventory;
--! levels has been replaced
