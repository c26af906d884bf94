SELECT REGEXP_REPLACE('1,234,567', ','), REGEXP_REPLACE('aaa', 'a', 'b', 2), REGEXP_REPLACE('ab', '(a)(b)', '\\2\\1'), REGEXP_REPLACE('Aa', 'a', '-', 1, 0, 'i');
--> 1234567|abb|ba|--
SELECT REGEXP_SUBSTR('a1b22', '\\d+'), REGEXP_SUBSTR('a1b22', '\\d+', 1, 2), REGEXP_SUBSTR('ab', 'x'), REGEXP_SUBSTR('k=v', 'k=(.)', 1, 1, 'e'), REGEXP_COUNT('aba', 'a');
--> 1|22|NULL|v|2
SELECT 'abc' RLIKE 'b', 'abc' RLIKE 'a' || '.*', 'abc' NOT REGEXP 'b', RLIKE('abc', 'A.C', 'i'), REGEXP_LIKE('abc', 'b');
--> false|true|true|true|false
SELECT CONCAT('a', NULL), CONCAT('a', 1), CONCAT_WS('-', 'a', NULL), CONCAT_WS('-', 'a', 'b'), GREATEST(1, NULL), LEAST(1, 2);
--> NULL|a1|NULL|a-b|NULL|1

CREATE TABLE t (x INT, d DATE);
INSERT INTO t VALUES (1, '2026-01-04'), (2, '2026-01-31'), (NULL, NULL);
SELECT x, row_number() OVER (ORDER BY x) FROM t ORDER BY x DESC;
--> NULL|3
--> 2|2
--> 1|1

SELECT 2 / 3, -2 / 3, 1.0 / 3, 1.00000001 / 3, 1::FLOAT / 4, 1.1234567 * 1.1234567, ROUND(29 * 1.0 / 200, 2), ROUND(2.5), ROUND(-2.5), 7 / 2 / 2;
--> 0.666667|-0.666667|0.3333333|0.333333336667|0.25|1.262154956775|0.15|3|-3|1.750000000000
SELECT 1 / (x - 1) FROM t;
--! Division by zero
SELECT 1 % 0;
--! Division by zero
SELECT DIV0(1, 0), DIV0(1, 4), DIV0NULL(1, NULL), NULL / 0;
--> 0.000000|0.250000|0.0|NULL
SELECT AVG(x), AVG(x * 1.5), AVG(x::FLOAT) FROM t;
--> 1.500000|2.2500000|1.5
SELECT t.x / 2 AS half, half * 2, count(*) FROM t WHERE x = 1 GROUP BY x / 2;
--> 0.500000|1.000000|1
SELECT 2.5::INT, 2.5::FLOAT::INT, '1.5'::INT, 3000000000::INT, 1.5::NUMBER, typeof(1::FLOAT), typeof(1::DECIMAL), typeof(1::SMALLINT);
--> 3|3|2|3000000000|2|DOUBLE|DECIMAL(38,0)|BIGINT
SELECT 'x'::INT;
--! 'x'
SELECT 9223372036854775807::INT + 1;
--! Overflow
SELECT 'abcd'::VARCHAR(3);
--! 'abcd' is longer than VARCHAR(3)
CREATE TABLE short (s VARCHAR(2));
INSERT INTO short VALUES ('abc');
--! longer than VARCHAR(2)

