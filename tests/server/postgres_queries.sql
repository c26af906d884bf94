-- Each line gives the same rows in Postgres and in Ingot. One that starts with ! fails in both, and one
-- with ? may be refused.

-- Numbers
SELECT sum(a) / sum(b), sum(a::int) / sum(b::int), avg(a), avg(b::numeric(5, 2)), count(*) / 4 FROM (VALUES (1::bigint, 4::bigint), (3, 8), (1, 3)) t (a, b)
SELECT 7 / 2, -7 / 2, -7 % 3, 7.0 / 2, 10 / 3.0, 1 / 3::numeric, (1 / 3.0) * (2 / 3.0) < 1, 7.5 % 2, 1e3 / 16, 1.5e-3, 2 ^ 10, 1.1 ^ 2, 5 # 3, ~5, 1 << 31
SELECT (10 / 4.0)::text, 1.50::numeric::text, '1.50'::numeric::text, 0.1::float8::numeric::text, round(2.5), round(2.5::float8), round(1234.5678, -2), round(1.5, 3)::text, trunc(-1.59, 1)
SELECT 2.5::int, 2.5::float8::int, 3.5::float8::int, ' 12 '::int, 300::smallint * 1000, 0.1::real = 0.1, 1::float / 3, 99999999.99::numeric(10, 2) * 999999999999.99::numeric(14, 2)
SELECT round(100.0 * count(*) FILTER (WHERE n > 1) / count(*), 2), round(avg(n), 1), percentile_cont(0.5) WITHIN GROUP (ORDER BY n * 0.5), percentile_disc(0.5) WITHIN GROUP (ORDER BY n), mode() WITHIN GROUP (ORDER BY n) FROM (VALUES (7), (2), (1), (4)) t (n)
SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY n DESC), percentile_cont(0.25) WITHIN GROUP (ORDER BY n DESC), mode() WITHIN GROUP (ORDER BY n DESC) FROM (VALUES (7), (2), (1), (4)) t (n)
SELECT NULL::int / 0, greatest(1, NULL, 3), least('b', 'a'), coalesce(NULL, 2, '3'), nullif(2, '2'), 2 IN ('1', '2'), 2 = ANY ('{1,2}'), 'b' <> ALL ('{a,c}'), pg_size_pretty(123456789::bigint)
! SELECT 5 % 0
! SELECT n / 0.0 FROM (VALUES (1)) t (n)
! SELECT 1::float8 / 0
! SELECT '1.5'::int
! SELECT '1_000'::int
! SELECT 2147483647 + 1

-- Text
SELECT 'abc' SIMILAR TO 'a%', 'abc' SIMILAR TO 'a', 'a.c' SIMILAR TO '_.(c|d)', 'abc' SIMILAR TO 'a.c', 'a%' SIMILAR TO 'a#%' ESCAPE '#', 'abc' NOT SIMILAR TO '[a-c]+'
SELECT 'ÄBC' ~* 'äb', 'abc' ~ 'b', 'abc' !~ '^b', 'abc' !~* 'B', E'a\nb' ~ 'a.b', 'é' ~ '^\w$', 'one two' ~ '\mtwo\M', 'a_c' LIKE 'a\_c', 'É' ILIKE 'é', 'a%' NOT LIKE 'a!%' ESCAPE '!'
SELECT btrim('xxaxx', 'x'), btrim('  a '), trim(LEADING 'x' FROM 'xxa'), substring('abcdef' FROM -1 FOR 4), substring('abcdef' FOR 2), substring('foobar' FROM 'o(.)a'), substring('abc' FROM 'a|ab'), position('c' IN 'abc'), overlay('abcdef' PLACING 'X' FROM 2 FOR 3)
SELECT regexp_replace('a1b22', '(\d+)', '<\1\&>', 'g'), regexp_replace('abc', 'x*', '-', 'g'), regexp_replace('<a><b>', '<.*?>', ''), regexp_match('a=1', '(\w)=(\d)(x)?')::text, regexp_split_to_array('a  b c', '\s*')::text, (regexp_match('AB', 'b', 'i'))[1]
SELECT concat(true, 1.0::float8, NULL, '\x01'::bytea), concat_ws('-', 'a', NULL, 2), 'a' || true || 1e20::float8, format('%s|%5s|%-3s|%I|%L|%L|%1$s%%', 1, 'é', 'a', 'user', 'it''s', NULL), quote_ident('Ab'), initcap('élan o''neil 2nd')
SELECT 'abcdef'::varchar(3), 'abcdef'::char(2), CAST('a' AS char(3)) || '|', 'yes'::boolean, 'of'::boolean, length('\x0102'::bytea), 'a\001'::bytea, '\x41'::bytea = 'A', 'b' < 'B' COLLATE "C"
SELECT 'a'::char(3) = 'a  ', 'a ' > 'a'::char, 'a'::char(3) = 'a '::varchar(5), 'a'::char(3) = 'a '::text, char(3) 'a ' = 'a', 'a '::bpchar = 'a', 'a'::char(2) IS DISTINCT FROM 'a ', CASE 'a'::char(2) WHEN 'a ' THEN 1 END
SELECT 'a'::char(3) LIKE 'a', 'a'::char(3) LIKE 'a__', 'a'::char(2) ~ 'a $', 'a'::char(2) SIMILAR TO 'a', octet_length('a'::char(3)), concat('a'::char(3), '|'), format('%s|', 'a'::char(2)), length('a'::char(3))

