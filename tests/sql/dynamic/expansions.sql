-- COLUMNS, struct.* and COLLATE refresh incrementally.
SET dialect = 'duckdb';
CREATE TABLE shops (id INT, name TEXT, q1 INT, q2 INT, address STRUCT(city TEXT, zip INT));
INSERT INTO shops VALUES (1, 'Émile', 5, NULL, {city: 'Lyon', zip: 69}), (2, 'emile', 1, 2, NULL);

CREATE DYNAMIC TABLE best REFRESH_MODE = INCREMENTAL AS
SELECT best_1 + best_2 AS total, name FROM (SELECT max(COLUMNS('q(\d)')) AS 'best_\1', min(COLUMNS(c -> c LIKE 'n%')) FROM shops);
CREATE DYNAMIC TABLE complete REFRESH_MODE = INCREMENTAL AS
SELECT COLUMNS(['id']), coalesce(*COLUMNS('q.')) AS first FROM shops WHERE COLUMNS(* EXCLUDE (address)) IS NOT NULL;
CREATE DYNAMIC TABLE lowest REFRESH_MODE = INCREMENTAL AS SELECT id, -q1 AS q1 FROM shops ORDER BY COLUMNS('q1') LIMIT 1;
CREATE DYNAMIC TABLE cities REFRESH_MODE = INCREMENTAL AS SELECT id, address.* EXCLUDE (zip) FROM shops;
CREATE DYNAMIC TABLE namesakes REFRESH_MODE = INCREMENTAL AS
SELECT a.id, b.id AS other FROM shops a JOIN shops b ON a.name COLLATE nocase.noaccent = b.name AND a.id < b.id;
CREATE DYNAMIC TABLE sorted REFRESH_MODE = INCREMENTAL AS
SELECT id, name AS label, rank() OVER (ORDER BY name COLLATE nocase) AS place FROM shops
WHERE name COLLATE nocase NOT IN ('ZOE') AND name COLLATE "C" > 'A' ORDER BY label COLLATE de, id LIMIT 3;

INSERT INTO shops VALUES (3, 'EMILE', 0, 7, {city: 'Metz', zip: 57}), (4, 'zoe', 9, 1, NULL), (5, 'Fay', 2, NULL, NULL);
REFRESH ALL DYNAMIC TABLES;
FROM best;
--> 16|EMILE
FROM complete ORDER BY id;
--> 2|1
--> 3|0
--> 4|9
FROM lowest;
--> 3|0
FROM cities WHERE city IS NOT NULL ORDER BY id;
--> 1|Lyon
--> 3|Metz
FROM namesakes ORDER BY ALL;
--> 1|2
--> 1|3
--> 2|3
FROM sorted ORDER BY id;
--> 1|Émile|4
--> 2|emile|1
--> 3|EMILE|1
