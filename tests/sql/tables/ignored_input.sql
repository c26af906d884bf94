-- What a statement or a file says has its effect, or is refused.
CREATE TABLE t (id INT, s VARCHAR(9), d DATE, w INT);
INSERT INTO t VALUES (1, 'abcdef', '2026-01-04', 0);
CREATE OR ALTER TABLE t (id INT, s VARCHAR(3), d DATE, w INT);
--! cannot shorten s
CREATE OR ALTER TABLE t (id INT AUTOINCREMENT, s VARCHAR(9), d DATE, w INT);
--! cannot add AUTOINCREMENT
CREATE OR ALTER TABLE t (id INT, s VARCHAR(9), d DATE, w INT) PUBLISH_TO = '{folder}/t.parquet';
SELECT s FROM read_parquet('{folder}/t.parquet');
--> abcdef

UPDATE t SET w = DAYOFWEEK(d) WHERE id = 1;
ALTER SESSION SET WEEK_START = 1;
UPDATE t SET w = DAYOFWEEK(d) WHERE id = 1;
SELECT w FROM t;
--> 7

CREATE ROLE clerk;
CREATE ROLE cook;
SHOW ROLES STARTS WITH 'co';
--| name
--> cook
ALTER DEFAULT PRIVILEGES FOR ROLE cook IN SCHEMA public GRANT SELECT ON TABLES TO clerk;
--? who makes an object
SHOW FUTURE GRANTS IN SCHEMA public;
--> (none)

--@ write in/a.json [{"n": 1}, {"n": 2}]
COPY INTO lines FROM '{folder}/in/a.json' SKIP_FOOTER = 1 ON_ERROR = ABORT_STATEMENT;
--! whole lines
CREATE TABLE numbers (n INT);
--@ write in/b.csv n\n1e+3\n1e99999999999999999999\n
COPY INTO numbers FROM '{folder}/in/b.csv' FILE_FORMAT = (TYPE = CSV SKIP_HEADER = 1) ON_ERROR = CONTINUE;
SELECT n FROM numbers;
--> 1000
