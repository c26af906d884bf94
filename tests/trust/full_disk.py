"""Fills a real disk at each kind of write: unshare -rm python full_disk.py [GROWTH [KIND...]]

Each kind runs with no room, and then with GROWTH times as much each time, until its checkpoint fits too. A failure
must name its cause, and the same command must then leave what it leaves on a roomy disk.
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import assert_verified, land, sql, succeed
from serving import ingot

PAGE = 4096
PROJECT = """
CREATE TABLE notes (id INT, body TEXT);
CREATE PIPE events AS COPY INTO bronze.events FROM 'events/';
CREATE DYNAMIC TABLE bodies AS SELECT id % 500 AS k, max(body) AS body FROM notes WHERE id > {least} GROUP BY 1;
CREATE DYNAMIC TABLE copied PUBLISH_TO = 'copied.parquet' AS SELECT * FROM bronze.events;"""
WORLD = """
INSERT INTO notes SELECT range, md5(range::TEXT) FROM range(3000); REFRESH ALL DYNAMIC TABLES;
CREATE STAGE inbox FILE_FORMAT = (TYPE = CSV SKIP_HEADER = 1); CREATE TABLE got LIKE notes;
CREATE TABLE audit (id INT); CREATE TABLE twin CLONE notes;
CREATE STREAM arrivals ON TABLE notes; CREATE TASK record AS INSERT INTO audit SELECT id FROM arrivals;
INSERT INTO notes SELECT range, md5(range::TEXT) FROM range(3000, 4000)"""
CONTRACT = """
version: 1.0.0
source: {type: landing, path: p/events/, load_mode: incremental}
metadata: {run_log_dir: runs}
model: {fields: [{name: id, type: int}]}
quality: {row_rules: [{range: {field: id, min: 100}}]}
quarantine: {target: bad.parquet}
materialization: {strategy: append, target_path: good.parquet, format: parquet}"""
RUN = ["run", "p"]


def statement(text):
    return ["sql", "-c", text]


def digest(table):
    return f"SELECT count(*), sum(hash(id, body)) FROM {table}"


# Each kind's command, and a query of what it writes.
KINDS = {
    "small insert": (statement("INSERT INTO notes VALUES (-1, 'a')"), digest("notes")),
    "large insert": (statement("INSERT INTO notes SELECT range, md5(range::TEXT) FROM range(130000)"), digest("notes")),
    "update": (statement("UPDATE notes SET body = body || 'x'"), digest("notes")),
    "definition": (statement("CREATE VIEW v AS FROM notes"), digest("v")),
    "refresh": (statement("REFRESH DYNAMIC TABLE bodies"), "FROM bodies ORDER BY 1"),
    "task": (statement("EXECUTE TASK record"), "SELECT count(*) FROM audit"),
    "clone": (statement("DELETE FROM twin WHERE id = 1"), digest("twin")),
    "erase": (statement("ERASE FROM notes WHERE id = 7"), digest("notes")),
    "upload": (statement("PUT file://p/events/2.csv @inbox"), "COPY INTO got FROM @inbox; " + digest("got")),
    "unload": (statement("COPY INTO @inbox FROM notes HEADER = TRUE"), "COPY INTO got FROM @inbox; " + digest("got")),
    "backup": (["backup", "copy.ingot"], None),
    "load": (statement("REFRESH PIPE events"), digest("bronze.events")),
    "publish": (RUN, "REFRESH DYNAMIC TABLE copied; " + digest("'p/copied.parquet'")),
    "deploy": (RUN, "FROM bodies ORDER BY 1"),
    "contract": (
        ["run", "--contract", "c.yaml", "--materialize"],
        "SELECT (SELECT count(*) FROM 'good.parquet') a, (SELECT count(*) FROM 'bad.parquet') b",
    ),
    "migration": (statement("CHECKPOINT"), "FROM gold.spend ORDER BY 1"),
}


def events(first):
    return "id,body\n" + "".join(f"{id},{hash((id, 1))}\n" for id in range(first, first + 3000))


def prepare(folder):
    land(folder / "p/tables.sql", PROJECT.format(least=0))
    land(folder / "p/events/1.csv", events(0))
    land(folder / "c.yaml", CONTRACT)
    succeed(folder, *RUN)
    succeed(folder, *KINDS["contract"][0])
    sql(folder, WORLD)
    land(folder / "p/events/2.csv", events(50))


def set_up(kind, template, folder):
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(template, folder)
    if kind == "deploy":
        land(folder / "p/tables.sql", PROJECT.format(least=3500))
    if kind == "migration":
        old = Path(__file__).parent / "fixtures/format-1.ingot.gz"
        land(folder / "warehouse.ingot", gzip.decompress(old.read_bytes()))


def observe(kind, folder):
    query = KINDS[kind][1]
    found = sql(folder, query) if query else sql(folder, digest("notes"), "--db", "copy.ingot")
    assert_verified(folder)
    return found


def run_with_room(room, folder, command):
    ballast = folder.parent / "ballast"
    with ballast.open("w") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(folder).free - room // PAGE * PAGE)
    done = ingot(folder, *command)
    ballast.unlink()
    return done


def failures_until_success(kind, growth, template, folder):
    command = KINDS[kind][0]
    set_up(kind, template, folder)
    succeed(folder, *command)
    expected, room, failures = observe(kind, folder), 0, 0
    while True:
        set_up(kind, template, folder)
        done = run_with_room(room, folder, command)
        said = (kind, room, done.returncode, done.stdout + done.stderr)
        was_full = "no room on the disk" in said[-1]
        is_checkpointed = not (folder / "warehouse.ingot.wal").exists()
        # As in Snowflake, EXECUTE TASK succeeds even if the task's run fails.
        if done.returncode or (kind == "task" and was_full):
            assert done.returncode in (0, 1) and was_full, said
            succeed(folder, *command)
        assert observe(kind, folder) == expected, said
        if is_checkpointed and not was_full:
            return failures
        room, failures = int(max(PAGE, room + PAGE, room * growth)), failures + 1


def main(growth, kinds):
    with tempfile.TemporaryDirectory() as scratch:
        template, disk = Path(scratch, "template"), Path(scratch, "disk")
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk], check=True)
        try:
            prepare(disk / "w")
            shutil.copytree(disk / "w", template)
            for kind in kinds:
                failures = failures_until_success(kind, growth, template, disk / "w")
                assert failures > 0, kind
                print(f"{kind}: {failures} failures", flush=True)
        finally:
            subprocess.run(["umount", disk], check=True)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 2, sys.argv[2:] or KINDS)
