-- A name of Snowflake's without a rule is refused. DuckDB's own forms still work.
SELECT MINHASH(1, 2);
--! MINHASH is not supported in the snowflake dialect
SELECT UPPER(X'41');
--! UPPER does not take (BLOB)
SELECT DATEADD(day, 1);
--! DATEADD does not take 2
SELECT UPPER(missing);
--! missing
SELECT len([1, 2]), list_sum([1, 2]), log(100), contains([1], 1), array_contains([1], 1), regexp_replace('aa', 'a', 'b', 'g'), array_sort([1, 2], 'DESC'), [1] || [2], strftime(DATE '2029-01-02', '%d');
--> 2|3|2.0|true|true|bb|[2, 1]|[1, 2]|02
SELECT MAX(COLUMNS(*)), UPPER(COLUMNS('b')) FROM (SELECT 'x' AS b) GROUP BY ALL;
--> x|X

-- Text is counted in characters.
SELECT UPPER('straße ǆ'), LOWER('ΟΔΟΣ'), EDITDISTANCE('grün', 'grun'), EDITDISTANCE('abcd', '', 2), JAROWINKLER_SIMILARITY('święta', 'Swieta'), JAROWINKLER_SIMILARITY('', ''), REVERSE('añb'), OCTET_LENGTH('ñ'), UNICODE(''), UNICODE('ñ');
--> STRASSE Ǆ|οδος|1|2|77|0|bña|2|0|241
SELECT INITCAP('o''NEIL x=y élan_vital'), INITCAP('aqb c', 'q'), INITCAP('a B', ''), LENGTH(TRIM('\u00a0a ')), LTRIM('  a ') || '.', RTRIM('axx', 'x');
--> O'neil X=y Élan_Vital|AqB c|A b|2|a .|a
SELECT SUBSTR('añb', -2), SUBSTR('abc', -4), SUBSTR('abc', 0, 2), SUBSTR('abc', 2, -1), SUBSTR('abc', 2, NULL), LEFT('abc', -1), LPAD('abc', 2, ''), RPAD('a', 3, ''), INSERT('añb', 2, 1, '--');
--> ñb||ab||NULL||ab|a|a--b
SELECT SPLIT_PART('ab', '', 1), SPLIT_PART('ab', '', 2), SPLIT_PART('ab', '', -1), SPLIT_PART('a--b', '--', -2), SPLIT_PART('a.b', '.', 0), SPLIT_PART('a', NULL, 1), SPLIT('a', NULL), SPLIT('ab', '')[0];
--> ab||ab|a|a|NULL|NULL|ab
SELECT STRTOK(' a b'), STRTOK('a·b·', '·', 2), STRTOK('a.b', '', 1), STRTOK('', ''), STRTOK('a.b', '.', -1), STRTOK_TO_ARRAY('a,;b', ',;')::STRING, CHARINDEX('b', 'ñbñb', 3), POSITION('b' IN 'ñb');
--> a|b|a.b|NULL|NULL|["a","b"]|4|2
SELECT REGEXP_COUNT('ab', ''), REGEXP_REPLACE('ab', '', '-'), REGEXP_SUBSTR('ab', ''), '' RLIKE '', REGEXP_SUBSTR('a1b2', '\\d', 1, 1 + 1), REGEXP_SUBSTR('(a', '[(]a', 1, 1, 'e'), REGEXP_INSTR('ñ1b22', '\\d+', 3, 1, 1), REGEXP_REPLACE('a', 'a', 'x\\y');
--> 0|ab|NULL|true|2|(a|6|x\y
SELECT 'a_' LIKE ANY ('a^_', 'x') ESCAPE '^', 12.50 LIKE '%.50', PARSE_JSON('"a%"') LIKE 'a^%' ESCAPE '^';
--> true|true|true

-- Binary values are counted in bytes.
SELECT LENGTH(b), BIT_LENGTH(b), SUBSTR(b, 2, 1)::STRING, RIGHT(b, 1)::STRING, REVERSE(b)::STRING, LPAD(b, 4, X'00')::STRING, CONCAT(b, X'01')::STRING, (b || b)::STRING, POSITION(X'FF', b), STARTSWITH(b, X'C3') FROM (SELECT X'C3A9FF' AS b);
--> 3|24|A9|FF|FFA9C3|00C3A9FF|C3A9FF01|C3A9FFC3A9FF|3|true
SELECT MD5(X'C3A9') = MD5('é'), SHA1(X'FF') = SHA1('FF'), SHA2(X'C3A9') = SHA2('é'), LEFT(SHA2('', 512), 8), SHA2_BINARY('', 224)::STRING ILIKE SHA2('', 224), HEX_ENCODE(10), HEX_ENCODE('é', 0), BASE64_ENCODE(X'FBFF', 0, '-_');
--> true|false|true|cf83e135|true|3130|c3a9|-_8=
SELECT X'41' || 'A';
--! cannot mix binary values and text

-- A variant is its value.
SELECT LENGTH(v:s), REVERSE(v:s), REPEAT(v:s, v:n), TRANSLATE(v:s, 'a', 'b'), CHARINDEX('b', v:s), HEX_ENCODE(v:s), SQRT(v:n), POW(v:n, 2), -v:n, YEAR(v:d), DATEDIFF(day, v:d, '2029-03-06'), IFF(v:n, 1, 0)
FROM (SELECT PARSE_JSON('{"s": "ab", "n": 4, "d": "2029-03-04"}') AS v);
--> 2|ba|abababab|bb|2|6162|2.0|16.0|-4.0|2029|2|1

-- Numbers.
SELECT BOOLAND(2, 0.3), BOOLOR(0, 0.5), BOOLNOT(0), BITAND(12.4, '6'), BITSHIFTLEFT(-1, 40), BITSHIFTRIGHT(-8, 70), ROUND(SCALE => 1, EXPR => 2.25), TRUNC(1.99, 1), FACTORIAL(5), LOG(2, 8);
--> false|true|true|4|-1099511627776|-1|2.3|1.9|120|3.0
SELECT CEIL(135.135::FLOAT, 1), FLOOR(135.135::FLOAT, -1), CEIL(135.135, 1);
--> 135.2|130.0|135.2
SELECT SQRT(-1);
--! SQRT is not defined for -1
SELECT LN(0);
--! LN is not defined for 0

-- Dates.
SELECT '2019-02-28'::DATE + INTERVAL '1 day, 1 year', '2019-02-28'::DATE + INTERVAL '1 year, 1 day', '2029-03-31'::DATE - INTERVAL '1 d, 1 mm', '2029-01-01'::DATE + INTERVAL '90', '2029-01-01'::DATE + INTERVAL '1 q, 2 m';
--> 2020-03-01|2020-02-29|2029-02-28|2029-01-01 00:01:30|2029-04-01 00:02:00
SELECT DATE_TRUNC(hour, '10:59:00'::TIME), DATEADD(hour, 15, '10:00'::TIME), TRUNC('2029-03-04'::DATE, month), DATEADD(day, 1.5::FLOAT, '03/04/2029'), TIME_FROM_PARTS(1, 2, 3, 4000), ADD_MONTHS('2029-02-28 10:00'::TIMESTAMP, 1),
       DATE_PART(epoch_millisecond, '1969-12-31 23:59:59.9995'::TIMESTAMP);
--> 10:00:00|01:00:00|2029-03-01|2029-03-06 00:00:00|01:02:03.000004|2029-03-31 10:00:00|-1
SELECT DATEADD(day, 1, '10:00'::TIME);
--! takes hours or a smaller unit
SELECT NEXT_DAY('2029-03-04'::DATE, 'someday');
--! not a day of the week

-- Aggregates.
CREATE TABLE parcels (id INT, kg NUMBER(4, 3), f FLOAT, label STRING);
INSERT INTO parcels VALUES (1, 0.125, 10, 'a'), (2, 0.375, 9, NULL), (3, 0.875, 10, 'c');
SELECT APPROX_PERCENTILE(kg, 0.5), CORR(id, 1), REGR_SLOPE(id, 1), MAX_BY(label, id, 2)::STRING, LISTAGG(DISTINCT f, '+') WITHIN GROUP (ORDER BY f), PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY kg), COUNT_IF(id > 1) FROM parcels;
--> 0.375|NULL|NULL|["c",null]|9+10|0.375|2
SELECT OBJECT_AGG(label, id) OVER (PARTITION BY f) FROM parcels WHERE id > 0 QUALIFY id < 3;
--> {"a":1,"c":3}
--> {}
CREATE TABLE many AS SELECT * FROM range(5000);
SELECT APPROX_COUNT_DISTINCT(range), (SELECT COUNT(*) BETWEEN 800 AND 1200 FROM many SAMPLE (20)), (SELECT COUNT(*) BETWEEN 800 AND 1200 FROM many m TABLESAMPLE SYSTEM (20) SEED (1)), (SELECT COUNT(*) FROM many SAMPLE ROW (7 ROWS)) FROM many;
--> 5000|true|true|7

