SET dialect = 'singdata';

-- A function of Singdata's that has no translation does not reach DuckDB's.
SELECT murmurhash3_32('a');
--! MURMURHASH3_32 is not supported in the singdata dialect
SELECT split('a,b', ',', 1);
--! SPLIT does not take 3 arguments
SELECT from_json('[1]', 'array<binary>');
--! FROM_JSON cannot read a value of type binary
-- DuckDB's own forms collide with nothing.
SELECT format('{}!', 1), date_sub('day', DATE '2027-01-01', DATE '2027-01-03'), array_prepend(0, [1]), array_aggregate([1, 2], 'sum'), length([1]), regexp_replace('aa', 'a', 'b', 'c');
--> 1!|2|[0, 1]|3|1|ba
SELECT min(COLUMNS(*)) FROM (SELECT 1 AS a, 'x' AS b);
--> 1|x

-- Numbers
SELECT LN(0), LN(-1), LOG(0), LOG10(-5), LOG2(8), LOG(2, 0), LOG(2, 16), FLOOR(9007199254740993), CEIL(12.341, 2), FLOOR(1234.5, -1), ISNAN(NULL), SQRT('16'), PMOD(-7, 4);
--> NULL|NULL|NULL|NULL|3.0|NULL|4.0|9007199254740993|12.35|1230|false|4.0|1

-- Text and bytes
SELECT LENGTH('año'), LENGTH(BINARY('año')), OCTET_LENGTH('año'), HEX(SUBSTR(X'00FF41', 2, 1)), HEX(SUBSTR(X'00FF41', -1)), HEX(CONCAT(X'00', X'FF')), BASE64('é'), UNHEX('zz'), HEX(255);
--> 3|4|4|FF|41|00FF|w6k=|NULL|FF
SELECT LEFT(SHA2(X'FF', 256), 8), SHA2('é', 0) = SHA256('é'), LEFT(MD5(X'FF'), 8), MD5(1e7) = MD5('1.0E7');
--> a8100ae6|true|00594fd4|true
SELECT UPPER('groß'), LENGTH(TRIM(' \u00a0a ')), HEX(REVERSE('e\u0301')), REVERSE('año'), CHR(-1), CHAR(233), RPAD('a', 3, '') || '.', LPAD('abc', 2), REPLACE('a-b', '-');
--> GROSS|2|CC8165|oña||é|a  .|ab|ab
SELECT LOCATE('a', 'ba', 0), LOCATE('a', 'aba', -1), LOCATE('a', 'aba', 2), LOCATE(NULL, 'a', 0), SPLIT_PART('fern', '', 1), SPLIT_PART('a,b', ',', -1), SPLIT('a', NULL);
--> 0|0|3|NULL||b|NULL
SELECT SPLIT_PART('a,b', ',', 0);
--! counts parts from 1
SELECT URL_ENCODE('a b*~é'), URL_DECODE('a+b%2B'), FORMAT('%s=%03d, %.1f%% %s', 1.5, 7, 2.3, NULL), FORMAT('{"a": %d}', 1);
--> a+b*%7E%C3%A9|a b+|1.5=007, 2.3% null|{"a": 1}
SELECT REGEXP_REPLACE('aba', 'a', 'x', 0), REGEXP_REPLACE('aba', 'a', 'x', 9), REGEXP_EXTRACT_ALL('a1b22', '[0-9]+'), REGEXP_EXTRACT_ALL('a1b22', '([a-z])[0-9]');
--> xbx|aba|[1, 22]|[a, b]