SELECT DATE_TRUNC('month', d), DATE_TRUNC(year, d::TIMESTAMP), DATEADD(month, 1, d), DATEADD('hour', 1, d), d + INTERVAL '30 days', DATEADD(dd, 1, '2026-01-01') FROM t WHERE x = 2;
--> 2026-01-01|2026-01-01 00:00:00|2026-02-28|2026-01-31 01:00:00|2026-03-02|2026-01-02 00:00:00
SELECT DATEADD(nanosecond, -1, '2026-01-01'::TIMESTAMP_NTZ);
--> 2025-12-31 23:59:59.999999
--? moves by one
SELECT DATEDIFF(year, '2025-12-31', d), DATEDIFF(week, d, d + 1), DATEDIFF('hour', '2026-01-01 00:59', '2026-01-01 01:00'), DAYOFWEEK(d), DAYNAME(d), MONTHNAME(d) FROM t WHERE x = 1;
--> 1|1|1|0|Sun|Jan
SELECT typeof('2026-01-01'::TIMESTAMP), 'a\tb' = 'a' || chr(9) || 'b', 'it\'s', "X", SUBSTR('abcd', 0, 3) FROM t WHERE x = 1;
--> TIMESTAMP|true|it's|1|abc
SELECT LAST_VALUE(x) OVER (ORDER BY x), LAST_VALUE(x) OVER (ORDER BY x RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) FROM t WHERE x > 0;
--> 2|1
--> 2|2
SELECT LAST_VALUE(x) IGNORE NULLS OVER (ORDER BY x) FROM t LIMIT 1;
--> 2
SELECT LISTAGG(x) WITHIN GROUP (ORDER BY x DESC), LISTAGG(x, ', ') WITHIN GROUP (ORDER BY x), ARRAY_AGG(x) WITHIN GROUP (ORDER BY x), SPLIT('a.b', '.')[0] FROM t;
--> 21|1, 2|[1, 2]|a
SELECT x, count(*) FROM t GROUP BY ALL QUALIFY row_number() OVER (ORDER BY x) = 1;
--> 1|1
SELECT x FROM t MINUS SELECT 1 MINUS SELECT NULL;
--> 2

SELECT IFF(x = 1, 'y', 'n'), NVL(x, 0), NVL2(x, 'a', 'b'), IFNULL(x, 9), ZEROIFNULL(x), EQUAL_NULL(x, NULL), DECODE(x, 1, 'one', NULL, 'none', 'other') FROM t WHERE x IS NULL;
--> n|0|b|9|0|true|none
SELECT TO_DATE('31/01/2026', 'DD/MM/YYYY'), TRY_TO_DATE('x'), DATE('2026-01-02 03:04'), TO_CHAR(d, 'YYYY-MM "wk" Mon'), TO_TIMESTAMP(86400), TO_TIMESTAMP_NTZ('1000'), LAST_DAY(d),
       LAST_DAY(d, 'year'), DATE_FROM_PARTS(2026, 14, 0), QUARTER(d), YEAR('2026-01-01'), EXTRACT(dayofweek FROM d), DATE_PART(epoch_second, d), ADD_MONTHS('2026-02-28'::DATE, 1) FROM t WHERE x = 1;
--> 2026-01-31|NULL|2026-01-02|2026-01 wk Jan|1970-01-02 00:00:00|1970-01-01 00:16:40|2026-01-31|2026-12-31|2027-01-31|1|2026|0|1767484800|2026-03-31
SELECT TRY_TO_NUMBER('x'), TRY_TO_NUMBER('1.55', 5, 1), TO_NUMBER('$1,200', '$9,999'), INITCAP('hELLO o-k'), SPLIT_PART('a.b', '.', -1), RIGHT('abc', 2), LPAD(7, 3, 0), CHARINDEX('b', 'abab', 3),
       LEFT(SHA2('a'), 8), hex(SHA1_BINARY('a'))[1:4], TRIM('xax', 'x'), TO_VARCHAR(1), TO_BOOLEAN('on'), CEIL(1.21, 1), INSERT('abc', 2, 1, 'XY'), STRTOK('a..b', '.', 2);
--> NULL|1.6|1200|Hello O-K|b|bc|007|4|ca978112|86F7|a|1|true|1.3|aXYc|b
SELECT typeof(HASH(1));
--> BIGINT
--? gives different numbers
SELECT ARRAY_INTERSECTION(1, [1]);
--! ARRAY_INTERSECTION does not take (INTEGER, INTEGER[])
SELECT 4 / x, 5 % x FROM t WHERE x = 2;
--> 2.000000|1

