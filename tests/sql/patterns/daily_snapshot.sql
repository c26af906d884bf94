CREATE TABLE src (id INT, val STRING);
INSERT INTO src VALUES (1, 'a');
CREATE DYNAMIC TABLE snapshots (id INT, val STRING) TARGET_LAG = '1 day' WAREHOUSE = wh ROW_TIMESTAMP = TRUE
REFRESH USING (INSERT INTO SELF SELECT id, val FROM src);
--@ advance 1 day
REFRESH DUE DYNAMIC TABLES;
UPDATE src SET val = 'b';
--@ advance 1 day
REFRESH DUE DYNAMIC TABLES;
SELECT *, METADATA$ROW_LAST_COMMIT_TIME::DATE FROM snapshots;
--> 1|a|2026-01-01
--> 1|a|2026-01-02
--> 1|b|2026-01-03

-- On a plain table, older rows have none; a definition may read it, and only changed rows are stamped.
ALTER TABLE src SET ROW_TIMESTAMP = TRUE;
CREATE DYNAMIC TABLE seen TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL ROW_TIMESTAMP = TRUE AS
SELECT s.*, s.METADATA$ROW_LAST_COMMIT_TIME::DATE AS written FROM src s;
--@ advance 1 day
INSERT INTO src VALUES (2, 'c');
--@ advance 1 day
REFRESH DYNAMIC TABLE seen;
SELECT *, metadata$row_last_commit_time::DATE FROM seen;
--> 1|b|NULL|2026-01-03
--> 2|c|2026-01-04|2026-01-05
ALTER TABLE src SET ROW_TIMESTAMP = FALSE;
ALTER TABLE src SET ROW_TIMESTAMP = TRUE;
SELECT count(METADATA$ROW_LAST_COMMIT_TIME) FROM src;
--> 0
