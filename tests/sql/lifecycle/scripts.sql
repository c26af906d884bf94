-- What real scripts contain around their tables.
USE ROLE sysadmin;
--? no effect
CREATE OR REPLACE WAREHOUSE wh WITH WAREHOUSE_SIZE = 'XSMALL' AUTO_SUSPEND = 60;
--? no effect
USE WAREHOUSE wh;
--? no effect
CREATE VCLUSTER IF NOT EXISTS vc VCLUSTER_SIZE = 1;
--? no effect
CREATE OR REPLACE TRANSIENT DATABASE shop COMMENT = 'demo';
CREATE OR REPLACE SCHEMA raw;
SELECT current_database(), current_schema();
--> shop|raw
CREATE OR REPLACE TRANSIENT TABLE people (
  id NUMBER(10,0) AUTOINCREMENT START 100 INCREMENT 10 PRIMARY KEY,  // a Snowflake comment
  name VARCHAR(5) NOT NULL COMMENT 'short', /* a block comment */
  joined TIMESTAMP_NTZ(9) DEFAULT CURRENT_TIMESTAMP(),
  boss INT REFERENCES people (id),
  CONSTRAINT one_name UNIQUE (name) RELY
) CLUSTER BY (joined) CHANGE_TRACKING = TRUE;
--? keys are not enforced
INSERT INTO people (name) SELECT column1 FROM VALUES ('Ann'), ('Ann');
INSERT INTO people (name, boss) SELECT $1, $2 FROM (VALUES ('Bo', 100));
SELECT id, name, joined::DATE, boss FROM shop.raw.people;
--> 100|Ann|2026-01-01|NULL
--> 110|Ann|2026-01-01|NULL
--> 120|Bo|2026-01-01|100
GRANT SELECT ON ALL TABLES IN SCHEMA raw TO ROLE analyst;
--? not enforced
ALTER TABLE people MODIFY COLUMN name SET MASKING POLICY hide;
--? not enforced
COMMENT ON COLUMN people.boss IS 'manager';

SET (source, least) = ('raw.people', 105);
CREATE FUNCTION public.greet(who VARCHAR) RETURNS VARCHAR LANGUAGE SQL AS $$ 'Hi ' || who $$;
CREATE FUNCTION reports(who INT) RETURNS INT AS 'SELECT count(*) FROM people WHERE boss = who - 20';
CREATE DYNAMIC TABLE shop..greetings WAREHOUSE = wh REFRESH_MODE = INCREMENTAL LAG = '1 minute' CLUSTER BY (line) AS
SELECT public.greet(name) AS line, reports(id) AS reports FROM IDENTIFIER($source) WHERE id > $least;
--@ reopen
USE DATABASE shop;
INSERT INTO raw.people (name, boss) VALUES ('Cy', 100);
REFRESH DYNAMIC TABLE greetings;
USE ingot.public;
SELECT * FROM shop.public.greetings;
--> Hi Ann|0
--> Hi Bo|2
--> Hi Cy|0
USE SCHEMA shop.raw;
CREATE OR REPLACE FUNCTION public.greet(who VARCHAR) RETURNS VARCHAR AS $$ 'Yo ' || who $$;
REFRESH DYNAMIC TABLE public.greetings;
--| refresh_action
--> REINITIALIZE
SELECT TOP 1 line FROM public.greetings ORDER BY line;
--> Yo Ann
CREATE OR ALTER TABLE people (id NUMBER(10,0), name VARCHAR(5) NOT NULL, boss INT, city STRING DEFAULT 'Oslo');
SELECT * FROM people WHERE id = 100;
--> 100|Ann|NULL|Oslo

SELECT $nope;
--! $nope is not set
SELECT * FROM IDENTIFIER('people; DROP TABLE people');
--! IDENTIFIER needs a name
DROP DATABASE shop;
UNDROP DATABASE shop;
SELECT count(*) FROM shop.raw.people;
--> 4