-- Dates
SET timezone = 'Asia/Shanghai';
SELECT HOUR('2027-03-04T20:00:00Z'), DAY('2027-03-04 23:00:00-05:00'), TO_TIMESTAMP('2027-03-04T20:00:00Z'), TO_TIMESTAMP(0), TO_TIMESTAMP_NTZ('2027-03-04T20:00:00Z'), FROM_UNIXTIME(0, 'yyyy/M/d H');
--> 4|5|2027-03-05 04:00:00|1970-01-01 08:00:00|2027-03-04 20:00:00|1970/1/1 8
SELECT TO_DATE('2027/03/04'), TO_DATE('2027-02-30'), TO_DATE('infinity', 'yyyy'), TO_DATE('27-03-04', 'yyyy-MM-dd'), TO_DATE('04/03/71', 'dd/MM/yy'), TO_TIMESTAMP('04-03 10', 'dd-MM HH'), TO_TIMESTAMP('soon');
--> NULL|NULL|NULL|NULL|2071-03-04|1970-03-04 10:00:00|NULL
SELECT UNIX_TIMESTAMP('1970-01-01 08:01:00'), UNIX_TIMESTAMP('1970-01-01T00:02Z', "yyyy-MM-dd'T'HH:mmXXX"), UNIX_TIMESTAMP('never'), UNIX_TIMESTAMP(DATE '1970-01-02');
--> 60|120|NULL|57600
SELECT DATE_FORMAT(TIMESTAMP '2027-03-04 00:06:07.123456', "EE D Q h:m:s.SSSS a kk 'o''clock' 100% XXX Z");
--> Thu 63 1 12:6:7.1234 AM 24 o'clock 100% +08:00 +0800
SELECT DATE_FORMAT(DATE '2027-03-04', 'MMMMM');
--! 'MMMMM'
SELECT MONTHS_BETWEEN('2027-03-15', '2027-01-14'), MONTHS_BETWEEN('2027-03-31', '2027-02-28', false), DATE_ADD('9999-12-31', 1), ADD_MONTHS('9999-11-30', 1), DATE_SUB(NULL, 1), NEXT_DAY('2027-03-04', 'thursday'), NEXT_DAY('2027-03-04', 'Fri'), NEXT_DAY('2027-03-04', 'month');
--> 2.03225806|1.0|NULL|9999-12-30|NULL|2027-03-11|2027-03-05|NULL
SELECT EXTRACT(DAYOFWEEK FROM DATE '2027-03-07'), EXTRACT(DAYOFWEEK_ISO FROM DATE '2027-03-07'), WEEKDAY('2027-03-07'), TRUNC('2027-03-07', 'MM');
--> 1|7|6|2027-03-01

-- Arrays and maps
SELECT ARRAY_DISTINCT(ARRAY(3, NULL, 1, 3, NULL, 2)), ARRAY_INTERSECT(ARRAY(4, NULL, 2, 4, 1), ARRAY(2, 4, NULL)), ARRAY_PREPEND(ARRAY(1), 0), ARRAY_APPEND(CAST(NULL AS ARRAY<INT>), 1), CONCAT(ARRAY(1), CAST(NULL AS ARRAY<INT>)), FLATTEN(ARRAY(ARRAY(1), NULL));
--> [3, NULL, 1, 2]|[4, NULL, 2]|[0, 1]|NULL|NULL|NULL
SELECT FILTER(ARRAY(5, 6, 7), (x, i) -> i < 1), TRANSFORM(ARRAY(5, 6), (x, i) -> x * i), ARRAY_AGGREGATE(ARRAY(5, 6), 1, (total, x) -> total + x), SORT_ARRAY(ARRAY(1, NULL, 2), false), REVERSE(ARRAY(1, 2));
--> [5]|[0, 6]|12|[NULL, 2, 1]|[2, 1]
SELECT ARRAY_JOIN(ARRAY(CAST(NULL AS STRING)), ',') = '', ARRAY_JOIN(ARRAY('a', NULL), ',', '?'), ELEMENT_AT(MAP(1, 'a'), 1), ELEMENT_AT(MAP(1, 'a'), 2), ELEMENT_AT(ARRAY(5, 6), -1), SIZE(MAP(1, 2)), CARDINALITY(ARRAY(1, 2)), MAP('a', 1, 'b', 2, 'a', 3), MAP_CONCAT(MAP(1, 2), NULL);
--> true|a,?|a|NULL|6|1|2|{a=3, b=2}|NULL