-- A CTE that reads its own name after its first branch is recursive.
WITH many (range) AS (SELECT MAX(range) FROM many UNION ALL SELECT 4997 UNION ALL SELECT range + 1 FROM many WHERE range < 5000) SELECT COUNT(*) FROM many;
--> 6
WITH parcels AS (SELECT id FROM parcels UNION ALL SELECT 9) SELECT COUNT(*) FROM parcels;
--> 4

-- UNPIVOT gives names in capitals, unless they are quoted.
SELECT LISTAGG(m, ' ') WITHIN GROUP (ORDER BY v) FROM (SELECT 1 AS jan, 2 AS "Feb", 3 AS mar, 4 AS apr) UNPIVOT INCLUDE NULLS (v FOR m IN (jan, "Feb", mar AS march, apr "april"));
--> JAN Feb MARCH april

-- Names match in any case.
SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'PUBLIC' AND table_name IN ('PARCELS') AND column_name LIKE 'K%' AND CURRENT_SCHEMA() = 'PUBLIC';
--> parcels|kg

-- Variants stand for their values in formats, rows and every kind of order.
SELECT TO_CHAR(PARSE_JSON('1234'), '9,999') = ' 1,234', TO_CHAR(PARSE_JSON('"2031-07-04"'), 'YYYY');
--> true|2031
SELECT (PARSE_JSON('9'), 1) < (PARSE_JSON('10'), 1);
--> true
SELECT k FROM (SELECT PARSE_JSON(column1) AS k FROM VALUES ('10'), ('9') ORDER BY ALL LIMIT 1);
--> 9
SELECT PERCENTILE_DISC(0) WITHIN GROUP (ORDER BY PARSE_JSON(column1))::INT FROM VALUES ('10'), ('9');
--> 9
SELECT SUM(column1) = 3.5 FROM VALUES (1), ('2.5');
--> true

