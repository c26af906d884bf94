CREATE TABLE events (id INT, day DATE);
INSERT INTO events VALUES (1, '2025-12-02'), (2, '2025-12-03'), (3, '2025-12-31'), (4, '2026-01-02');
CREATE DYNAMIC TABLE recent TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS
SELECT id FROM events WHERE day > CURRENT_DATE - 30 AND day <= CURRENT_TIMESTAMP();
CREATE DYNAMIC TABLE joined TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS
SELECT count(b.id) AS n FROM events a LEFT JOIN events b ON a.id = b.id AND b.day >= DATEADD(day, -1, CURRENT_DATE());
SELECT * FROM recent;
--> 2
--> 3
--@ advance 1 hour
REFRESH ALL DYNAMIC TABLES;
--| refresh_action
--> NO_DATA
--> NO_DATA

-- Rows age out, and in, though no source changed.
--@ advance 1 day
REFRESH ALL DYNAMIC TABLES;
--| name refresh_action rows_inserted rows_deleted
--> recent|INCREMENTAL|1|1
--> joined|INCREMENTAL|1|1
SELECT id, n FROM recent, joined;
--> 3|1
--> 4|1

-- A load time stamps the changed rows in Singdata's dialect, and is a full refresh in Snowflake's.
CREATE DYNAMIC TABLE stamped REFRESH INTERVAL 1 HOUR AS
SELECT * FROM (SELECT id, CAST(current_timestamp() AS DATE) AS loaded FROM events) WHERE id > 2;
CREATE DYNAMIC TABLE restamped TARGET_LAG = '1 hour' AS SELECT id, current_date AS loaded FROM events WHERE id > 2;
--? ROW_TIMESTAMP
REFRESH ALL DYNAMIC TABLES;
--@ advance 1 day
INSERT INTO events VALUES (5, NULL);
DELETE FROM events WHERE id = 3;
REFRESH DYNAMIC TABLE stamped, restamped;
--| name refresh_action
--> stamped|INCREMENTAL
--> restamped|FULL
SELECT * FROM stamped JOIN restamped USING (id);
--> 4|2026-01-02|2026-01-03
--> 5|2026-01-03|2026-01-03

-- A definition keeps its time zone.
SET timezone = 'Pacific/Honolulu';
CREATE DYNAMIC TABLE local TARGET_LAG = '1 hour' AS SELECT id FROM events WHERE day = current_date;
SET timezone = 'UTC';
INSERT INTO events VALUES (6, '2026-01-02');
REFRESH DYNAMIC TABLE local;
SELECT * FROM local;
--> 4
--> 6

-- A column made from the clock is no output if only a filter reads it.
CREATE DYNAMIC TABLE young TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS
SELECT id FROM (SELECT id, DATEDIFF(day, day, CURRENT_DATE) AS age FROM events) WHERE age < 3;
--@ advance 2 days
REFRESH DYNAMIC TABLE young;
--| refresh_action rows_inserted rows_deleted
--> INCREMENTAL|0|2