-- JSON
SELECT PARSE_JSON('{oops'), GET_JSON_OBJECT('{oops', '$.a'), GET_JSON_OBJECT('{"a.b": 1}', "$['a.b']"), GET_JSON_OBJECT('[{"n": "x"}, {"n": "y"}]', '$[*].n'), JSON_EXTRACT(JSON '[1, 2]', '$[*]')['1'], JSON_EXTRACT(JSON '[1, 2]', '$[*]');
--> NULL|NULL|1|["x","y"]|NULL|[1,2]
SELECT JSON_TYPE(JSON '1'), JSON_TYPE(JSON '"a"'), JSON_TYPE(JSON 'null'), JSON_TYPE(NULL), STRING(TO_JSON('a')), JSON_ARRAY(1.5, 1.5D), JSON_OBJECT('t', TIMESTAMP '2027-03-04 05:06:07'), JSON_NORMALIZE('[');
--> JSON_INTEGER|JSON_STRING|JSON_NULL|NULL|"a"|["1.5",1.5]|{"t":"2027-03-04 05:06:07"}|NULL
SELECT JSON_CONTAINS(JSON '{"a": {"b": 1}}', JSON '{"b": 1}'), JSON_CONTAINS(JSON '{"a": {"b": 1}}', JSON '{"b": 1}', '$.a'), JSON_CONTAINS(JSON '[1, 2, 3]', JSON '[3, 1]'), JSON_CONTAINS(JSON '[{"a": 1}, {"b": 2}]', JSON '{"a": 1, "b": 2}'), JSON_CONTAINS(NULL, JSON '1');
--> false|true|true|true|NULL

-- Aggregates, which also refresh incrementally
CREATE TABLE bids (who STRING, price DECIMAL(4, 1));
INSERT INTO bids VALUES ('ann', 1.0), ('ann', 1.1), (NULL, 9.9), ('bo', 0.1);
CREATE DYNAMIC TABLE summary TARGET_LAG = '1 hour' AS
SELECT MAX_BY(who, price) AS top, MIN_BY(who, price) AS least, MEDIAN(price) AS middle, COUNT_IF(price IS NULL) AS unpriced, CORR(price, 1) AS tie, APPROX_COUNT_DISTINCT(who) AS bidders FROM bids;
SELECT * FROM summary;
--> NULL|bo|1.05|0|NULL|2
DELETE FROM bids WHERE who IS NULL;
REFRESH DYNAMIC TABLE summary;
--| refresh_action
--> INCREMENTAL
SELECT top, middle FROM summary;
--> ann|1.0
SELECT COUNT_IF(NULL), TO_JSON(APPROX_TOP_K(who, 1)), FIRST_VALUE(price) WITHIN GROUP (ORDER BY price), WM_CONCAT('-', 1e7) FROM bids;
--> 0|[{"value":"ann","count":2}]|0.1|1.0E7-1.0E7-1.0E7
SELECT NTH_VALUE(v, 1, true) OVER (ORDER BY n ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) FROM VALUES (1, NULL), (2, 8) AS given (n, v);
--> 8
--> 8
SELECT HISTOGRAM(price)['1.1'], typeof(HISTOGRAM(price)), SIGN(MIN(price)), ISNAN(ACOS(2)), JSON_VALID('"1"'), JSON_VALID('[1]'), LEFT(SHA2('é', 512), 8) FROM bids;
--> 1|map<string,string>|1.0|true|false|true|9e2ad286

-- Tables
SELECT SUM(n) FROM (SELECT ARRAY(ARRAY(1, 2), ARRAY(4)) AS grid), UNNEST(grid) AS cells (n);
--> 7
CREATE TABLE seeds AS SELECT * FROM range(10000);
SELECT COUNT(*) BETWEEN 1600 AND 2400 FROM seeds TABLESAMPLE ROW (20);
--> true

