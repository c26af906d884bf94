CREATE SCHEMA bronze;
CREATE SCHEMA silver;
CREATE SCHEMA gold;
CREATE TABLE facts (id INT, shop_id INT);
CREATE TABLE shops (shop_id INT, area STRING);
INSERT INTO facts VALUES (1, 1), (2, 1), (3, 2);
INSERT INTO shops VALUES (1, 'n'), (2, 's'), (3, 'w');
CREATE DYNAMIC TABLE silver.clean TARGET_LAG = '1 hour' AS
SELECT f.id, s.area FROM facts f LEFT JOIN shops s ON f.shop_id = s.shop_id WHERE s.area IS NULL OR s.area <> 'x';
--? (none)

CREATE DYNAMIC TABLE a TARGET_LAG = DOWNSTREAM AS SELECT id FROM facts;
CREATE DYNAMIC TABLE b TARGET_LAG = DOWNSTREAM AS SELECT id FROM a;
--? never refreshed by itself [no-schedule]
CREATE DYNAMIC TABLE slow TARGET_LAG = '20 hours' AS SELECT id FROM facts;
--? [lag-near-retention]
CREATE DYNAMIC TABLE hasty TARGET_LAG = '1 minute' AS SELECT id FROM silver.clean;
--? [lag-below-upstream]
CREATE DYNAMIC TABLE gold.direct TARGET_LAG = '1 hour' AS SELECT id FROM facts;
--? reads facts, which is Bronze [layer-order]
CREATE DYNAMIC TABLE gold.again TARGET_LAG = '1 hour' AS SELECT id FROM gold.direct;
--? Gold too [layer-order]
CREATE DYNAMIC TABLE bronze.backwards TARGET_LAG = '1 hour' AS SELECT id FROM silver.clean;
--! [layer-order]
CREATE DYNAMIC TABLE undone TARGET_LAG = '1 hour' AS SELECT f.id FROM facts f LEFT JOIN shops s USING (shop_id) WHERE s.area = 'n';
--? [left-join-filtered]
CREATE DYNAMIC TABLE dice TARGET_LAG = '1 hour' AS SELECT uuid_string() AS id FROM facts;
--? volatile [full-refresh]

-- One shop having many facts is no fan-out; one fact finding many shops is.
CREATE DYNAMIC TABLE by_shop TARGET_LAG = '1 hour' AS SELECT area, id FROM shops LEFT JOIN facts USING (shop_id);
--? (none)
INSERT INTO shops VALUES (2, 's');
CREATE DYNAMIC TABLE by_fact TARGET_LAG = '1 hour' AS SELECT area, id FROM facts LEFT JOIN shops USING (shop_id);
--? shops.shop_id, which repeats for 1 value (such as 2)
--? [join-fan-out]