-- Times
SELECT extract(second FROM t), extract(milliseconds FROM t), extract(epoch FROM t), date_part('second', t), extract(year FROM t) / 100, extract(dow FROM t), date_trunc('century', t) FROM (VALUES (timestamp '2000-05-06 07:08:09.123456')) v (t)
SELECT date '2026-03-01' - date '2026-02-01', (date '2026-03-01' - '2026-02-01') / 5, date '2026-01-31' + 1, date '2026-01-31' + interval '1 month', timestamp '2026-01-01' + '36 hours', date_trunc('month', date '2026-02-03'), age(date '2026-03-31', date '2025-02-28')::text
SELECT '1/8/1999'::date, '01-02-03'::date, '19990108'::date, 'January 8, 1999'::date, '08-Jan-1999'::date, '2026-01-01T23:00:00-08'::date, '2026-01-01 10:00+05'::timestamp, '2026-01-01 04:05 PM'::timestamp, '2026-07-01 12:00 PST'::timestamptz, '2026-07-01 12:00 Asia/Tokyo'::timestamptz, '2026-01-01 00:00:00.9999996'::timestamp, '2026-01-01 00:00:00.6'::timestamp(0), '4:05 pm'::time
SELECT '1.5 months'::interval::text, '1.5 years'::interval::text, '1-2 3 4:05'::interval::text, 'P1Y2M3DT4H5M'::interval::text, '@ 1 day 2 hours ago'::interval::text, '90'::interval::text, (interval '1.5' second)::text, (interval '2' day)::text, (interval '1 month' / 7)::text, make_interval(days => 2, secs => 1.5)::text
SELECT to_char(t, 'YYYY-MM-DD"T"HH24:MI:SS.MS'), to_char(t, 'Day, FMDDth Month YY HH12 am'), to_char(t, 'FMDay DY mon Q IW IYYY DDD D ID WW W J US'), to_char(t::timestamptz, 'OF TZH:TZM'), to_char(t::date, 'FMMM/FMDD'), to_char(interval '26:03', 'HH24:MI') FROM (VALUES (timestamp '2027-01-02 15:04:05.678')) v (t)
SELECT to_char(1234.5, '9,999.99'), to_char(-0.5, '990.00'), to_char(0.5, '9.99'), to_char(12, '0000'), to_char(1234567.891, 'FM999,999,990.00'), to_char(1.5, 'FM9.99'), to_char(0, '999'), to_char(1234, '99'), to_char(-12, 'FM$9,999'), to_char(12.34::float8, '990D0%'), to_char(0, 'FM9.99'), to_char(0, '9.99')
SELECT to_date('05 Dec 2000', 'DD Mon YYYY'), to_date('20260131', 'YYYYMMDD'), to_date('1/2/69', 'MM/DD/YY'), to_date('2026-03', 'YYYY-MM'), to_timestamp('2026-01-02 03:04:05.6 PM', 'YYYY-MM-DD HH:MI:SS.MS AM'), to_timestamp(1.5), timestamp '2026-07-01' AT TIME ZONE 'CET', date_bin('15 min', timestamp '2026-01-01 00:20', timestamp '2001-01-01')
! SELECT '2026-02-30'::date
! SELECT to_date('2026-13-01', 'YYYY-MM-DD')
! SELECT extract(hour FROM date '2026-01-01')