-- Rounding, bits and conditions
SELECT BROUND(3.15, 1), BROUND(3.25, 1), BROUND(-2.5), BROUND(3141592, -3), BROUND(12250, -2), BROUND(123.456, -1), BROUND(0.25D, 1), BROUND(0.35D, 1), BROUND(250D, -2), BROUND(0.5D), BROUND(0.004D, 1), BROUND(NULL);
--> 3.2|3.2|-2|3142000|12200|120|0.2|0.4|200.0|0.0|0.0|NULL
SELECT E(), CSC(1), CSC(0), EXP2(3), EXPM1(1e-20), LOG1P(0.1), LOG1P(-2), ERF(0), TGAMMA(5), HYPOT(3, 4), HYPOT(3, NULL), NEGATIVE(-2), POSITIVE(2), BITNOT(0);
--> 2.718281828459045|1.1883951057781212|inf|8.0|1e-20|0.09531017980432487|NULL|0.0|24.0|5.0|NULL|2|2|-1
SELECT SHIFTLEFT(n, 2), SHIFTRIGHT(n, 2), SHIFTRIGHTUNSIGNED(n, 2), SHIFTRIGHTUNSIGNED(CAST(n AS BIGINT), 60), SHIFTLEFT(1L, 40), SHIFTLEFT(n, NULL), SHIFTLEFT(NULL, 2), BROUND(n + 0.5) FROM VALUES (-4) AS given (n);
--> -16|-1|1073741823|15|1099511627776|NULL|NULL|-4
SELECT MULTIIF(n >= 90, 'A', n >= 80, 'B'), MULTIIF(n >= 90, 'A', 'other'), IF(n > 100, RAISE_ERROR('too high'), n) FROM VALUES (85), (NULL) AS given (n);
--> B|other|85
--> NULL|other|NULL
SELECT RAISE_ERROR(CONCAT('row ', n)) FROM VALUES (1) AS given (n);
--! row 1

-- Searching, masking and splitting text
SELECT CONV('100', 2, 10), CONV('1A', 16, 10), CONV(255, 10, 16), CONV('-10', 16, -10), CONV('-1', 10, 16), CONV('1', 1, 10), CRC32('Spark'), CRC32(X'FF'), LEFT(SHA224('hello'), 8), LEFT(SHA384('hello'), 8), LEFT(SHA512('hello'), 8);
--> 4|26|FF|-16|FFFFFFFFFFFFFFFF|NULL|1557323817|4278190080|ea09ae9c|59e17487|9b71d224
SELECT FIND_IN_SET('β', s), FIND_IN_SET('', s), REGEXP_COUNT(s, ','), REGEXP_INSTR(s, 'β|γ'), REGEXP_INSTR(s, 'z'), SPLIT_BY_STRING(s, ',,'), IS_ASCII(s), IS_UTF8(s), MASK_INNER(s, 1, 2), MASK_OUTER(s, 1, 2, '*'), CRC32(s) > 0 FROM VALUES ('α,β,,γ'), (NULL) AS given (s);
--> 2|0|3|3|0|['α,β', γ]|false|true|αXXX,γ|*,β,**|true
--> NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
SELECT MASK_INNER('This is a string', 1, 5), MASK_OUTER('alice@example.com', 5, 0), MASK_INNER('abc', 2, 2), MASK_OUTER('abc', 2, 2), MASK_INNER('abc', 1, NULL), IS_UTF8(X'FF'), IS_UTF8(NULL), REGEXP_COUNT('2024-10-28', '\\d+'), REGEXP_INSTR('hello', 'h');
--> TXXXXXXXXXXtring|XXXXX@example.com|abc|XXX|NULL|false|NULL|3|1
SELECT PARSE_URL(u, 'HOST'), PARSE_URL(u, 'PATH'), PARSE_URL(u, 'QUERY'), PARSE_URL(u, 'REF'), PARSE_URL(u, 'PROTOCOL'), PARSE_URL(u, 'FILE'), PARSE_URL(u, 'QUERY', 'key') FROM VALUES ('http://me@example.org:80/path?monkey=1&key=value#ref'), ('/a'), (NULL) AS given (u);
--> example.org|/path|monkey=1&key=value|ref|http|/path?monkey=1&key=value|value
--> NULL|/a|NULL|NULL|NULL|/a|NULL
--> NULL|NULL|NULL|NULL|NULL|NULL|NULL
SELECT STR_TO_MAP(s), STR_TO_MAP('a/1;b/', ';', '/')['b'] = '' FROM VALUES ('a:1,b:2:3,c'), (NULL) AS given (s);
--> {a=1, b='2:3', c=NULL}|true
--> NULL|true