SELECT d + x, x + d, d - DAYOFWEEK(d), d - d, 24 * 60 * 60 * 1000 * 30, ROUND(1.25::FLOAT, x), CHR(x + 64), LEFT('abc', x::NUMBER), hex('4142'::BINARY), 86400::TIMESTAMP FROM t WHERE x = 1;
--> 2026-01-05|2026-01-05|2026-01-04|0|2592000000|1.3|A|a|4142|1970-01-02 00:00:00
SELECT day, hour, month FROM (SELECT DATE_TRUNC('day', d) day, 1 hour, d + INTERVAL 1 day, x month FROM ingot..t WHERE x = 1);
--> 2026-01-04|1|1
SELECT MOD(5, x - 1) FROM t;
--! Division by zero
SELECT COUNT(v.*), COUNT(*), MAX(OBJECT_CONSTRUCT(*):A::INT) FROM VALUES (1, 2), (3, NULL) AS v (a, b);
--> 1|2|3
CREATE FUNCTION less(x INT, y INT DEFAULT 2) RETURNS INT AS 'x - y';
CREATE FUNCTION larger(x INT) RETURNS INT AS 'SELECT count(*) FROM (SELECT 2 AS n) WHERE n > x';
SELECT less(y => 1, x => 10), less(10), larger(x) FROM t WHERE x = 1;
--> 9|8|1

CREATE TABLE mixed (n INT, s VARCHAR, f FLOAT);
INSERT INTO mixed VALUES (12, '5.4', 3), (NULL, '20', 2.5);
SELECT '5' + 1, s * 2, UPPER(n), n LIKE '1%', COALESCE(n, s), s > 6, f::STRING, 'f=' || f FROM mixed;
--> 6|10.80000|12|true|12.00000|false|3|f=3
--> 6|40.00000|NULL|NULL|20.00000|true|2.5|f=2.5
SELECT '05-Mar-2024'::DATE, '03/05/2024'::DATE, TRY_CAST('13/13/2024' AS DATE), 'on'::BOOLEAN, PARSE_JSON('{"t": 86400}'):t::TIMESTAMP;
--> 2024-03-05|2024-03-05|NULL|true|1970-01-02 00:00:00
SELECT 'abc' LIKE ANY ('x%', 'a%'), 'abc' ILIKE ANY ('X%', 'Y%'), 'abc' LIKE ALL ('a%', '%c'), POSITION('a', 'banana', 3), POSITION('n', 'banana'), REGEXP_INSTR('ab12', '\\d+');
--> true|false|true|4|3|3
SELECT COUNT(DISTINCT n, s), COUNT(DISTINCT s, f) FROM mixed;
--> 1|2
SELECT RATIO_TO_REPORT(x) OVER (ORDER BY x) FROM t WHERE x > 0 ORDER BY x;
--> 0.333333
--> 0.666667
SELECT ROUND(2.5, 0, 'HALF_TO_EVEN'), ROUND(3.5, 0, 'HALF_TO_EVEN'), ROUND(-0.125, 2, 'HALF_TO_EVEN'), ROUND(2.51, 0, 'HALF_TO_EVEN');
--> 2|4|-0.12|3
SELECT TRUNC(d, 'month'), NEXT_DAY(d, 'Sunday'), NEXT_DAY(d, 'mo'), PREVIOUS_DAY(d, 'Sunday'), TIME_SLICE(d, 4, 'month', 'END'), d + INTERVAL '1 day, 2 hours' FROM t WHERE x = 1;
--> 2026-01-01|2026-01-11|2026-01-05|2025-12-28|2026-05-01|2026-01-05 02:00:00
SELECT OBJECT_INSERT(OBJECT_CONSTRUCT('b', 1), 'a', 'x'), OBJECT_INSERT(OBJECT_CONSTRUCT('b', 1), 'b', 2, TRUE), OBJECT_DELETE(OBJECT_CONSTRUCT('a', 1, 'b', 2), 'a'), OBJECT_PICK(OBJECT_CONSTRUCT('a', 1, 'b', 2), 'a'), ARRAY_POSITION(7, ARRAY_CONSTRUCT(5, 7));
--> {"a":"x","b":1}|{"b":2}|{"b":2}|{"a":1}|1
SELECT p.index, p.value FROM mixed, LATERAL SPLIT_TO_TABLE(s, '.') p WHERE n = 12;
--> 1|5
--> 2|4
SELECT SEQ4() FROM TABLE(GENERATOR(ROWCOUNT => 2));
--> 0
--> 1
SELECT DISTINCT AVG(column1) OVER () FROM VALUES (2), (2), (4);
--> 2.666

