"""A procedural block is one statement, wherever a script is cut into statements."""

import json

from serving import ingot

# The DELETE would run only if the block were cut into pieces.
WIPE = "no statement; DELETE FROM kept;"
BLOCKS = [
    f"CREATE TASK nightly SCHEDULE = '1 day' AS BEGIN SELECT 2; {WIPE} END;",
    f"CREATE OR REPLACE PROCEDURE p(begin INT) RETURNS INT EXECUTE AS CALLER AS DECLARE a INT; BEGIN {WIPE} END;",
    f"CREATE TASK nightly AS BEGIN name := 1; {WIPE} END;",
    f"DECLARE work INT; BEGIN work := 1; {WIPE} END;",
    f"CREATE FUNCTION f() RETURNS INT LANGUAGE SQL BEGIN ATOMIC SELECT 2; {WIPE} END;",
    f"ALTER TASK nightly MODIFY AS IF (true) THEN SELECT 2; {WIPE} END IF;",
    f"DECLARE a INT; c CURSOR FOR SELECT 2; BEGIN {WIPE} EXCEPTION WHEN OTHER THEN BEGIN {WIPE} END; {WIPE} END;",
    f"BEGIN BEGIN SELECT CASE WHEN true THEN 1 END; END; SELECT 1 AS end; {WIPE} END;",
    f"BEGIN BEGIN TRANSACTION; {WIPE} COMMIT; BEGIN; DROP TABLE IF EXISTS kept; END;",
    f"BEGIN CASE (a) WHEN 1 THEN {WIPE} ELSE BEGIN {WIPE} END; END; {WIPE} END;",
    f"IF (CASE WHEN a THEN b END) THEN IF (c) THEN {WIPE} END IF; ELSEIF (d) THEN {WIPE} END IF;",
    f"FOR i IN 1 TO 3 DO REPEAT {WIPE} UNTIL (true) END REPEAT; {WIPE} END FOR;",
    f"again: WHILE (true) LOOP LOOP {WIPE} END LOOP; {WIPE} END LOOP again;",
    f"EXECUTE IMMEDIATE BEGIN SELECT 2; {WIPE} END;",
    f"WITH p AS PROCEDURE () RETURNS INT AS BEGIN SELECT 2; {WIPE} END CALL p();",
    "DECLARE c CURSOR FOR SELECT 2;",
    "CREATE TASK nowhere.nightly AS SELECT begin, 1 AS declare FROM kept;",
]
COUNT = "SELECT count(*) AS n FROM kept;"


def test_keep_going_skips_a_block_and_no_more(tmp_path):
    script = "CREATE TABLE kept AS SELECT 1 AS begin;\n" + "".join(f"{block}\n{COUNT}\n" for block in BLOCKS)
    script += f"BEGIN; DELETE FROM kept; END; {COUNT}"
    for arguments, given in [(["-c", script], ""), ([], script.replace(" ", "\n"))]:
        done = ingot(tmp_path, "sql", "--db", ":memory:", "--keep-going", "--format", "json", *arguments, input=given)
        assert [json.loads(line)[0]["n"] for line in done.stdout.splitlines()] == [1] * len(BLOCKS) + [0]
        # Three of the blocks are only stored.
        assert (done.returncode, done.stderr.count("Error:")) == (1, len(BLOCKS) - 3)