-- Date arithmetic, zones and other systems' formats
SELECT ADD_DAYS(d, 10), ADDDATE(d, -3), ADD_YEARS(d, 3), SUB_DAYS(d, 3), SUBDATE(d, 7), SUBDATE(d, INTERVAL 1 MONTH), TOYYYYMMDD(d), YEAROFWEEK(d), DAYS_DIFF(d, '2020-05-01'), WEEKS_DIFF(d, '2020-05-01') FROM VALUES ('2020-05-31'), (NULL) AS given (d);
--> 2020-06-10|2020-05-28|2023-05-31|2020-05-28|2020-05-24|2020-04-30|20200531|2020|30|4
--> NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
SELECT YEARS_DIFF('2024-12-31', '2024-01-01'), MONTHS_DIFF('2024-01-01', '2025-03-01'), DAYS_DIFF('2024-01-01 18:00:00', '2024-01-01'), HOURS_DIFF(DATE '2024-01-02', '2024-01-01'), MINUTES_DIFF('2024-01-01', '2024-01-01 00:01:30'), SECONDS_DIFF('2024-01-01 00:01:30', '2024-01-01'), MILLISECONDS_DIFF('2024-01-01 00:00:01.5', '2024-01-01'), YEAROFWEEK('2027-01-01'), TOYYYYMMDD('soon');
--> 0|-14|0|24|-1|90|1500|2026|NULL
SELECT YEARS(t), MONTHS(t), DAYS(t), HOURS(t), TO_START_OF_INTERVAL(t, INTERVAL 5 MINUTE), TO_START_OF_INTERVAL(t, INTERVAL 3 MONTH) FROM VALUES (TIMESTAMP_NTZ '2020-08-09 03:04:05'), (TIMESTAMP_NTZ '1969-12-31 23:59:59'), (NULL) AS given (t);
--> 50|607|18483|443595|2020-08-09 03:00:00|2020-07-01 00:00:00
--> -1|-1|-1|-1|1969-12-31 23:55:00|1969-10-01 00:00:00
--> NULL|NULL|NULL|NULL|NULL|NULL
SELECT TO_START_OF_INTERVAL('2020-08-09', INTERVAL 7 MINUTE);
--! divides a day or a year
SELECT STRING(FROM_UTC_TIMESTAMP('2022-01-01 03:21:00', z)), STRING(TO_UTC_TIMESTAMP('2017-07-14 10:30:00', z)), CONVERT_TIMEZONE('UTC', z, '2022-01-01') FROM VALUES ('America/New_York'), ('+05:30'), (NULL) AS given (z);
--> 2021-12-31 22:21:00|2017-07-14 14:30:00|2021-12-31 19:00:00
--> 2022-01-01 08:51:00|2017-07-14 05:00:00|2022-01-01 05:30:00
--> NULL|NULL|NULL
SELECT CONVERT_TIMEZONE('Asia/Tokyo', 1674681600), CONVERT_TIMEZONE('UTC', 'Asia/Shanghai', 1674681600), STRING(TIMESTAMP_SECONDS(1695364065L)), STRING(TIMESTAMP_MILLIS(1695364188456)), STRING(TIMESTAMP_MICROS(1)), TO_UNIX_TIMESTAMP_MS('2022-02-01 10:23:32.1239'), TO_UNIX_TIMESTAMP_US(TIMESTAMP '2022-02-01 10:23:32.123');
--> 2023-01-26 06:20:00|2023-01-26 13:20:00|2023-09-22 14:27:45|2023-09-22 14:29:48.456|1970-01-01 08:00:00.000001|1643682212123|1643682212123000
SELECT STRING(MAKE_DT_INTERVAL(1, 2, 3, 4.5)), STRING(MAKE_DT_INTERVAL(5)), STRING(MAKE_YM_INTERVAL(2, 3)), MAKE_YM_INTERVAL(NULL, 6);
--> 1 02:03:04.500000000|5 00:00:00.000000000|2-3|NULL
SELECT DATE_FORMAT_MYSQL(t, '%W %D %M %Y %H:%i:%s %x-%v 5%%'), DATE_FORMAT_PG(t, 'YYYY-MM-DD HH24:MI:SS D'), STR_TO_DATE_MYSQL(t, '%Y-%m-%d %T') FROM VALUES ('2023-03-22 13:45:00'), (NULL) AS given (t);
--> Wednesday 22nd March 2023 13:45:00 2023-12 5%|2023-03-22 13:45:00 4|2023-03-22 13:45:00
--> NULL|NULL|NULL
SELECT STR_TO_DATE_MYSQL('2024-07-29', '%Y-%m-%d'), STR_TO_DATE_MYSQL('20130101 1130', '%Y%m%d %h%i'), STR_TO_DATE_MYSQL('20130101 1230', '%Y%m%d %h%i'), STR_TO_DATE_MYSQL('2024-02-30', '%Y-%m-%d');
--> 2024-07-29|2013-01-01 11:30:00|2013-01-01 00:30:00|NULL
SELECT DATE_FORMAT_MYSQL('2024-07-29', '%U');
--! '%U'

