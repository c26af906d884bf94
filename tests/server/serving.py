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
from datetime import datetime
from pathlib import Path

import psycopg

ROOT = Path(__file__).parents[2]
INGOT = os.environ.get("INGOT_PROGRAM", str(ROOT / "build" / "ingot"))


def fake_clock(**settings):
    """The environment of a program whose clock libfaketime sets."""
    # The build with a lock, libfaketimeMT, hangs while the program starts.
    return {"LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"))), **settings}


def clock_set_back(to):
    """The environment for opening a stored warehouse whose history would have expired by now."""
    return fake_clock(
        FAKETIME=f"{int(datetime.fromisoformat(to).timestamp() - time.time()):+}", FAKETIME_DONT_FAKE_MONOTONIC="1"
    )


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


def free_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


class Postgres(Endpoint):
    """A real PostgreSQL on loopback."""

    PROGRAMS = Path("/usr/lib/postgresql")

    def __init__(self, folder, settings):
        self.folder, self.port = Path(folder), free_port()
        self.settings = {"log_min_messages": "fatal", "timezone": "UTC", "fsync": "off"} | settings
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=ingot", "--encoding=UTF8", "--locale=C.UTF-8")

    def _run(self, program, *arguments):
        command = [max(self.PROGRAMS.glob(f"*/bin/{program}")), "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        settings = " ".join(f"-c {name}={value}" for name, value in self.settings.items())
        self._run("pg_ctl", "-l", "log", "-o", f"-p {self.port} -k '' -h 127.0.0.1 {settings}", "start")

    def stop(self, mode="immediate"):
        self._run("pg_ctl", "-m", mode, "stop")


@contextmanager
def running_postgres(**settings):
    with tempfile.TemporaryDirectory() as folder:
        postgres = Postgres(folder, settings)
        postgres.start()
        try:
            with postgres.connect(dbname="postgres") as db:
                db.execute("CREATE DATABASE ingot")
            yield postgres
        finally:
            postgres.stop()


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
