"""A real `ingot serve` on loopback, for the tests and the benchmark."""

import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import psycopg

ROOT = Path(__file__).parents[2]
INGOT = os.environ.get("INGOT_PROGRAM", str(ROOT / "build" / "ingot"))


def eventually(look, seconds=30):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it did not come about"
        time.sleep(0.05)
    return found


def ingot(folder, *arguments, **options):
    return subprocess.run([INGOT, *arguments], cwd=folder, text=True, capture_output=True, timeout=300, **options)


class Endpoint:
    """Where a Postgres client connects. The user and the database are both called ingot."""

    port: int

    @property
    def uri(self):
        return f"postgresql://ingot@127.0.0.1:{self.port}/ingot"

    def connect(self, **options):
        return psycopg.connect(
            **{"host": "127.0.0.1", "port": self.port, "user": "ingot", "dbname": "ingot", "autocommit": True} | options
        )


@contextmanager
def running_postgres():
    """A real PostgreSQL on loopback."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    endpoint = Endpoint()
    with tempfile.TemporaryDirectory() as folder, socket.socket() as free:
        user = "postgres" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)
        free.bind(("127.0.0.1", 0))
        endpoint.port = free.getsockname()[1]
        free.close()

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "--auth=trust", "--username=ingot", "--encoding=UTF8", "--locale=C.UTF-8")
        settings = "-c log_min_messages=fatal -c timezone=UTC -c fsync=off"
        run("pg_ctl", "-l", "log", "-o", f"-p {endpoint.port} -k '' -h 127.0.0.1 {settings}", "start")
        try:
            with endpoint.connect(dbname="postgres") as db:
                db.execute("CREATE DATABASE ingot")
            yield endpoint
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


class Server(Endpoint):
    def __init__(self, folder, flags=(), environment=None):
        self.folder = folder
        self.log_file = folder / f"server-{time.monotonic_ns()}.log"
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                [INGOT, "serve", "--port", "0", "--http-port", "0", *flags],
                cwd=folder,
                env=os.environ | (environment or {}),
                stdout=log,
                stderr=log,
            )
        found = eventually(self._addresses, 120)
        self.port, self.url = int(found[1]), found[2]

    def _addresses(self):
        assert self.process.poll() is None, self.log()
        return re.search(r"serving .*:(\d+)/ingot and (\S+)/\n", self.log())

    def log(self):
        return self.log_file.read_text()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)

    def http(self, path, body=None, headers=None, context: ssl.SSLContext | None = None):
        """The status and the text."""
        request = urllib.request.Request(self.url + path, body, headers or {})
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        )
        try:
            with opener.open(request, timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def resident_megabytes(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
