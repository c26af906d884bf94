SET dialect = 'postgres';
SELECT 'a'::char(3) = 'a  ', 'a'::char(3) IN ('a ', 'b'), 'a'::char(3) = 'a '::text, 'a '::bpchar = 'a', 'a'::char(3) LIKE 'a';
--> true|true|false|true|false

-- Where the type of a value would be forgotten, it is refused.
CREATE TABLE codes (code char(4));
--! the type char, which ignores trailing blanks
CREATE TABLE codes (code character varying(4));
SELECT code = 'a ' FROM (SELECT 'a'::char(3) AS code) t;
--! may be compared with a char(n)
