-- Values that a comparison, a cast or a checkpoint could take for one another.
SET dialect = 'duckdb';

-- Zeros keep their signs through a checkpoint, and a NaN is stored without one.
CREATE TABLE floats (x DOUBLE);
INSERT INTO floats VALUES (0), ('-0.0');
CREATE TABLE nans AS SELECT x / x AS x FROM floats;
CREATE DYNAMIC TABLE spellings REFRESH_MODE = INCREMENTAL AS
SELECT x::VARCHAR AS text, count(*) AS n FROM (FROM floats UNION ALL FROM nans) GROUP BY 1;
FROM spellings ORDER BY 1;
--> -0.0|1
--> 0.0|1
--> nan|2
--@ reopen
SET dialect = 'duckdb';
DELETE FROM floats;
DELETE FROM nans;
REFRESH DYNAMIC TABLE spellings;
FROM spellings;
--> (none)
SELECT refresh_action FROM sys.refresh_history ORDER BY refresh_id DESC LIMIT 1;
--> INCREMENTAL

-- A date beside an instant is that day's midnight in the session's zone.
SET timezone = 'America/Los_Angeles';
CREATE TABLE visits (seen TIMESTAMPTZ, closes DATE);
INSERT INTO visits VALUES ('2027-02-03 20:00', '2027-02-04'), ('2027-02-04 00:00', '2027-02-04');
DELETE FROM visits WHERE seen >= closes;
SELECT hour(seen) FROM visits;
--> 20

-- The cast in an ASOF JOIN's comparison can make two rows equally near.
CREATE TABLE asks AS SELECT TIMESTAMPTZ '2027-03-14 12:00:00+00' AS t, 9007199254740992::DOUBLE AS n;
CREATE TABLE offers AS SELECT TIMESTAMP '2027-03-14 02:15' AS t, 9007199254740992 AS n, 'first' AS label;
CREATE DYNAMIC TABLE by_time REFRESH_MODE = INCREMENTAL AS SELECT label FROM asks a ASOF LEFT JOIN offers o ON a.t >= o.t;
CREATE DYNAMIC TABLE by_number REFRESH_MODE = INCREMENTAL AS SELECT label FROM asks a ASOF JOIN offers o ON o.n + 0 <= a.n + 0;
INSERT INTO offers VALUES ('2027-03-14 03:15', 9007199254740993, 'second');
REFRESH ALL DYNAMIC TABLES;
DELETE FROM offers WHERE label = 'first';
REFRESH ALL DYNAMIC TABLES;
FROM by_time UNION ALL FROM by_number;
--> second
--> second

-- A lateral UNNEST keeps the sign of a zero.
CREATE TABLE dials AS SELECT 1 AS k, '-0.0'::DOUBLE AS v UNION ALL SELECT 1, 0::DOUBLE;
CREATE DYNAMIC TABLE readings REFRESH_MODE = INCREMENTAL AS
SELECT signbit(u) AS is_negative FROM (SELECT a.v FROM dials a JOIN dials b USING (k)) d, unnest([d.v]) t(u);
SELECT count_if(is_negative), count(*) FROM readings;
--> 2|4
DROP DYNAMIC TABLE readings;

-- A NaN inside a list, a struct or a map is stored without its sign too.
CREATE TABLE gauges AS SELECT i, 'NaN'::DOUBLE AS x FROM range(3) t(i);
CREATE DYNAMIC TABLE nested REFRESH_MODE = INCREMENTAL AS
SELECT i, [[-x, NULL], NULL] AS l, CASE WHEN i > 0 THEN {'a b': -x::FLOAT, 'c': '-nan'} END AS s, MAP {1: [-x]} AS m FROM gauges;
CREATE TABLE fixed AS SELECT {'a': [-x]::DOUBLE[1], 'b': 1} AS s FROM gauges LIMIT 1;
FROM fixed;
--> {'a': [nan], 'b': 1}
DELETE FROM gauges WHERE i = 2;
REFRESH DYNAMIC TABLE nested;
FROM nested ORDER BY i;
--> 0|[[nan, NULL], NULL]|NULL|{1=[nan]}
--> 1|[[nan, NULL], NULL]|{'a b': nan, 'c': -nan}|{1=[nan]}
--@ reopen
DELETE FROM gauges;
REFRESH DYNAMIC TABLE nested;
SELECT * FROM nested;
--> (none)

-- A group's key is that of a row which it still has.
SET dialect = 'duckdb';
CREATE TABLE pairs (id INT, x DOUBLE, span INTERVAL);
INSERT INTO pairs VALUES (1, 0, '1 day');
CREATE DYNAMIC TABLE by_zero AS SELECT x::VARCHAR AS zero, n FROM (SELECT x, count(*) AS n FROM pairs GROUP BY x);
CREATE DYNAMIC TABLE by_span AS SELECT span::VARCHAR AS text FROM (SELECT DISTINCT span FROM pairs);
INSERT INTO pairs VALUES (2, '-0.0', '24 hours');
REFRESH DYNAMIC TABLE by_zero, by_span;
DELETE FROM pairs WHERE id = 2;
REFRESH DYNAMIC TABLE by_zero, by_span;
FROM by_zero, by_span;
--> 0.0|1|1 day

-- A lambda's parameter hides no column, whatever its name.
CREATE DYNAMIC TABLE added AS SELECT list_transform([1], lambda c0: list_transform([2], lambda c0_: c0 + c0_ + id)) AS sums FROM pairs;
INSERT INTO pairs (id) VALUES (10);
REFRESH DYNAMIC TABLE added;
FROM added ORDER BY 1;
--> [[4]]
--> [[13]]

