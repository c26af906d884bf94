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
SELECT count(DISTINCT f.seq) FROM VALUES (1), (2) AS t (n), LATERAL FLATTEN([n, n]) f;
--> 2

SELECT v:name IN (SELECT 'Bo'), v:n NOT IN (SELECT 9.0), NULLIF(v:name, 'Bo'), COALESCE(v:none, 'else'), DECODE(v:name, 'Bo', 1, 0), TYPEOF(v:n) FROM raw WHERE id = 2;
--> true|false|NULL|else|1|INTEGER
CREATE DYNAMIC TABLE typed (name STRING) TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS SELECT v:name FROM raw;
SELECT * FROM typed;
--> Ann
--> Bo
CREATE DYNAMIC TABLE short (name STRING) TARGET_LAG = '1 hour' AS SELECT v:name, id FROM raw;
--! lists 1 column, and its query returns 2

-- Documents as files have them: with blanks, keys in any order, and numbers in any spelling.
CREATE TABLE docs (id INT, v VARIANT);
INSERT INTO docs VALUES (1, '{"b": [1.0, 2], "a": 12345678901234567.89, "n": 1, "k.\\"": null}'), (2, '{"n":1e0,"k.\\"":null,"a":12345678901234567.890,"b":[1,2]}'), (3, '{"n": 10, "b": [], "a": 12345678901234567.88}');
SELECT v:a::NUMBER(20, 2), v:a::STRING, v:b::STRING, v:b[0]::STRING, v['k."'], TYPEOF(v:n), v:a > 12345678901234567.88, v:a = v:n, v:n BETWEEN v:b[0] AND v:b[1] FROM docs WHERE id < 3;
--> 12345678901234567.89|12345678901234567.89|[1,2]|1|null|INTEGER|true|false|true
--> 12345678901234567.89|12345678901234567.89|[1,2]|1|null|DOUBLE|true|false|true
SELECT COUNT(DISTINCT v), COUNT(DISTINCT v:n), (SELECT COUNT(*) FROM docs x JOIN docs y ON x.v = y.v), (SELECT COUNT(*) FROM (SELECT DISTINCT * EXCLUDE (id) FROM docs)),
       (SELECT COUNT(*) FROM (SELECT v FROM docs WHERE id = 1 UNION SELECT v FROM docs)) FROM docs;
--> 2|2|5|2|2
SELECT v:n, COUNT(*) FROM docs GROUP BY v;
--> 1|2
--> 10|1
SELECT id, COUNT(*) OVER (PARTITION BY v), ROW_NUMBER() OVER (ORDER BY (SELECT NULL)) > 0 FROM docs WHERE id > 0 QUALIFY id = 1;
--> 1|2|true
SELECT v:n AS n FROM docs WHERE id = 3 UNION ALL SELECT PARSE_JSON('9') UNION ALL SELECT PARSE_JSON('"8"') UNION ALL SELECT PARSE_JSON('-20.5') ORDER BY n;
--> -20.5
--> 9
--> 10
--> "8"
CREATE DYNAMIC TABLE alike TARGET_LAG = '1 hour' REFRESH_MODE = INCREMENTAL AS SELECT v, COUNT(*) AS copies FROM docs GROUP BY 1;
DELETE FROM docs WHERE v:n IN (PARSE_JSON('10.0'), PARSE_JSON('"1"'));
REFRESH DYNAMIC TABLE alike;
SELECT v:b, copies FROM alike;
--> [1,2]|2

SELECT GREATEST(v[0], v[1]), LEAST(v[0], v[1], 9.5), GREATEST(v[0], v[5]), NULLIF(v[0], PARSE_JSON('10.0')), CASE WHEN true THEN v[2] ELSE 'x' END, 'a' IN (SELECT v[2]), v[3].k, MAX_BY(v[2], v[0]) OVER ()
FROM (SELECT PARSE_JSON('[10, 9, "a", {k: \'single\'}]') AS v);
--> 10|9|NULL|NULL|a|true|"single"|"a"
SELECT ARRAY_AGG(DISTINCT value) WITHIN GROUP (ORDER BY value)::STRING, LISTAGG(path) WITHIN GROUP (ORDER BY path) FROM TABLE(FLATTEN(PARSE_JSON('{"b": 10, "a b": 9, "c": 10.0}')));
--> [9,10]|['a b']bc
SELECT JSON_EXTRACT_PATH_TEXT('{"a": {"b c": ["x", "y"]}}', 'a."b c"[1]'), GET_PATH(PARSE_JSON('{"a": {"b:c": 1}}'), 'a[''b:c'']'), PARSE_JSON(' '), TRY_PARSE_JSON('{"a": 1, "a": 2}'), PARSE_JSON('{"a": 1, "a": 2}', 'd'), TO_JSON(PARSE_JSON('{"b": "\\u00e9", "a": 5.000}'));
--> y|1|NULL|NULL|{"a":2}|{"a":5,"b":"é"}
SELECT json_extract_path_text('{"a": [5]}', '$.a[0]'), json_extract_path_text('[5]', 0);
--> 5|5
SELECT PARSE_JSON('[1]')[-1];
--! indexes from 0
SELECT PARSE_JSON('9007199254740993') + 0;
--! cast the variant to NUMBER
SELECT 'x'::ARRAY, TO_ARRAY(PARSE_JSON('null')), [1, '2'], TYPEOF(0.5::FLOAT::VARIANT), OBJECT_CONSTRUCT('n', 12345678901234567.89, 'b', X'0A', 'j', PARSE_JSON('null'), NULL, 1), OBJECT_KEYS(PARSE_JSON('[1]'));
--> ["x"]|NULL|[1,"2"]|DOUBLE|{"b":"0A","j":null,"n":12345678901234567.89}|NULL
SELECT PARSE_JSON('[1]')::OBJECT;
--! to an object
SELECT ARRAY_CONTAINS(2.0, [1, 2]), ARRAY_CONTAINS(NULL, [1]), ARRAY_POSITION(NULL, [1, NULL]), ARRAY_APPEND(NULL, 1), ARRAY_PREPEND([1], 'a'), ARRAY_SORT([2, NULL, 10], FALSE)::STRING, ARRAY_SORT(['10', '9'])::STRING, ARRAY_TO_STRING([1.50, NULL], '/'),
       ARRAY_INTERSECTION([1, 1, 2], [1, 3]), ARRAY_EXCEPT([1, 1, 2], [1]), ARRAY_SLICE(PARSE_JSON('[1, 2, 3]'), -2, 3)::STRING, ARRAY_SIZE(PARSE_JSON('{}')), OBJECT_PICK({'a': 1, 'b': 2}, ['b']);
--> true|NULL|1|NULL|["a",1]|[null,10,2]|["10","9"]|1.5/|[1]|[1,2]|[2,3]|NULL|{"b":2}
