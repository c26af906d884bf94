CREATE TABLE sales (sale_id INT, shop_id INT, sold_at TIMESTAMP_NTZ, units INT, price NUMBER(8,2));
CREATE TABLE shops (shop_id INT, area STRING);
INSERT INTO shops VALUES (1, 'north'), (2, 'south');
INSERT INTO sales VALUES (1, 1, '2026-01-01 09:00', 2, 1.50), (2, 1, '2026-01-01 17:00', 1, 4), (3, 3, '2026-01-01 10:00', 1, 9);
CREATE OR REPLACE DYNAMIC TABLE enriched TARGET_LAG = DOWNSTREAM WAREHOUSE = wh REFRESH_MODE = INCREMENTAL AS
SELECT s.sale_id, s.sold_at, s.units * s.price AS amount, p.area FROM sales s JOIN shops p ON s.shop_id = p.shop_id;
CREATE OR REPLACE DYNAMIC TABLE daily TARGET_LAG = '30 minutes' WAREHOUSE = wh REFRESH_MODE = INCREMENTAL AS
SELECT DATE_TRUNC('day', sold_at) AS day, area, COUNT(*) AS sales, SUM(amount) AS revenue FROM enriched GROUP BY ALL;
--? (none)
SELECT * FROM daily;
--> 2026-01-01 00:00:00|north|2|7.00

INSERT INTO shops VALUES (3, 'south');
REFRESH DUE DYNAMIC TABLES;
--> (none)
--@ advance 25 minutes
REFRESH DUE DYNAMIC TABLES;
--| name refresh_action refresh_trigger
--> enriched|INCREMENTAL|SCHEDULED
--> daily|INCREMENTAL|SCHEDULED
UPDATE shops SET area = 'south' WHERE shop_id = 1;
DELETE FROM sales WHERE sale_id = 2;
ALTER DYNAMIC TABLE daily REFRESH;
SELECT * FROM daily;
--> 2026-01-01 00:00:00|south|2|12.00
