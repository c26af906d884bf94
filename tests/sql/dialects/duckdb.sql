SET dialect = 'duckdb';
SELECT regexp_replace('aaa', 'a', 'b'), regexp_extract('k=v', '.=(.)'), concat('a', NULL), greatest(1, NULL), 2 / 4, 1 / 0, round(29 * 1.0 / 200, 2), 2.5::DOUBLE::INT;
--> baa|k=v|a|1|0.5|inf|0.14|2
SELECT typeof(1::DECIMAL), typeof(1::FLOAT), 'abcd'::VARCHAR(3), date_trunc('month', DATE '2026-01-04'), dayname(DATE '2026-01-04'), [5, 6][1], substr('abcd', 0, 3), '"a"'::JSON::VARCHAR;
--> DECIMAL(18,3)|FLOAT|abcd|2026-01-01 00:00:00|Sunday|5|ab|"a"
SELECT x FROM (VALUES (NULL), (1)) t(x) ORDER BY x DESC;
--> 1
--> NULL
