CREATE TABLE raw (id INT, v VARIANT);
INSERT INTO raw SELECT column1, PARSE_JSON(column2) FROM VALUES
  (1, '{"name": "Ann", "n": 10, "Tags": ["b", "a", "b"], "at": {"day": "2026-01-02"}, "items": [{"sku": 7}], "a.b": 1}'),
  (2, '{"name": "Bo", "n": 9, "Tags": [], "nothing": null}');
SELECT v:name, v:name::STRING, v:"Tags"[0]::STRING, v:at.day::DATE, v:items[0]:sku::INT, raw.v['name']::TEXT, v:"a.b", v:tags, UPPER(v:name), v:n + 1, v:name || '!' FROM raw WHERE id = 1;
--> "Ann"|Ann|b|2026-01-02|7|Ann|1|NULL|ANN|11.0|Ann!
SELECT v:nothing::STRING, IS_NULL_VALUE(v:nothing), GET_PATH(v, 'n'), GET(v, 'name') FROM raw WHERE id = 2;
--> NULL|true|9|"Bo"

-- Compared and sorted, a variant is its value and not its text.
SELECT id FROM raw WHERE v:name = 'Ann' AND v:n > 9 AND v:name IN ('Ann') AND v:n BETWEEN 2 AND 10 AND v:name LIKE 'A%';
--> 1
SELECT a.id FROM raw a JOIN raw b ON a.v:n > b.v:n;
--> 1
SELECT id FROM raw ORDER BY v:n;
--> 2
--> 1
SELECT v:n AS n FROM raw ORDER BY n DESC;
--> 10
--> 9
SELECT max(v:n), min(v:name), sum(v:n) FROM raw;
--> 10|"Ann"|19.0
SELECT ARRAY_SIZE(v:"Tags"), TO_JSON(ARRAY_DISTINCT(v:"Tags")), ARRAY_TO_STRING(ARRAY_SORT(v:"Tags"), '+'), TO_JSON(ARRAY_COMPACT(ARRAY_CONSTRUCT(1, NULL, 'x'))),
       ARRAY_CONTAINS('a'::VARIANT, v:"Tags"), OBJECT_CONSTRUCT('b', 1, 'a', 'x', 'c', NULL), TO_JSON(ARRAY_SORT(PARSE_JSON('[10, 9]'))), TRY_PARSE_JSON('{') FROM raw WHERE id = 1;
--> 3|["b","a"]|a+b+b|[1,"x"]|true|{"a":"x","b":1}|[9,10]|NULL

CREATE DYNAMIC TABLE tags TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS
SELECT value::STRING AS tag, count(*) AS n, min(index) AS first FROM raw, LATERAL FLATTEN(INPUT => v:"Tags") GROUP BY 1;
CREATE DYNAMIC TABLE names TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS SELECT v:name AS name, count(*) AS n FROM raw GROUP BY v:name;
CREATE DYNAMIC TABLE skus TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS
SELECT r.id, f.key, f.value::INT AS sku FROM raw r, LATERAL FLATTEN(r.v, 'items', OUTER => TRUE) i, TABLE(FLATTEN(i.value, OUTER => TRUE)) f;
INSERT INTO raw SELECT 3, PARSE_JSON('{"name":"Ann", "Tags": ["c", "a"], "items": [{"x": 1, "y": 2}]}');
DELETE FROM raw WHERE id = 1;
REFRESH ALL DYNAMIC TABLES;
SELECT * FROM tags;
--> c|1|0
--> a|1|1
SELECT * FROM names;
--> "Ann"|1
--> "Bo"|1
SELECT * FROM skus;
--> 2|NULL|NULL
--> 3|x|1
--> 3|y|2
SELECT f.path, f.value::STRING FROM TABLE(FLATTEN(SPLIT('x,y', ','))) f;
--> [0]|x
--> [1]|y
SELECT f.seq FROM raw, LATERAL FLATTEN(v) f;
--! seq

SELECT v:name IN (SELECT 'Bo'), v:n NOT IN (SELECT 9.0), NULLIF(v:name, 'Bo'), COALESCE(v:none, 'else'), DECODE(v:name, 'Bo', 1, 0), TYPEOF(v:n) FROM raw WHERE id = 2;
--> true|false|NULL|else|1|INTEGER
CREATE DYNAMIC TABLE typed (name STRING) TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS SELECT v:name FROM raw;
SELECT * FROM typed;
--> Ann
--> Bo
CREATE DYNAMIC TABLE short (name STRING) TARGET_LAG = '1 hour' AS SELECT v:name, id FROM raw;
--! lists 1 column, and its query returns 2