-- DuckDB's arrows and lambdas work inside translated expressions.
SELECT (doc->'a')::INT + 1, list_reduce([1, 2, 3], (a, b) -> a + b), REDUCE([1, 2, 3], 10, (a, b) -> a + b)
FROM (SELECT PARSE_JSON('{"a": 1}') AS doc);
--> 2|6|16

-- Equal numbers have one hash, whatever their types.
SELECT HASH(-1) = HASH(-1.0), HASH(-1) = HASH(-1::FLOAT), HASH(-1, 'a') = HASH(-1::NUMBER(5, 3), 'a'), HASH(1.5) = HASH(1.500), HASH(1.5) = HASH(1.5::FLOAT), HASH(1e20::FLOAT) = HASH(100000000000000000000), HASH(PARSE_JSON('2.0')) = HASH(PARSE_JSON('2e0'));
--> true|true|true|true|true|true|true
SELECT HASH(1), HASH(1.5) = HASH(2), HASH(1.5) = HASH(1.6), HASH(NULL::FLOAT) = HASH(NULL), HASH('NaN'::FLOAT) = HASH('inf'::FLOAT);
--> 2358998009538179176|false|false|true|false

-- Later occurrences and groups.
SELECT REGEXP_INSTR(s, 'nevermore\\d'), REGEXP_INSTR(s, 'nevermore\\d', 5), REGEXP_INSTR(s, 'nevermore\\d', 1, 3), REGEXP_INSTR(s, 'nevermore\\d', 1, 3, 1), REGEXP_INSTR(s, 'nevermore', 1, 4)
FROM (SELECT 'nevermore1, nevermore2, nevermore3.' AS s);
--> 1|13|25|35|0
SELECT REGEXP_INSTR(s, 'the\\W+\\w+', 1, 2), REGEXP_INSTR(s, 'the\\W+(\\w+)', 1, 2, 0, 'e'), REGEXP_INSTR(s, 'THE\\W+(\\w+) (of)', 1, 1, 1, 'i', 2), REGEXP_REPLACE(s, 'times', 'days', 1, 2), REGEXP_REPLACE(s, 'times', 'days', 1, 3) = s, REGEXP_INSTR(NULL, 'a', 1, 2)
FROM (SELECT 'It was the best of times, it was the worst of times.' AS s);
--> 34|38|19|It was the best of times, it was the worst of days.|true|NULL
SELECT REGEXP_INSTR('ab', '(a)*b', 1, 1, 0, 'e');
--! cannot place a group

