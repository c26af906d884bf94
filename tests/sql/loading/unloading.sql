-- COPY INTO a stage, and the statements that inspect a stage's files.
CREATE TABLE t (id INT, v VARCHAR, d DATE, n NUMBER(10, 2));
INSERT INTO t VALUES (1, 'a,"b"\nc', '2024-01-31', 1.5), (2, '', NULL, NULL), (3, NULL, '2024-02-29', -2), (4, '\\N', NULL, 0);
CREATE STAGE st;
CREATE FILE FORMAT quoted TYPE = CSV FIELD_OPTIONALLY_ENCLOSED_BY = '"';
CREATE FILE FORMAT columnar TYPE = PARQUET;
CREATE TABLE back LIKE t;
COPY INTO @st/csv/ FROM (SELECT * FROM t WHERE id < 4) FILE_FORMAT = quoted;
--| rows_unloaded
--> 3
COPY INTO back FROM @st/csv/ FILE_FORMAT = quoted;
SELECT id FROM (SELECT * FROM t EXCEPT SELECT * FROM back);
--> 4
COPY INTO @st/csv/ FROM t FILE_FORMAT = quoted;
--! OVERWRITE
COPY INTO @st/parquet/ FROM t FILE_FORMAT = columnar HEADER = TRUE;
SELECT column_name, type FROM TABLE(INFER_SCHEMA(LOCATION => '@st/parquet/', FILE_FORMAT => 'columnar')) WHERE order_id > 1;
--> d|DATE
--> n|NUMBER(10,2)
CREATE TABLE inferred USING TEMPLATE (SELECT ARRAY_AGG(OBJECT_CONSTRUCT(*)) FROM TABLE(INFER_SCHEMA(LOCATION => '@st/parquet/', FILE_FORMAT => 'columnar')));
COPY INTO inferred FROM @st/parquet/ FILE_FORMAT = columnar MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE;
SELECT count(*) FROM (SELECT * FROM t INTERSECT SELECT * FROM inferred);
--> 4
COPY INTO @st/json/ FROM (SELECT OBJECT_CONSTRUCT('id', id) FROM t) FILE_FORMAT = (TYPE = JSON);
SELECT sum($1:id::INT) FROM @st/json/ (FILE_FORMAT => (TYPE = JSON));
--> 10
COPY INTO @st/../outside FROM t;
--! ..
SELECT count(*) FROM DIRECTORY(@st);
--> 3
REMOVE @st/csv/;
REMOVE @st PATTERN = '.*parquet';
SELECT relative_path LIKE 'json/%' FROM DIRECTORY(@st);
--> true

--@ write landing/a.csv 1,a,2024-01-01,1\nx,b,2024-01-01,1\n
CREATE STAGE landing URL = 'file://{folder}/landing/';
TRUNCATE back;
COPY INTO back FROM @landing VALIDATION_MODE = RETURN_ERRORS;
--| line
--> 2
COPY INTO back FROM @landing VALIDATION_MODE = RETURN_2_ROWS;
--! line 2
--@ write landing/b.csv 1,a,2024-01-01,1\n2,b,2024-01-01,1\n
COPY INTO back FROM @landing/b.csv VALIDATION_MODE = RETURN_1_ROWS;
--> 1|a|2024-01-01|1.00
SELECT count(*) FROM back;
--> 0
COPY INTO back FROM @landing ON_ERROR = CONTINUE;
SELECT line FROM TABLE(VALIDATE(back, JOB_ID => '_last'));
--> 2
CREATE PIPE p AS COPY INTO back FROM @landing ON_ERROR = CONTINUE;
ALTER PIPE p SET PIPE_EXECUTION_PAUSED = TRUE;
SELECT PARSE_JSON(SYSTEM$PIPE_STATUS('p')):executionState::VARCHAR;
--> PAUSED

COPY INTO @st/parts/ FROM t PARTITION BY ('odd=' || id % 2) FILE_FORMAT = columnar HEADER = TRUE;
SELECT SPLIT_PART(relative_path, '/', 2) FROM DIRECTORY(@st) WHERE relative_path LIKE 'parts/%';
--> odd=0
--> odd=1
SELECT $1:id::INT FROM @st/parts/odd=1/ (FILE_FORMAT => 'columnar');
--> 1
--> 3
COPY INTO @st/x FROM t FILE_FORMAT = (TYPE = CSV FILE_EXTENSION = './../../outside');
--! FILE_EXTENSION cannot name a folder
COPY INTO @st/dated/ FROM (SELECT d, d::TIMESTAMP FROM t WHERE id = 1) FILE_FORMAT = (TYPE = CSV DATE_FORMAT = 'DD/MM/YYYY' TIMESTAMP_FORMAT = 'YYYYMMDDHH24');
SELECT $1, $2 FROM @st/dated/;
--> 31/01/2024|2024013100
GET @st/dated/ file://{folder}/fetched/;
SELECT count(*) FROM glob('fetched/**/data*.gz');
--> 1
