"""Uses this process's active Spark session as the engine.

A thread serves the worker's protocol on a Unix socket, as a worker process does for a Spark of Ingot's own.
"""

import os
import sys
import warnings
from pathlib import Path
from typing import Any

from ingot_worker import UserError, spark_session
from ingot_worker.spark_server import SparkServer

from ingot import frames
from ingot.errors import NotSupportedError

FOLDER = "spark.ingot.folder"
INGOT_SETTINGS = (FOLDER, "spark.ingot.program", "spark.ingot.fewRows", "spark.ingot.localRows", "spark.ingot.fewBytes")


def active_session() -> Any:
    return sys.modules["pyspark.sql"].SparkSession.getActiveSession() if "pyspark.sql" in sys.modules else None


def has_delta(session: Any) -> bool:
    return "DeltaSparkSessionExtension" in (session.conf.get("spark.sql.extensions", None) or "")


def ingot_settings(session: Any) -> dict[str, str]:
    return {key: value for key in INGOT_SETTINGS if (value := session.conf.get(key, None))}


#: By the id of each session, its server and the folder of that server's socket.
servers: dict[int, tuple[SparkServer, frames.FrameStore]] = {}


def address_of(session: Any) -> str:
    if id(session) not in servers:
        store = frames.FrameStore()
        servers[id(session)] = SparkServer(str(Path(store.folder, "spark")), lambda: session), store
    return servers[id(session)][0].address


def live_session_for(file: str, engine: str, settings: dict[str, str]) -> tuple[str, dict[str, str]]:
    """The live session's socket address and its spark.ingot settings. Both are empty if it cannot be used."""
    session = active_session()
    named = engine or os.environ.get("INGOT_ENGINE") or os.environ.get("LAKELOGIC_ENGINE") or ""
    if session is None or not settings.keys() <= set(INGOT_SETTINGS):
        return "", {}
    if has_delta(session):
        return address_of(session), ingot_settings(session)
    if not named and not os.path.exists(file):
        warnings.warn(
            "the live Spark session lacks Delta Lake, so this warehouse is made for the embedded engine; "
            'say engine="duckdb" if that is meant, or engine="spark" for a Spark of its own',
            stacklevel=4,
        )
    return "", {}


def session_for_frames() -> Any:
    try:
        return active_session() or spark_session.default_session()
    except UserError as error:
        raise NotSupportedError(f"{error}\n{error.response['hint']}") from None


class SparkFrameStore(frames.FrameStore):
    """Stores frames as folders that the executors write. Spark reads lazily, so they stay until Python exits."""

    instances: list["SparkFrameStore"] = []

    def __init__(self, session: Any) -> None:
        super().__init__(ingot_settings(session).get(FOLDER))
        self.session = session
        self.instances.append(self)

    def put(self, frame: Any) -> str:
        if not frames.is_spark(frame):
            return super().put(frame)
        # By default Spark writes timestamps as INT96, which does not mark them as UTC instants.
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

    def read_frame(self, path: str) -> Any:
        return self.session.read.parquet(path) if os.path.exists(path) else self.session.range(0).drop("id")