-- TOP limits its own side of a set operation.
CREATE TABLE sevens AS SELECT 7 AS a FROM range(3);
SELECT count(*) FROM (SELECT TOP 1 a FROM sevens UNION ALL SELECT a FROM sevens);
--> 4
SELECT a FROM sevens UNION ALL SELECT TOP 1 a - 1 FROM sevens UNION ALL SELECT DISTINCT TOP 2 a + 1 FROM sevens ORDER BY a;
--> 6
--> 7
--> 7
--> 7
--> 8
SELECT '\ud83d\ude00' = chr(128512);
--> true
SELECT sha2();
--! SHA2 does not take 0 arguments
SELECT 1 precision;
--| precision
--> 1

-- A translation keeps to what DISTINCT and PIVOT allow.
CREATE TABLE tagged (k INT, tag VARCHAR, n INT, extra VARIANT);
INSERT INTO tagged (k, tag, n) VALUES (1, 'b', 1), (1, 'a', 1), (1, 'a', 2), (1, 'a', 2);
SELECT LISTAGG(DISTINCT tag, ',') WITHIN GROUP (ORDER BY tag) FROM tagged;
--> a,b
SELECT * FROM (SELECT k, tag, n FROM tagged) PIVOT (AVG(n) FOR tag IN ('a', 'b'));
--> 1|1.666667|1.000000
SELECT GREATEST(LEAST(GREATEST(1, n), 5), 0), LEAST(GREATEST(n, NULL), 3) FROM tagged WHERE tag = 'b';
--> 1|NULL
SELECT tag FROM tagged WHERE tag LIKE ANY ('b%', 'c%');
--> b
SELECT tag, SUM(n) n FROM tagged GROUP BY 1 HAVING n > 1;
--> a|5
SELECT OBJECT_AGG(NULLIF(tag, 'a'), n::VARIANT) FROM tagged;
--> {"b":1}

-- A midpoint keeps its digits.
SELECT MEDIAN(x), PERCENTILE_CONT(0.25) WITHIN GROUP (ORDER BY x DESC) FROM (SELECT 1::NUMBER AS x UNION ALL SELECT 2);
--> 1.500|1.750

-- Rows are compared value by value.
SELECT (1, NULL) = (1, NULL), (1, NULL) <> (2, NULL), (1, NULL) NOT IN ((1, 'a'), (5, 'x')), (5, 'x') IN ((1, 'a'), (5, 'x'));
--> NULL|true|NULL|true

SELECT '2024-03-09 23:30:00 -0500'::TIMESTAMP_TZ = TRY_TO_TIMESTAMP_TZ('2024-03-10 05:30:00.000 +01:00'), 'infinity'::DATE;
--> true|infinity

-- Exact division rounds half away from zero, and needs no room beyond its result.
SELECT -1 / 2000000, 1 / -3, 2 / 3, NULL::INT / 0;
--> -0.000001|-0.333333|0.666667|NULL
SELECT -0.000000000001 / 2, 2.000000000000 / -3, 1.0000000000000000000000000000000000000 / 3.0000000000000000000000000000000000000;
--> -0.000000000001|-0.666666666667|0.3333333333333333333333333333333333333
SELECT 1.000000000000 / (k - 1) FROM tagged;
--! Division by zero
SELECT n / k a, a / k b, b / k c, c / k d, d / k e, e / k f, f / k g, g / k h FROM tagged WHERE tag = 'b';
--| h
--> 1.000000000000
SELECT 99999999999999999999999999.000000000000 / 0.1;
--! more than 38 digits
