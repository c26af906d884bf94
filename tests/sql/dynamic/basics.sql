CREATE TABLE raw (id INT, amount VARCHAR);
INSERT INTO raw VALUES (1, '10'), (2, '20');

-- Singdata's form is empty until it is refreshed; Snowflake's is filled at once.
CREATE DYNAMIC TABLE typed REFRESH INTERVAL 1 DAY vcluster DEFAULT COMMENT 'cleaned'
AS SELECT id, CAST(amount AS INT) AS amount FROM raw;
SELECT count(*) FROM typed;
--> 0
REFRESH DYNAMIC TABLE typed;
--| name refresh_action refresh_trigger rows_inserted
--> typed|FULL|MANUAL|2
CREATE DYNAMIC TABLE total TARGET_LAG = '2 days' WAREHOUSE = wh AS SELECT sum(amount) AS amount FROM typed;
CREATE DYNAMIC TABLE ids TARGET_LAG = '1 hour' AS SELECT id FROM raw;
SELECT * FROM total;
--> 30
SHOW DYNAMIC TABLES;
--| name target_lag warehouse refresh_mode dialect comment rows
--> typed|1 day|DEFAULT|AUTO|singdata|cleaned|2
--> total|2 days|wh|AUTO|snowflake|NULL|1
--> ids|1 hour|NULL|AUTO|snowflake|NULL|2

-- A change that nets to nothing stops where it vanishes.
UPDATE raw SET amount = '010' WHERE id = 1;
ALTER DYNAMIC TABLE total REFRESH;
--| name refresh_action rows_inserted rows_deleted
--> typed|INCREMENTAL|0|0
--> total|NO_DATA|0|0

-- A failure leaves the table as it was, and holds back its consumers and no others.
INSERT INTO raw VALUES (3, 'thirty'), (4, '40');
REFRESH ALL DYNAMIC TABLES;
--! refresh of typed failed
--! 'thirty'
--! UPSTREAM_FAILED: total
SELECT name, state FROM sys.refresh_history QUALIFY refresh_id = max(refresh_id) OVER (PARTITION BY name);
--> typed|FAILED
--> total|UPSTREAM_FAILED
--> ids|SUCCEEDED
SELECT (SELECT count(*) FROM typed), (SELECT count(*) FROM ids);
--> 2|4
VERIFY DYNAMIC TABLE typed;
--> public|typed|true|0|0|NULL
UPDATE raw SET amount = '30' WHERE id = 3;
--@ reopen
REFRESH DYNAMIC TABLE total;
--| name refresh_action rows_inserted rows_deleted
--> typed|INCREMENTAL|2|0
--> total|INCREMENTAL|1|1
SELECT * FROM total;
--> 100
SHOW DYNAMIC TABLE REFRESH HISTORY WHERE name = 'typed' LIMIT 2;
--| state refresh_mode
--> SUCCEED|INCREMENTAL
--> FAILED|NULL

-- A replacement is atomic, and consumers follow it.
CREATE OR REPLACE DYNAMIC TABLE typed TARGET_LAG = DOWNSTREAM AS SELECT id, ('x' || amount)::INT AS amount FROM raw;
--! refresh of typed failed
SELECT count(*) FROM typed;
--> 4
CREATE OR REPLACE DYNAMIC TABLE typed TARGET_LAG = DOWNSTREAM AS SELECT id, amount::INT * 2 AS amount FROM raw;
REFRESH DYNAMIC TABLE total;
--| name refresh_action
--> typed|NO_DATA
--> total|REINITIALIZE
SELECT * FROM total;
--> 200

CREATE OR REPLACE DYNAMIC TABLE typed TARGET_LAG = DOWNSTREAM AS SELECT 1 AS id, amount FROM total;
--! cycle: total -> typed -> total
CREATE DYNAMIC TABLE me TARGET_LAG = DOWNSTREAM AS SELECT * FROM me;
--! cycle: me -> me
CREATE DYNAMIC TABLE t TARGET_LAG = '0 seconds' AS SELECT 1 AS x;
--! not a value for TARGET_LAG
CREATE DYNAMIC TABLE t TARGET_LGA = '1 hour' AS SELECT 1 AS x;
--! Did you mean TARGET_LAG?
REFRESH DYNAMIC TABLE raw;
--! raw is a table, not a dynamic table
DROP TABLE raw;
--? is read by
REFRESH DYNAMIC TABLE ids;
--! table raw does not exist
