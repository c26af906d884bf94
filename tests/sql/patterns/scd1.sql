CREATE TABLE feed (id INT, city STRING, changed_at INT, is_deleted BOOLEAN, envelope STRING);
INSERT INTO feed VALUES (1, 'Oslo', 10, false, 'x'), (2, 'Lima', 10, false, 'x'), (1, 'Bergen', 20, false, 'x');
CREATE DYNAMIC TABLE people TARGET_LAG = '10 minutes' WAREHOUSE = wh REFRESH_MODE = INCREMENTAL AS
SELECT * EXCLUDE (envelope) FROM feed
QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY changed_at DESC) = 1 AND NOT is_deleted;
CREATE DYNAMIC TABLE mirror TARGET_LAG = '10 minutes' AS SELECT * FROM people;
SELECT id, city FROM people;
--> 1|Bergen
--> 2|Lima

-- A late row loses. A soft delete hides the key, also from late rows, until a newer one comes.
INSERT INTO feed VALUES (1, 'Moss', 15, false, 'x'), (2, 'Lima', 30, true, 'x');
REFRESH ALL DYNAMIC TABLES;
INSERT INTO feed VALUES (2, 'Cusco', 25, false, 'x');
REFRESH ALL DYNAMIC TABLES;
SELECT id, city FROM people;
--> 1|Bergen

-- Columns come and go under *, down the graph, without a rebuild.
ALTER TABLE feed ADD COLUMN phone STRING;
INSERT INTO feed VALUES (2, 'Ica', 40, false, 'x', '555');
REFRESH ALL DYNAMIC TABLES;
--| refresh_action rows_inserted rows_deleted
--> INCREMENTAL|1|0
--> INCREMENTAL|1|0
ALTER TABLE feed DROP COLUMN city;
REFRESH ALL DYNAMIC TABLES;
--| refresh_action
--> NO_DATA
--> NO_DATA
SELECT * FROM mirror;
--> 1|20|false|NULL
--> 2|40|false|555
DELETE FROM feed WHERE changed_at = 20;
REFRESH ALL DYNAMIC TABLES;
--| refresh_action
--> INCREMENTAL
--> INCREMENTAL

-- A new column with values, a renamed one and a new type cannot be had from changes alone.
ALTER TABLE feed ADD COLUMN country STRING DEFAULT 'PE';
REFRESH DYNAMIC TABLE people;
--| refresh_action
--> REINITIALIZE
ALTER TABLE feed RENAME COLUMN phone TO mobile;
REFRESH ALL DYNAMIC TABLES;
ALTER TABLE feed ALTER COLUMN mobile SET DATA TYPE INT;
REFRESH ALL DYNAMIC TABLES;
SELECT id, changed_at, mobile + 1, country FROM mirror;
--> 1|15|NULL|PE
--> 2|40|556|PE

ALTER TABLE feed DROP COLUMN changed_at;
REFRESH DYNAMIC TABLE people;
--! refresh of people failed
--! feed
--! changed_at
