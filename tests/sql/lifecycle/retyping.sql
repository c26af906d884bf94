CREATE TABLE t (x INT, price STRING);
INSERT INTO t VALUES (1, '2.5');
CREATE DYNAMIC TABLE d AS SELECT x, price FROM t;
CREATE DYNAMIC TABLE consumer AS SELECT * FROM d;
INSERT INTO t VALUES (2, '3.5');

-- OR ALTER keeps the values of a column that it widens, and starts no refresh.
CREATE OR ALTER DYNAMIC TABLE d AS SELECT x::FLOAT AS x, price FROM t;
SELECT * FROM d;
--> 1.0|2.5
REFRESH DYNAMIC TABLE consumer;
SELECT * FROM consumer ORDER BY x;
--> 1.0|2.5
--> 2.0|3.5

-- After any other change of type it refreshes the table, or fails and leaves it as it was.
CREATE OR ALTER DYNAMIC TABLE d AS SELECT x::FLOAT AS x, price::DATE AS price FROM t;
--! refresh of d failed
SELECT MAX(price) FROM d;
--> 3.5
CREATE OR ALTER DYNAMIC TABLE d AS SELECT x::FLOAT AS x, price::NUMBER(5, 2) AS price FROM t;
--? the values of price do not fit its new type
SELECT * FROM d ORDER BY x;
--> 1.0|2.50
--> 2.0|3.50

-- No refresh could fill a column of frozen rows.
CREATE DYNAMIC TABLE kept FROZEN WHERE (x < 2) AS SELECT x, price FROM t;
CREATE OR ALTER DYNAMIC TABLE kept FROZEN WHERE (x < 2) AS SELECT x, price::FLOAT AS price FROM t;
--! cannot change the type of price in the frozen rows
