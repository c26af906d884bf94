from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from dbt.adapters.contracts.connection import AdapterResponse, Connection, ConnectionState, Credentials
from dbt.adapters.exceptions import FailedToConnectError
from dbt.adapters.ingot.handles import FileHandle, ServerHandle
from dbt.adapters.sql import SQLConnectionManager
from dbt_common.exceptions import DbtDatabaseError, DbtRuntimeError

DIALECTS = ("snowflake", "duckdb", "postgres")


@dataclass
class IngotCredentials(Credentials):
    database: str = "ingot"
    schema: str = "public"
    path: str | None = None
    host: str | None = None
    port: int = 5439
    user: str = "ingot"
    password: str | None = None
    sslmode: str | None = None
    dialect: str = "snowflake"
    incremental_tables: bool = False
    # A project for Snowflake may read these from `target`.
    account: str | None = None
    role: str | None = None
    warehouse: str | None = None

    _ALIASES = {"dbname": "database", "pass": "password"}

    def __post_init__(self) -> None:
        if bool(self.path) == bool(self.host):
            raise DbtRuntimeError("an ingot profile needs either `path`, for a file, or `host`, for a server")
        if self.dialect not in DIALECTS:
            raise DbtRuntimeError(f"the dialect of an ingot profile is one of {', '.join(DIALECTS)}")

    @property
    def type(self) -> str:
        return "ingot"

    @property
    def unique_field(self) -> str:
        return self.host or self.path or ""

    def _connection_keys(self) -> tuple[str, ...]:
        place = ("path",) if self.path else ("host", "port", "user")
        return (*place, "database", "schema", "dialect", "incremental_tables", "account", "role", "warehouse")

    def connect(self) -> FileHandle | ServerHandle:
        if self.path:
            return FileHandle(self.path, self.dialect)
        return ServerHandle(
            self.dialect,
            host=self.host,
            port=self.port,
            user=self.user,
            password=self.password,
            sslmode=self.sslmode,
        )


class IngotConnectionManager(SQLConnectionManager):
    """As on Snowflake, each statement commits by itself."""

    TYPE = "ingot"
    # dbt connects anew for each model. These keep the files open meanwhile, with their compiled tables.
    _open_files: dict[str, FileHandle] = {}

    @classmethod
    def open(cls, connection: Connection) -> Connection:
        if connection.state == ConnectionState.OPEN:
            return connection
        credentials = connection.credentials
        try:
            handle = credentials.connect()
            if credentials.path and credentials.path not in cls._open_files:
                cls._open_files[credentials.path] = credentials.connect()
            cls._enter_database(handle, credentials.database)
        except Exception as failure:
            connection.handle, connection.state = None, ConnectionState.FAIL
            raise FailedToConnectError(str(failure)) from failure
        connection.handle, connection.state = handle, ConnectionState.OPEN
        return connection

    @staticmethod
    def _enter_database(handle: FileHandle | ServerHandle, database: str) -> None:
        if database.lower() == "ingot":
            return
        name = '"' + database.replace('"', '""') + '"'
        for statement in (f"CREATE DATABASE IF NOT EXISTS {name}", f"USE DATABASE {name}"):
            handle.cursor().execute(statement)

    def cleanup_all(self) -> None:
        super().cleanup_all()
        while self._open_files:
            self._open_files.popitem()[1].close()

    @contextmanager
    def exception_handler(self, sql: str) -> Iterator[None]:
        handle = self.get_thread_connection().handle
        try:
            yield
        except handle.error as failure:
            handle.rollback()
            raise DbtDatabaseError(str(failure)) from failure

    def cancel(self, connection: Connection) -> None:
        connection.handle.cancel()

    def begin(self) -> None:
        pass

    def commit(self) -> None:
        pass

    @classmethod
    def get_response(cls, cursor: Any) -> AdapterResponse:
        rows = cursor.rowcount if cursor.rowcount >= 0 else None
        return AdapterResponse(_message="OK" if rows is None else f"OK {rows}", code="OK", rows_affected=rows)