-- A correlated subquery sees each outer row's own value.
CREATE TABLE terms (id INT, x DOUBLE, span INTERVAL);
INSERT INTO terms VALUES (1, 0, '1 month'), (2, '-0.0', '30 days');
SELECT (SELECT x::VARCHAR), (SELECT max(DATE '2026-01-01' + span + to_days(i::INT))::DATE FROM range(2) r(i)) FROM terms ORDER BY id;
--> 0.0|2026-02-02
--> -0.0|2026-02-01
SELECT id, shown FROM terms, LATERAL (SELECT (SELECT min(span::VARCHAR || repeat('!', i)) FROM range(2) r(i)) AS shown) ORDER BY id;
--> 1|1 month
--> 2|30 days
SELECT EXISTS (FROM range(2) r(i) WHERE i / x > 0 AND i > 0), '0.0' IN (SELECT x::VARCHAR FROM range(2)) FROM terms ORDER BY id;
--> true|true
--> false|false
SET executor = sql;
CREATE DYNAMIC TABLE due REFRESH_MODE = INCREMENTAL AS
SELECT id, (SELECT min(DATE '2025-12-31' + p.id + t.span)::DATE FROM pairs p) AS day FROM terms t;
INSERT INTO terms VALUES (3, 0, '30 days'), (4, 0, '1 month');
REFRESH DYNAMIC TABLE due;
FROM due ORDER BY id;
--> 1|2026-02-01
--> 2|2026-01-31
--> 3|2026-01-31
--> 4|2026-02-01

-- A correlated subquery's old value is recomputed to retract it, so it must choose the same
-- lookalike whatever the order of the rows. The update moves the first row behind the second.
CREATE TABLE bids (n INT, span INTERVAL, x DOUBLE);
INSERT INTO bids VALUES (1, '30 days', '-0.0'), (1, '1 month', 0), (9, '31 days', -1), (9, NULL, NULL);
CREATE DYNAMIC TABLE choices REFRESH_MODE = INCREMENTAL AS
SELECT id,
  (SELECT o.span FROM bids o WHERE o.n >= t.id ORDER BY o.span LIMIT 1)::VARCHAR AS top,
  (SELECT min(o.span) FROM bids o WHERE o.n >= t.id)::VARCHAR AS least,
  (SELECT max(o.span) FROM bids o WHERE o.n >= t.id)::VARCHAR AS most,
  (SELECT max(o.x) FROM bids o WHERE o.n >= t.id)::VARCHAR AS zero,
  (SELECT max(x::VARCHAR) FROM (SELECT DISTINCT o.x FROM bids o WHERE o.n = t.id)) AS key,
  (SELECT list(o.x) FROM bids o WHERE o.n = t.id)::VARCHAR AS zeros,
  (SELECT o.x FROM bids o WHERE o.n = t.id QUALIFY row_number() OVER () = 1)::VARCHAR AS ranked
FROM terms t WHERE id < 3;
FROM choices ORDER BY id;
--> 1|1 month|1 month|31 days|0.0|0.0|[0.0, -0.0]|0.0
--> 2|31 days|31 days|31 days|-1.0|NULL|NULL|NULL
UPDATE bids SET n = 0 WHERE span::VARCHAR = '30 days';
UPDATE bids SET n = 1 WHERE n = 0;
REFRESH DYNAMIC TABLE choices;
DELETE FROM bids WHERE span::VARCHAR = '1 month';
REFRESH DYNAMIC TABLE choices;
FROM choices WHERE id = 1;
--> 1|30 days|30 days|31 days|-0.0|-0.0|[-0.0]|-0.0
SELECT count(*) FROM sys.refresh_history WHERE name = 'choices' AND refresh_action = 'FULL';
--> 1

-- The lookalikes may also come from the aggregate's argument.
CREATE TABLE notices (n INT, span VARCHAR);
INSERT INTO notices VALUES (1, '30 days'), (1, '1 month');
CREATE DYNAMIC TABLE ends REFRESH_MODE = INCREMENTAL AS
SELECT sum(day(DATE '2026-01-01' + (SELECT min(o.span::INTERVAL) FROM notices o WHERE o.n + 1 >= t.id))) AS days
FROM terms t;
UPDATE notices SET n = -1 WHERE span = '30 days';
UPDATE notices SET n = 1;
REFRESH DYNAMIC TABLE ends;
DELETE FROM terms WHERE id = 1;
REFRESH DYNAMIC TABLE ends;
FROM ends;
--> 1

-- Where no order determines the choice, the subquery's old value is stored.
CREATE TABLE grants (n INT, span INTERVAL);
INSERT INTO grants VALUES (1, '30 days'), (1, '1 month');
CREATE TABLE holders AS FROM (VALUES (0), (1)) t(id);
CREATE DYNAMIC TABLE expiries REFRESH_MODE = INCREMENTAL AS
SELECT sum(day(DATE '2026-01-01' + usual)) AS usual, sum(day(DATE '2026-01-01' + middle)) AS middle,
  sum(day(DATE '2026-01-01' + (SELECT min(span) OVER () FROM grants WHERE n >= id LIMIT 1))) AS least
FROM holders, LATERAL (SELECT mode(span) AS usual, quantile_disc(span, 0.5) AS middle FROM grants WHERE n >= id);
UPDATE grants SET n = -1 WHERE span::VARCHAR = '30 days';
UPDATE grants SET n = 1;
REFRESH DYNAMIC TABLE expiries;
DELETE FROM holders WHERE id = 1;
REFRESH DYNAMIC TABLE expiries;
SELECT [usual, middle, least] <@ [1, 31] FROM expiries;
--> true
DELETE FROM grants WHERE span::VARCHAR = '1 month';
REFRESH DYNAMIC TABLE expiries;
FROM expiries;
--> 31|31|31
