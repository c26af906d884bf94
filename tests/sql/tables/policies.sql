-- Policies and tags, which the owner sees at work after USE ROLE.
CREATE ROLE analyst;
CREATE TAG personal ALLOWED_VALUES 'name', 'money';
CREATE MASKING POLICY texts AS (v STRING) RETURNS STRING -> SYSTEM$GET_TAG_ON_CURRENT_COLUMN('personal');
CREATE MASKING POLICY numbers AS (v NUMBER) RETURNS NUMBER -> -1;
CREATE MASKING POLICY unless_open AS (v STRING, is_open BOOLEAN) RETURNS STRING -> IFF(is_open, v, NULL);
ALTER TAG personal SET MASKING POLICY texts, MASKING POLICY numbers;
CREATE TABLE staff (id INT, name STRING WITH TAG (personal = 'name'), pay INT, phone STRING WITH MASKING POLICY unless_open USING (phone, listed), listed BOOLEAN, loud STRING AS (UPPER(name)));
ALTER TABLE staff MODIFY COLUMN pay SET TAG personal = 'money';
ALTER TABLE staff MODIFY COLUMN id SET TAG personal = 'other';
--! does not allow 'other'
INSERT INTO staff VALUES (1, 'ann', 10, '555', TRUE), (2, 'bo', 20, '777', FALSE);
ALTER TABLE staff RENAME COLUMN pay TO salary;
CREATE DYNAMIC TABLE payroll TARGET_LAG = '1 minute' AS SELECT SUM(salary) AS total FROM staff;
--? staff.salary flows into payroll.total
--@ reopen
USE ROLE analyst;
SELECT * FROM staff;
--> 1|name|-1|555|true|NAME
--> 2|name|-1|NULL|false|NAME
SELECT total, SYSTEM$GET_TAG('personal', 'staff.salary', 'COLUMN') FROM payroll;
--> 30|money
DROP MASKING POLICY texts;
--! is in use
ALTER TABLE staff DROP COLUMN listed;
--! reads the column listed
ALTER MASKING POLICY numbers SET BODY -> 0;
SELECT DISTINCT salary FROM staff;
--> 0

-- A schema's tag brings its row policy to every table in it.
CREATE SCHEMA sales;
CREATE TAG regional;
CREATE ROW ACCESS POLICY north AS (region STRING) RETURNS BOOLEAN -> region = 'north';
ALTER TAG regional SET ROW ACCESS POLICY north;
ALTER SCHEMA sales SET TAG regional = 'yes';
CREATE TABLE sales.orders AS SELECT * FROM VALUES (1, 'north'), (2, 'south') AS o (id, region);
SELECT id FROM sales.orders;
--> 1

-- A dynamic table stores what its owner sees, and follows a change of that.
USE ROLE accountadmin;
GRANT SELECT ON staff TO ROLE analyst;
GRANT OWNERSHIP ON DYNAMIC TABLE payroll TO ROLE analyst;
REFRESH DYNAMIC TABLE payroll;
SELECT total FROM payroll;
--> 0
ALTER TABLE staff MODIFY COLUMN salary UNSET TAG personal;
REFRESH DYNAMIC TABLE payroll;
INSERT INTO staff VALUES (3, 'cy', 5, '1', TRUE);
REFRESH DYNAMIC TABLE payroll;
--~ INCREMENTAL
SELECT total FROM payroll;
--> 35

-- Scripts from elsewhere still run for the owner.
USE ROLE loader;
--? no effect
GRANT SELECT ON staff TO ROLE loader;
--? role loader does not exist
GRANT USAGE ON WAREHOUSE wh TO ROLE analyst;
--? no effect
ALTER USER john SET DEFAULT_ROLE = analyst;
--? user john does not exist
CREATE ROLE analyst;
--? already exists