-- Arrays as sets and as sequences
SELECT ARRAY_COMPACT(a), ARRAY_EXCEPT(a, ARRAY(3)), ARRAY_EXCEPT(ARRAY(5, NULL), a), ARRAY_UNION(a, ARRAY(5, 1)), ARRAY_REMOVE(a, 2), ARRAY_SORT_REVERSE(a), ARRAYS_OVERLAP(a, ARRAY(3)), ARRAYS_OVERLAP(a, ARRAY(9)), SLICE(a, 2, 2), SLICE(a, -2), TO_JSON(ARRAYS_ZIP(SLICE(a, 1, 1), ARRAY('x', 'y'))) FROM VALUES (ARRAY(2, NULL, 3, 2)), (NULL) AS given (a);
--> [2, 3, 2]|[2, NULL]|[5]|[2, NULL, 3, 5, 1]|[NULL, 3]|[3, 2, 2, NULL]|true|NULL|[NULL, 3]|[3, 2]|[{"0":2,"1":"x"},{"0":null,"1":"y"}]
--> NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
SELECT ARRAY_REPEAT('a', 2), ARRAY_REPEAT(1, -1), ARRAY_REPEAT(1, NULL), ARRAY_REMOVE(ARRAY(1), NULL), ARRAYS_OVERLAP(ARRAY(), ARRAY(1, NULL)), ARRAYS_OVERLAP(ARRAY(2), ARRAY(1)), SLICE(ARRAY(1, 2), -3, 2), SLICE(ARRAY(1, 2), 3, 1), SLICE(ARRAY(1, 2), 1, 0), SLICE(ARRAY(1, 2), 1, NULL);
--> [a, a]|[]|NULL|NULL|false|false|[]|[]|[]|NULL
SELECT SEQUENCE(-2, n), SEQUENCE(n, 0), SEQUENCE(-2, n, 3) FROM VALUES (2), (NULL) AS given (n);
--> [-2, -1, 0, 1, 2]|[2, 1, 0]|[-2, 1]
--> NULL|NULL|NULL
SELECT SEQUENCE(DATE '2027-01-31', DATE '2027-03-31', INTERVAL 1 MONTH), SEQUENCE(DATE '2027-01-02', DATE '2027-01-01'), STRING(SEQUENCE(TIMESTAMP '2020-10-10 00:00:00', TIMESTAMP '2020-10-12 00:00:00', INTERVAL 36 HOUR)), TYPEOF(SEQUENCE(1, 2));
--> [2027-01-31, 2027-02-28, 2027-03-31]|[2027-01-02, 2027-01-01]|[2020-10-10 00:00:00, 2020-10-11 12:00:00]|array<int>
SELECT SEQUENCE(1, 5, 0);
--! needs a step
SELECT SEQUENCE(DATE '2027-01-01', DATE '2027-01-02', INTERVAL 0 DAY);
--! needs a step that leads
SELECT SEQUENCE(DATE '2027-01-01', DATE '2027-01-02', INTERVAL 12 HOUR);
--! whole days