-- Numbers, bits and vectors.
SELECT GETBIT(11, 100), GETBIT(11, 3), GETBIT(11, 2), WIDTH_BUCKET(290000, 200000, 600000, 4), WIDTH_BUCKET(700000, 200000, 600000, 4), ROUND(HAVERSINE(40.7127, -74.0059, 34.0500, -118.2500), 3), REGR_VALX(NULL, 10), REGR_VALY(1, 10);
--> 0|1|0|1|5|3936.385|NULL|1.0
SELECT BITAND_AGG(n), BITOR_AGG(n), BITXOR_AGG(n), BOOLXOR_AGG(n = 12) FROM VALUES (12), (14), (NULL) AS v (n);
--> 12|14|2|true
SELECT min(u) >= 1, max(u) <= 3, count(DISTINCT s), max(length(r)) FROM (SELECT UNIFORM(1, 3, RANDOM()) AS u, SEQ4() AS s, RANDSTR(5, RANDOM()) AS r FROM TABLE(GENERATOR(ROWCOUNT => 50)));
--> true|true|50|5

-- Text, addresses and digests.
SELECT SOUNDEX('I love rock and roll music.'), SOUNDEX('Pfister'), SOUNDEX_P123('Pfister'), RTRIMMED_LENGTH(' ABCD '), UUID_STRING('fe971b24-9572-4005-b22f-351e9c09274d', 'foo');
--> I416|P236|P123|5|dc0b6f65-fca6-5b4b-9d37-ccc3fde1f3e2
SELECT u:host::VARCHAR, u:port::VARCHAR, u:path::VARCHAR, u:parameters.user::VARCHAR FROM (SELECT PARSE_URL('http://example.int:4345/hello.php?user=1') AS u);
--> example.int|4345|hello.php|1
SELECT i:ipv4::INT, i:ipv4_range_start::INT, i:ipv4_range_end::INT FROM (SELECT PARSE_IP('192.168.242.188/24', 'INET') AS i);
--> 3232297660|3232297472|3232297727
SELECT MD5_NUMBER_LOWER64('Snowflake'), MD5_NUMBER_UPPER64('Snowflake'), TRY_HEX_DECODE_STRING('zz'), TRY_BASE64_DECODE_STRING('U25vd2ZsYWtl');
--> 9203306159527282910|17145559544104499780|NULL|Snowflake

-- Arrays and objects.
SELECT ARRAY_FLATTEN([[1, 2], [3]]), ARRAY_INSERT([0, 1, 2, 3], -1, 'x'), ARRAY_REMOVE_AT([2, 5, 7], -1), ARRAY_MAX([20, 0, NULL, 10]), ARRAY_GENERATE_RANGE(5, 25, 10);
--> [1,2,3]|[0,1,2,"x",3]|[2,5]|20|[5,15]
SELECT ARRAYS_TO_OBJECT(['a', 'b'], [1, 2]), ARRAYS_ZIP([1], ['x']), GET_IGNORE_CASE({'Aa': 1}, 'aA'), AS_INTEGER(PARSE_JSON('"1"')), CHECK_JSON('{}');
--> {"a":1,"b":2}|[{"$1":1,"$2":"x"}]|1|NULL|NULL
SELECT TRANSFORM([1, 2], a INT -> a * 2), FILTER([1, 2, 3], a -> a > 1), REDUCE([1, 2, 3], 0, (sum, a) -> sum + a);
--> [2, 4]|[2, 3]|6
