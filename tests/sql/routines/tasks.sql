-- Tasks: schedules, graphs, triggers, retries and suspension. The clock starts on 2026-01-01.
CREATE TABLE log (what VARCHAR);
CREATE TASK tick WAREHOUSE = w SCHEDULE = '5 MINUTES' AS INSERT INTO log VALUES ('tick');
--@ advance 10 minutes
REFRESH DUE DYNAMIC TABLES;
SELECT count(*) FROM log;
--> 0
ALTER TASK tick RESUME;
--@ advance 4 minutes
REFRESH DUE DYNAMIC TABLES;
SELECT count(*) FROM log;
--> 0
-- The runs that were missed become one.
--@ advance 1 hour
--@ reopen
REFRESH DUE DYNAMIC TABLES;
REFRESH DUE DYNAMIC TABLES;
SELECT count(*) FROM log;
--> 1
SELECT state, scheduled_from FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(TASK_NAME => 'tick'));
--> SCHEDULED|SCHEDULE
--> SUCCEEDED|SCHEDULE
DROP TASK tick;
TRUNCATE log;

CREATE TASK morning SCHEDULE = 'USING CRON 0 9 * * MON America/New_York' AS SELECT 1;
ALTER TASK morning RESUME;
SELECT next_run FROM sys.tasks;
--> 2026-01-05 14:00:00
DROP TASK morning;
CREATE TASK bad SCHEDULE = 'USING CRON 0 25 * * * UTC' AS SELECT 1;
--! 25
CREATE TASK bad SCHEDULE = 'USING CRON 0 2 * * * Mars/Base' AS SELECT 1;
--! Mars/Base

-- A graph with a join, return values and a finalizer.
CREATE TASK root SCHEDULE = '1 HOUR' CONFIG = '{"env": "test"}' AS CALL SYSTEM$SET_RETURN_VALUE('7');
CREATE TASK a AFTER root AS INSERT INTO log SELECT 'a' || SYSTEM$GET_PREDECESSOR_RETURN_VALUE();
CREATE TASK b AFTER root AS INSERT INTO log SELECT 'b' || SYSTEM$GET_TASK_GRAPH_CONFIG('env');
CREATE TASK c AFTER a, b AS INSERT INTO log SELECT 'c' || count(*) FROM log;
CREATE TASK last FINALIZE = root AS INSERT INTO log SELECT 'last' || count(*) FROM log;
ALTER TASK a ADD AFTER c;
--! cycle
EXECUTE TASK a;
--! Run EXECUTE TASK root
SELECT SYSTEM$TASK_DEPENDENTS_ENABLE('root');
EXECUTE TASK root;
SELECT * FROM log;
--> a7
--> btest
--> c2
--> last3
SELECT name FROM TABLE(INFORMATION_SCHEMA.TASK_DEPENDENTS(TASK_NAME => 'a'));
--> a
--> c

-- A failure stops what follows it, but not the finalizer; RETRY LAST goes on from there.
TRUNCATE log;
ALTER TASK root SUSPEND;
ALTER TASK b MODIFY AS INSERT INTO log SELECT x FROM later;
EXECUTE TASK root;
--? the task b failed
SELECT * FROM log;
--> a7
--> last1
CREATE TABLE later AS SELECT 'b' AS x;
EXECUTE TASK root RETRY LAST;
SELECT * FROM log;
--> a7
--> last1
--> b
--> c3
--> last4

CREATE TASK failing SCHEDULE = '1 MINUTE' SUSPEND_TASK_AFTER_NUM_FAILURES = 2 TASK_AUTO_RETRY_ATTEMPTS = 1 AS SELECT 1 / 0;
ALTER TASK failing RESUME;
--@ advance 1 minute
REFRESH DUE DYNAMIC TABLES;
SHOW TASKS LIKE 'failing';
--| state
--> started
--@ advance 1 minute
REFRESH DUE DYNAMIC TABLES;
SHOW TASKS LIKE 'failing';
--| state last_suspended_reason
--> suspended|SUSPENDED_DUE_TO_ERRORS
SELECT attempt_number, error_message, count(*) FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(ERROR_ONLY => TRUE, TASK_NAME => 'failing')) GROUP BY ALL;
--> 1|Division by zero|2
--> 2|Division by zero|2

-- A task without a schedule runs when its stream has rows. A run that fails consumes nothing.
CREATE TABLE source (id INT);
CREATE TABLE target (id INT NOT NULL);
CREATE STREAM s ON TABLE source;
CREATE TASK mover WHEN SYSTEM$STREAM_HAS_DATA('s') AS INSERT INTO target SELECT id FROM s;
ALTER TASK mover RESUME;
INSERT INTO source VALUES (1), (NULL);
--@ advance 1 minute
REFRESH DUE DYNAMIC TABLES;
SELECT (SELECT count(*) FROM target), (SELECT count(*) FROM s);
--> 0|2
UPDATE source SET id = 2 WHERE id IS NULL;
--@ advance 1 minute
REFRESH DUE DYNAMIC TABLES;
--@ advance 1 minute
REFRESH DUE DYNAMIC TABLES;
SELECT * FROM target;
--> 1
--> 2
SELECT state FROM sys.task_history WHERE name = 'mover';
--> FAILED
--> SUCCEEDED
EXECUTE TASK mover;
SELECT count(*) FROM sys.task_history WHERE name = 'mover' AND state = 'SKIPPED';
--> 1

CREATE TASK scripted AS BEGIN FOR i IN 1 TO 2 DO INSERT INTO target VALUES (:i * 10); END FOR; END;
EXECUTE TASK scripted;
SELECT sum(id) FROM target;
--> 33
CREATE TASK slow USER_TASK_TIMEOUT_MS = 50 AS BEGIN LOOP NULL; END LOOP; END;
EXECUTE TASK slow;
--? the task slow failed

-- Snowflake's scripts look for names in capitals.
SELECT count(*) FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY()) WHERE name = 'SLOW';
--> 1
SHOW TASKS;
SELECT "state" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())) WHERE "name" = 'SLOW';
--> suspended
