"""The built program, as a user's script would call it."""

import json
import os
import time

from serving import ingot


def sql(folder, script, *flags):
    """The rows of the last statement that has any, as lists."""
    done = ingot(folder, "sql", "--format", "json", *flags, input=script)
    assert done.returncode == 0, done.stderr
    return [list(row.values()) for row in json.loads(done.stdout.splitlines()[-1])] if done.stdout else None


def refusal(folder, *arguments, **options):
    done = ingot(folder, *arguments, **options)
    assert done.returncode == 1, (done.returncode, done.stderr[:1000])
    assert "Error:" in done.stderr and "internal" not in done.stderr.lower()
    return done.stderr


def succeed(folder, *arguments):
    done = ingot(folder, *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def land(path, content):
    """As if a minute ago, so that no pipe waits for it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    os.utime(path, (time.time() - 60,) * 2)


def assert_verified(folder, *flags):
    verdicts = sql(folder, "REFRESH ALL DYNAMIC TABLES; VERIFY ALL DYNAMIC TABLES", *flags)
    assert verdicts and all(ok or "REFRESH USING" in (reason or "") for _, _, ok, _, _, reason in verdicts), verdicts


def run(folder, *flags):
    """The report of running the project in the subfolder p."""
    return json.loads(succeed(folder, "run", "p", "--format", "json", *flags))


def told(rows, step):
    return [(row["name"], row["action"], row["detail"]) for row in rows if row["step"] == step]