-- Rows from functions
SELECT d, d::date FROM generate_series(date '2026-01-31', date '2026-04-01', interval '1 month') d
SELECT generate_series('2026-03-07'::date, '2026-03-09', '1 day')::date
SELECT * FROM generate_series(timestamp '2026-01-01', '2026-01-01 02:00', '1 hour') AS g (t)
SELECT n / 2, generate_series(1, n) FROM generate_series(1, 5, 2) n
SELECT x, i FROM unnest(ARRAY['a', 'b']) WITH ORDINALITY t (x, i)
SELECT w FROM regexp_split_to_table('a b', ' ') w
SELECT regexp_matches('a1b2', '[a-z](\d)', 'g')::text, string_to_table('x,y', ',')
SELECT t.j ->> 'k', value ->> 'a' FROM (VALUES ('{"k": 1, "l": [{"a": 1.50}, {}]}'::jsonb)) t (j), jsonb_array_elements(t.j -> 'l') ORDER BY 2
SELECT key, value FROM json_each_text('{"b": null, "a": [1,  2]}')

-- Arrays and JSON
SELECT (ARRAY[1, 2, 3])[-1], (ARRAY[1, 2, 3])[0:2]::text, (ARRAY[1] || 2 || '{3}')::text, array_to_string(ARRAY[true, NULL], ',', '?'), array_length('{}'::int[], 1), ARRAY(SELECT 2 UNION SELECT 1 ORDER BY 1)::text, string_to_array('a,,b', ',', '')::text
SELECT j -> 'a' ->> -1, j #>> '{a,0}', true AND j -> 'x' IS NULL, j ? 'a', j ->> '$.a', j['a'][0]::text, j::text, (j ->> 'n')::numeric + 1, j -> 'n' = '1.0' FROM (VALUES ('{"n":1.0,"a":["p","q"]}'::jsonb)) t (j)
SELECT json_build_object('a', 1, 'b', ARRAY[1.5], 'c', NULL)::text, jsonb_build_array(date '2026-01-01', timestamp '2026-01-01')::text, json_agg(n ORDER BY n DESC)::text, jsonb_object_agg(n, n)::text FROM (VALUES (1), (2)) t (n)

-- Order, names and windows
SELECT column1, rank() OVER (ORDER BY column1 DESC), avg(column1) OVER (ORDER BY column1), sum(column1) OVER () / 2, lag(column1, 1, 0) OVER (ORDER BY column1) FROM (VALUES (2), (NULL), (1)) t ORDER BY 1 DESC
SELECT count, lower FROM (SELECT count(*), lower(s) FROM (VALUES ('A'), ('a')) t (s) GROUP BY lower(s) HAVING avg(length(s)) / 2 > 0.4) q
SELECT DISTINCT ON (n % 2) n, string_agg(n::text, ',') OVER (ORDER BY n DESC) FROM generate_series(1, 4) n ORDER BY n % 2, n DESC
SELECT n / 2 + 0.5, sum(n * 1.5) / count(DISTINCT n) FROM generate_series(1, 4) n GROUP BY n / 2 + 0.5 ORDER BY n / 2 + 0.5
SELECT (1, NULL) = (1, NULL), (1, 2) < (1, 3), (1, NULL) <> (2, NULL), (1, NULL) IN ((1, 2)), (NULL, NULL) IS NULL, (1, NULL) IS NOT NULL
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n * 2 FROM r WHERE n < 8) SELECT n FROM r ORDER BY n OFFSET 1 FETCH FIRST 2 ROWS ONLY
? SELECT '[1]'::jsonb || '[2]'
