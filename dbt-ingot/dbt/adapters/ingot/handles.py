"""A connection to a warehouse's file, or to its server, with the little of DB-API that dbt uses."""

from collections.abc import Sequence
from typing import Any

from dbt.adapters.events.logging import AdapterLogger
from dbt_common.exceptions import DbtRuntimeError

logger = AdapterLogger("Ingot")


class FileHandle:
    def __init__(self, path: str, dialect: str) -> None:
        try:
            import ingot
        except ImportError as missing:
            raise DbtRuntimeError(
                "a warehouse file needs the package ingot. Install its wheel, or set `host` to use a server."
            ) from missing
        self.error: type[Exception] = ingot.Error
        self._connection = ingot.connect(path, dialect=dialect)

    def cursor(self) -> Any:
        return self._connection.cursor()

    def rollback(self) -> None:
        self._connection.rollback()

    def cancel(self) -> None:
        """A statement in this process cannot be stopped from another thread."""

    def close(self) -> None:
        self._connection.close()


class ServerHandle:
    def __init__(self, dialect: str, **address: Any) -> None:
        import psycopg

        class Cursor(psycopg.ClientCursor):
            def execute(self, sql: str, bindings: Sequence[Any] | None = None) -> None:
                """Like a file's cursor, ends on the last statement's result."""
                super().execute(sql, bindings)
                while self.nextset():
                    pass

        self.error: type[Exception] = psycopg.Error
        self._connection = psycopg.connect(
            **address, autocommit=True, cursor_factory=Cursor, application_name="dbt", options=f"-cdialect={dialect}"
        )
        self._connection.add_notice_handler(self._log)

    @staticmethod
    def _log(notice: Any) -> None:
        (logger.warning if notice.severity == "WARNING" else logger.debug)(notice.message_primary)

    def cursor(self) -> Any:
        return self._connection.cursor()

    def rollback(self) -> None:
        if not self._connection.closed:
            self._connection.rollback()

    def cancel(self) -> None:
        self._connection.cancel()

    def close(self) -> None:
        self._connection.close()
