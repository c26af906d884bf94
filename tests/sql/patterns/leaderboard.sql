CREATE TABLE scores (player INT, score INT);
INSERT INTO scores VALUES (1, 10), (2, 30), (3, 20);
CREATE DYNAMIC TABLE podium (player INT, score INT, rank INT) TARGET_LAG = '30 minutes' WAREHOUSE = wh
REFRESH USING (
  MERGE INTO SELF AS tgt
  USING (WITH contenders AS (
           SELECT COALESCE(ch.player, cur.player) AS player, COALESCE(ch.score, cur.score) AS score
           FROM SELF AS cur FULL OUTER JOIN (SELECT player, score FROM scores CHANGES(INFORMATION => APPEND_ONLY)) AS ch
             ON cur.player = ch.player)
         SELECT *, ROW_NUMBER() OVER (ORDER BY score DESC, player ASC) AS place FROM contenders) AS src
  ON tgt.player = src.player
  WHEN MATCHED AND src.place <= 2 THEN UPDATE SET tgt.score = src.score, tgt.rank = src.place
  WHEN MATCHED AND src.place > 2 THEN DELETE
  WHEN NOT MATCHED AND src.place <= 2 THEN INSERT (player, score, rank) VALUES (src.player, src.score, src.place)
);
SELECT * FROM podium;
--> 2|30|1
--> 3|20|2

-- APPEND_ONLY shows rows as they were inserted, and no update or delete.
INSERT INTO scores VALUES (4, 40);
UPDATE scores SET score = 99;
DELETE FROM scores WHERE player IN (2, 4);
REFRESH DYNAMIC TABLE podium;
SELECT * FROM podium;
--> 4|40|1
--> 2|30|2

-- Two new scores for one leader would update one row twice.
INSERT INTO scores VALUES (2, 50), (2, 60);
REFRESH DYNAMIC TABLE podium;
--! more than one source row matches the same row of podium
SELECT * FROM podium;
--> 4|40|1
--> 2|30|2
