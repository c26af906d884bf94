SET dialect = 'duckdb';
CREATE TABLE t (k INT, v INT, s TEXT);
INSERT INTO t VALUES (1, 5, 'b'), (1, 5, 'a'), (1, 3, 'c'), (2, 9, 'd');
CREATE DYNAMIC TABLE top REFRESH_MODE = INCREMENTAL AS SELECT v, s FROM t ORDER BY v DESC LIMIT 2;
CREATE DYNAMIC TABLE latest REFRESH_MODE = INCREMENTAL AS FROM t QUALIFY row_number() OVER (PARTITION BY k ORDER BY v DESC) = 1;
CREATE DYNAMIC TABLE sizes REFRESH_MODE = INCREMENTAL AS SELECT s, count(*) OVER (PARTITION BY k) AS n FROM t;

-- Ties go by the whole row.
SELECT s FROM top UNION ALL SELECT s FROM latest;
--> d
--> a
--> d
--> a

-- A row moves up when a winner goes. A row that changes partition alters both.
DELETE FROM t WHERE s = 'd';
UPDATE t SET k = 2 WHERE s = 'a';
REFRESH ALL DYNAMIC TABLES;
SELECT s FROM top;
--> a
--> b
SELECT k, s FROM latest;
--> 1|b
--> 2|a
SELECT * FROM sizes;
--> a|1
--> b|2
--> c|2

-- Volatile functions are found inside views and functions too.
CREATE FUNCTION noise() RETURNS DOUBLE AS 'random()';
CREATE VIEW noisy AS SELECT k + noise() AS k FROM t;
CREATE DYNAMIC TABLE unstable REFRESH_MODE = INCREMENTAL AS FROM noisy;
--! random(), which is volatile

-- An error from a pair of rows that never coexisted is no failure, and the retry is shown.
--@ allow-retries
CREATE TABLE values_ AS SELECT 1 AS k, 'text' AS value;
CREATE TABLE kinds AS SELECT 1 AS k, false AS is_number;
CREATE DYNAMIC TABLE numbers REFRESH_MODE = INCREMENTAL AS
SELECT CASE WHEN is_number THEN value::INT END AS n FROM values_ JOIN kinds USING (k);
UPDATE values_ SET value = '7';
UPDATE kinds SET is_number = true;
REFRESH DYNAMIC TABLE numbers;
--~ SUCCEEDED|FULL|the incremental refresh failed
SELECT * FROM numbers;
--> 7

-- A definition's names keep their meaning when the session moves, and CTEs hide no table from a view.
CREATE SCHEMA other;
CREATE TABLE other.t AS SELECT 0 AS k, 0 AS v, 'other' AS s;
CREATE VIEW sizes_view AS SELECT count(*) AS n FROM t;
USE SCHEMA other;
INSERT INTO public.t VALUES (3, 99, 'z');
REFRESH DYNAMIC TABLE public.top;
WITH t AS (SELECT 1) SELECT s, n FROM public.top, public.sizes_view;
--> z|4
--> a|4