-- Maps and lambdas
SELECT MAP_CONTAINS_KEY(m, 1), MAP_EQUAL(m, MAP(2, NULL, 1, 'a')), MAP_EQUAL(m, MAP(1, 'a', 2, 'b')), MAP_EXCEPT(m, MAP(2, NULL, 1, 'b')), MAP_FILTER(m, (k, v) -> k > n), TRANSFORM_KEYS(m, (k, v) -> k + n), TRANSFORM_VALUES(m, (k, v) -> CONCAT(v, k)), MAP_ZIP_WITH(m, MAP(3, 'c', 1, 'A'), (k, x, y) -> CONCAT(x, y)), MAP_FROM_ARRAYS(MAP_KEYS(m), ARRAY(5, 6)) FROM VALUES (MAP(1, 'a', 2, NULL), 1), (NULL, 1) AS given (m, n);
--> true|true|false|{1=a}|{2=NULL}|{2=a, 3=NULL}|{1=a1, 2=NULL}|{1=aA, 2=NULL, 3=NULL}|{1=5, 2=6}
--> NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
SELECT FORALL(a, x -> x > 0), FORALL(a, x -> x > 1 AND x < 9), FORALL(a, x -> NULLIF(x, 1) > 0), ZIP_WITH(a, ARRAY(2, 3, 4), (x, y) -> x * y), ARRAY_SORT_BY_KEY(a, x -> -x) FROM VALUES (ARRAY(1, 2)), (NULL) AS given (a);
--> true|false|NULL|[2, 6, NULL]|[2, 1]
--> NULL|NULL|NULL|NULL|NULL
SELECT ARRAY_SORT_BY_KEY(ARRAY('cherry', 'apple', 'banana', 'date'), x -> LENGTH(x)), TRANSFORM_VALUES(MAP(1, ARRAY(1, 2)), (k, v) -> ZIP_WITH(v, v, (x, y) -> x + y + k));
--> [date, apple, cherry, banana]|{1=[3, 5]}
SELECT MAP_FILTER(MAP(1, 2), k -> k > 0);
--! needs a lambda with 2 parameters

