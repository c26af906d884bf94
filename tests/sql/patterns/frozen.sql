CREATE TABLE sales (day INT, amount INT);
INSERT INTO sales VALUES (1, 10), (2, 20), (3, 30);
CREATE DYNAMIC TABLE daily TARGET_LAG = '1 hour' FROZEN WHERE (day < 3) AS SELECT day, sum(amount) AS amount FROM sales GROUP BY day;
UPDATE sales SET amount = amount + 1;
DELETE FROM sales WHERE day = 1;
REFRESH DYNAMIC TABLE daily;
--| refresh_action
--> INCREMENTAL
SELECT *, METADATA$IS_FROZEN FROM daily;
--> 1|10|true
--> 2|20|true
--> 3|31|false

-- Frozen rows may be written by hand, and others may not.
UPDATE daily SET amount = 11 WHERE day = 1;
DELETE FROM daily WHERE day >= 2;
--! not frozen
UPDATE daily SET day = 9 WHERE day = 1;
--! not frozen

CREATE DYNAMIC TABLE moved TARGET_LAG = '1 hour' IMMUTABLE WHERE (day < 2) BACKFILL FROM daily AS
SELECT day, sum(amount) AS amount FROM sales GROUP BY day;
SELECT * FROM moved;
--> 1|11
--> 2|21
--> 3|31

-- Thawed rows are computed again.
ALTER DYNAMIC TABLE daily UNSET FROZEN WHERE;
REFRESH DYNAMIC TABLE daily;
--| refresh_action
--> REINITIALIZE
SELECT * FROM daily;
--> 2|21
--> 3|31
ALTER DYNAMIC TABLE daily SET FROZEN WHERE (nope > 1);
--! nope

-- With REFRESH USING, a backfill stands in for the first refresh.
CREATE TABLE archive AS SELECT 0 AS day;
CREATE DYNAMIC TABLE days (day INT) TARGET_LAG = '1 hour' BACKFILL FROM archive
REFRESH USING (INSERT INTO SELF SELECT day FROM sales CHANGES(INFORMATION => APPEND_ONLY));
CREATE STREAM mark ON TABLE sales;
INSERT INTO sales VALUES (4, 40);
CREATE DYNAMIC TABLE marked (day INT) TARGET_LAG = '1 hour' BACKFILL FROM archive START AT (STREAM => 'mark')
REFRESH USING (INSERT INTO SELF SELECT day FROM sales CHANGES(INFORMATION => APPEND_ONLY));
REFRESH ALL DYNAMIC TABLES;
SELECT * FROM days JOIN marked USING (day);
--> 0
--> 4
