"""A Spark session of this process as the engine. The core reaches it as it would a worker, by a socket."""

import json
import os
import select
import socket
import sys
import threading
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from ingot_worker import Refusal, spark_session
from ingot_worker.serving import answering, line_of
from ingot_worker.spark import Runner

from ingot import frames
from ingot.errors import NotSupportedError

FOLDER = "spark.ingot.folder"
OWN_SETTINGS = (FOLDER, "spark.ingot.program", "spark.ingot.fewRows", "spark.ingot.fewBytes")
#: Work that was given up must end before the next begins.
turn = threading.Lock()


def active_session() -> Any:
    return sys.modules["pyspark.sql"].SparkSession.getActiveSession() if "pyspark.sql" in sys.modules else None


def has_delta(session: Any) -> bool:
    return "DeltaSparkSessionExtension" in (session.conf.get("spark.sql.extensions", None) or "")


def own_settings(session: Any) -> dict[str, str]:
    return {key: value for key in OWN_SETTINGS if (value := session.conf.get(key, None))}


def interrupt_at_hang_up(line: socket.socket, runner: Runner, done: threading.Event) -> None:
    poll = select.poll()
    poll.register(line, select.POLLRDHUP)
    while not poll.poll(200) and not done.is_set():
        pass
    while not done.wait(0.2):
        runner.interrupt()


class Host:
    """Each caller gets a session of its own beside the user's, whose settings and views stay as they are."""

    def __init__(self, session: Any) -> None:
        self.session, self.shelf = session, frames.Shelf()
        self.address = str(Path(self.shelf.folder, "spark"))
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(self.address)
        self.listener.listen()
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        while True:
            threading.Thread(target=self.serve, args=[self.listener.accept()[0]], daemon=True).start()

    def serve(self, line: socket.socket) -> None:
        runner, done = Runner(lambda _: spark_session.beside(self.session)), threading.Event()
        threading.Thread(target=interrupt_at_hang_up, args=[line, runner, done], daemon=True).start()
        with line, suppress(OSError):
            for text in line.makefile("rb"):
                with turn:
                    answer = answering(runner.do, json.loads(text))
                line.sendall(line_of(answer))
        done.set()


hosts: dict[int, Host] = {}


def address_of(session: Any) -> str:
    if id(session) not in hosts:
        hosts[id(session)] = Host(session)
    return hosts[id(session)].address


def choice_for(file: str, engine: str, settings: dict[str, str]) -> tuple[str, dict[str, str]]:
    """The address of the live session, if a warehouse may use it, and its settings for Ingot."""
    session = active_session()
    named = engine or os.environ.get("INGOT_ENGINE") or os.environ.get("LAKELOGIC_ENGINE") or ""
    if session is None or not settings.keys() <= set(OWN_SETTINGS):
        return "", {}
    if has_delta(session):
        return address_of(session), own_settings(session)
    if not named and not os.path.exists(file):
        warnings.warn(
            "the live Spark session lacks Delta Lake, so this warehouse is made for the embedded engine; "
            'say engine="duckdb" if that is meant, or engine="spark" for a Spark of its own',
            stacklevel=4,
        )
    return "", {}


def session_for_frames() -> Any:
    try:
        return active_session() or spark_session.plain()
    except Refusal as refusal:
        raise NotSupportedError(f"{refusal}\n{refusal.answer['hint']}") from None


class SparkShelf(frames.Shelf):
    """Frames as folders that the executors write. Spark reads lazily, so they stay until Python ends."""

    kept: list["SparkShelf"] = []

    def __init__(self, session: Any) -> None:
        super().__init__(own_settings(session).get(FOLDER))
        self.session = session
        self.kept.append(self)

    def put(self, frame: Any) -> str:
        if not frames.is_spark(frame):
            return super().put(frame)
        # By default Spark writes timestamps without saying that they are instants.
        settings, key = frame.sparkSession.conf, "spark.sql.parquet.outputTimestampType"
        before = settings.get(key)
        settings.set(key, "TIMESTAMP_MICROS")
        try:
            frame.write.parquet(path := self.new_path())
        finally:
            settings.set(key, before)
        for part in list(Path(path).glob("part-*.parquet")):
            part.rename(part.with_name("data-" + part.name))
        return path

    def frame_in(self, path: str) -> Any:
        return self.session.read.parquet(path) if os.path.exists(path) else self.session.range(0).drop("id")