-- Typed values in JSON
SELECT JSON_EXTRACT_INT(j, '$.n'), JSON_EXTRACT_BIGINT(j, '$.none'), JSON_EXTRACT_DOUBLE(j, '$.n'), JSON_EXTRACT_FLOAT(j, '$.gone'), JSON_EXTRACT_BOOLEAN(j, '$.n'), JSON_EXTRACT_DATE(j, '$.t'), STRING(JSON_EXTRACT_TIMESTAMP(j, '$.t')), JSON_EXTRACT_TIMESTAMP_NTZ(j, '$.t'), JSON_LENGTH(j), JSON_LENGTH(j['a']), JSON_LENGTH(j['n']), JSON_ARRAY_GET(j['a'], 0), JSON_ARRAY_GET(j['a'], 5) FROM VALUES (JSON '{"n": 1, "none": null, "t": "2024-01-15 12:00:00", "a": ["x", 2]}'), (NULL) AS given (j);
--> 1|NULL|1.0|NULL|true|2024-01-15|2024-01-15 12:00:00|2024-01-15 12:00:00|4|2|1|"x"|NULL
--> NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL|NULL
SELECT JSON_MINIFY('{ "a b": 1.10, "c": [ "\\" " ] }'), JSON_MINIFY(NULL), JSON_UNQUOTE('"hello"'), JSON_UNQUOTE('hello'), JSON_UNQUOTE(NULL);
--> {"a b":1.10,"c":["\" "]}|NULL|hello|hello|NULL
SELECT TO_JSON(FROM_JSON(s, 'a INT, b STRING')), FROM_JSON(s, 'map<string, string>')['a'], FROM_JSON(s, 'array<int>') FROM VALUES (' {"a": 1, "b": {"c": 2}} '), ('{"a": 1.5}'), ('[1, null, "x"]'), ('{oops'), (NULL) AS given (s);
--> {"a":1,"b":"{\"c\":2}"}|1|NULL
--> {"a":null,"b":null}|1.5|NULL
--> NULL|NULL|[1, NULL, NULL]
--> NULL|NULL|NULL
--> NULL|NULL|NULL
SELECT TO_JSON(FROM_JSON('[{"user": {"1": [true, 1]}, "d": "2020-10-10"}, null]', 'array<struct<`user`: map<int, array<boolean>>, d: date>>')), FROM_JSON('[12345678901234567890.123456789]', 'array<decimal(38, 9)>');
--> [{"user":{"1":[true,null]},"d":"2020-10-10"},null]|[12345678901234567890.123456789]
SELECT FROM_JSON('[1]', 'array<');
--! cannot read its schema

-- Aggregates that collect
SELECT COLLECT_LIST_ON_ARRAY(a), COLLECT_LIST_ON_ARRAY(a, 2), COLLECT_SET_ON_ARRAY(a), COLLECT_SET_ON_ARRAY(a) FILTER (WHERE false), MAP_AGG(k, v), MAP_AGG(k, v) FILTER (WHERE false), JSON_OBJECT_AGG(k, v), JSON_ARRAY_AGG(v) WITHIN GROUP (ORDER BY v DESC), SUM0(v), SUM0(v) FILTER (WHERE false) FROM VALUES (ARRAY(3, 3), 'b', 1), (NULL, 'a', 2), (ARRAY(1, NULL), 'b', 3), (NULL, NULL, 4) AS given (a, k, v);
--> [3, 3, 1]|[3, 3]|[1, 3]|[]|{b=1, a=2}|{}|{"b":1,"a":2}|[4,3,2,1]|10|0
CREATE TABLE visits (ts TIMESTAMP, url STRING, body STRING, cost INT);
INSERT INTO visits VALUES (TIMESTAMP '2027-03-04 05:06:07', 'http://example.org/?a=1', '{"x": [1, 2]}', NULL);
CREATE DYNAMIC TABLE traffic TARGET_LAG = '1 hour' AS
SELECT PARSE_URL(url, 'HOST') AS host, TOYYYYMMDD(FROM_UTC_TIMESTAMP(ts, 'Asia/Tokyo')) AS day, SUM0(cost) AS cost, COLLECT_SET_ON_ARRAY(SLICE(TRANSFORM_VALUES(FROM_JSON(body, 'map<string, array<int>>'), (k, v) -> ARRAY_UNION(v, SEQUENCE(1, 2)))['x'], 1, 3)) AS seen FROM visits GROUP BY 1, 2;
INSERT INTO visits VALUES (TIMESTAMP '2027-03-04 06:00:00', 'http://example.org/b', '{"x": [7]}', 3);
REFRESH DYNAMIC TABLE traffic;
--| refresh_action
--> INCREMENTAL
SELECT * FROM traffic;
--> example.org|20270304|3|[1, 2, 7]
