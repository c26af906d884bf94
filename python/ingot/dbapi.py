"""DB-API 2, extended to take frames as parameters and to return results as frames."""

import datetime
import itertools
import logging
import os
import re
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from ingot import _core, errors, frames, live_spark
from ingot.literals import literal, qualified, quoted, text

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "Connection",
    "Cursor",
    "Date",
    "DateFromTicks",
    "Subscription",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "apilevel",
    "connect",
    "paramstyle",
    "threadsafety",
]

apilevel = "2.0"
threadsafety = 2
paramstyle = "qmark"

Binary = bytes
Date, Time, Timestamp = datetime.date, datetime.time, datetime.datetime
DateFromTicks, TimestampFromTicks = Date.fromtimestamp, Timestamp.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:
    return TimestampFromTicks(ticks).time()


class TypeGroup:
    """A DB-API type object: it compares equal to the type code of each of its types."""

    def __init__(self, names: str) -> None:
        self.names = names.split()

    def __eq__(self, code: object) -> bool:
        return code is self or str(code).split("(")[0].split(" ")[0] in self.names

    def __hash__(self) -> int:
        return hash(tuple(self.names))


STRING = TypeGroup("VARCHAR JSON UUID")
BINARY = TypeGroup("BLOB")
NUMBER = TypeGroup("TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT DECIMAL FLOAT DOUBLE")
DATETIME = TypeGroup("DATE TIME TIMESTAMP TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS")
ROWID = TypeGroup("")


# Statements that cannot run in a transaction, and need none.
NON_TRANSACTIONAL = re.compile(
    r"(?is)\s*(REFRESH|BEGIN|CHECKPOINT|ERASE|BACKUP|ALTER\s+DYNAMIC\s+TABLE\s.*\sREFRESH\s*;?\s*\Z)"
)
# For each Arrow type: DuckDB's encoding of infinity, and the Python values for infinity and -infinity.
INFINITIES = {
    "date32[day]": (2**31 - 1, datetime.date.max, datetime.date.min),
    "timestamp[us]": (2**63 - 1, datetime.datetime.max, datetime.datetime.min),
}


def values_of(column: Any) -> list[Any]:
    """A column as Python values. Infinite dates and timestamps become Python's max and min."""
    try:
        return list(column.to_pylist())
    except OverflowError:
        return [value_of(cell) for cell in column]


def value_of(cell: Any) -> Any:
    zone = getattr(cell.type, "tz", None)
    infinity, last, first = INFINITIES.get(str(cell.type).replace(f", tz={zone}", ""), (None, None, None))
    if infinity and cell.is_valid and abs(cell.value) == infinity:
        end: Any = last if cell.value > 0 else first
        return end.replace(tzinfo=datetime.timezone.utc) if zone else end
    try:
        return cell.as_py()
    except OverflowError:
        raise errors.DataError("a time is outside Python's years 1 to 9999\nCast it to VARCHAR.") from None


def rows_of(table: Any) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches():
        yield from zip(*map(values_of, batch.columns), strict=True)


class Cursor:
    def __init__(self, connection: "Connection") -> None:
        self.connection = connection
        self.arraysize = 1
        self.rowcount = -1
        self.description: list[tuple[str, str, None, None, None, None, None]] | None = None
        self._table: Any = None
        self._rows: Iterator[tuple[Any, ...]] = iter(())
        self._fetched = 0

    def execute(self, sql: str, parameters: Sequence[Any] | None = None) -> "Cursor":
        """Runs one statement, or several. A `?` stands for a value, or after FROM for a frame."""
        self.close()
        table, types, self.rowcount = self.connection._run(sql, parameters)
        if table is not None:
            self._table = frames.with_plain_integers(table, types)
            self._rows, self.rowcount = rows_of(self._table), len(table)
            self.description = [
                (name, kind, None, None, None, None, None) for name, kind in zip(table.column_names, types, strict=True)
            ]
        return self

    def executemany(self, sql: str, parameter_sets: Iterable[Sequence[Any]]) -> "Cursor":
        """Runs the statement once for each set of parameters, in one transaction."""
        with self.connection._as_one_transaction():
            total = sum(max(0, self.execute(sql, parameters).rowcount) for parameters in parameter_sets)
        self.rowcount = total
        return self

    def _result(self) -> Any:
        if self._table is None:
            raise errors.ProgrammingError("the last statement returned no rows")
        return self._table

    def __iter__(self) -> "Cursor":
        self._result()
        return self

    def __next__(self) -> tuple[Any, ...]:
        row = next(self._rows)
        self._fetched += 1
        return row

    def fetchone(self) -> tuple[Any, ...] | None:
        return next(iter(self), None)

    def fetchmany(self, size: int | None = None) -> list[tuple[Any, ...]]:
        return list(itertools.islice(self, self.arraysize if size is None else size))

    def fetchall(self) -> list[tuple[Any, ...]]:
        return list(self)

    def to_arrow(self) -> Any:
        """The rows that have not been fetched."""
        return self._result().slice(self._fetched)

    def to_pandas(self) -> Any:
        return frames.to_pandas(self.to_arrow())

    def to_polars(self) -> Any:
        return frames.to_polars(self.to_arrow())

    # Aliases, for code written for DuckDB's or Snowflake's client.
    arrow = fetch_arrow_table = fetch_arrow_all = to_arrow
    df = fetchdf = fetch_pandas_all = to_pandas
    pl = to_polars

    def setinputsizes(self, sizes: object) -> None:
        """DB-API lets this do nothing."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """DB-API lets this do nothing."""

    def close(self) -> None:
        self._table, self._rows, self._fetched, self.description = None, iter(()), 0, None

    def __enter__(self) -> "Cursor":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Subscription:
    """A table's rows, and then its changes. Each row is a dict that begins with `_version` and `_diff`."""

    def __init__(self, stream: _core.Subscription, version: int | None) -> None:
        self._stream: _core.Subscription | None = stream
        self.version = version
        """The version up to which all changes have been handed out. Pass it as `after` to resume."""

    def _next_batch(self, timeout: float) -> tuple[Any, int] | None:
        if self._stream is None:
            raise errors.InterfaceError("the subscription is closed")
        batch = self._stream.next(timeout)
        if batch is None:
            return None
        # The last row only marks the version that the batch has reached.
        table = frames.with_plain_integers(*batch)
        return table.slice(0, len(table) - 1), table["_version"][-1].as_py()

    def poll(self, timeout: float = 0) -> Any:
        """The changes of whole versions as an Arrow table, or None if there are none within `timeout` seconds."""
        batch = self._next_batch(timeout)
        if batch is None:
            return None
        changes, self.version = batch
        return changes

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Waits for changes until the subscription is closed."""
        while self._stream is not None:
            if batch := self._next_batch(0.2):
                changes, version = batch
                yield from (dict(zip(changes.column_names, row, strict=True)) for row in rows_of(changes))
                self.version = version

    def close(self) -> None:
        self._stream = None

    def __enter__(self) -> "Subscription":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Connection:
    """Each statement commits by itself, unless BEGIN has run or `autocommit` is off."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        dialect: str | None = None,
        autocommit: bool = True,
        threads: int = 0,
        memory_limit: str = "",
        engine: str = "",
        spark_conf: dict[str, str] | None = None,
    ) -> None:
        file = os.environ.get("INGOT_DB", "warehouse.ingot") if path is None else os.fspath(path)
        self.autocommit = autocommit
        self._lock = threading.RLock()
        live = _core.LiveSpark(*live_spark.live_session_for(file, engine, spark_conf or {}))
        self._session: _core.Session | None = _core.Session(
            file, dialect, threads, memory_limit, engine, spark_conf or {}, live
        )

    def _open(self) -> _core.Session:
        if self._session is None:
            raise errors.InterfaceError("the connection is closed")
        return self._session

    def _bind_parameters(self, sql: str, parameters: Sequence[Any], stores: list[frames.FrameStore]) -> str:
        """Replaces each ? with a literal. Frames go to a new FrameStore, which `stores` keeps alive."""
        parts = self._open().split_at_parameters(sql)
        if not isinstance(parameters, list | tuple) or len(parts) != len(parameters) + 1:
            raise errors.ProgrammingError(f"the statement takes a list of {len(parts) - 1} values, one for each ?")
        if any(map(frames.is_frame, parameters)):
            if re.match(r"(?i)\s*CREATE\s+(OR\s+\w+\s+)?(VIEW|DYNAMIC|FUNCTION)\b", sql):
                raise errors.ProgrammingError("a definition cannot read a frame\nStore it with write() first.")
            stores.append(frames.FrameStore())
        values = [
            f"read_parquet({text(stores[0].put(value))})" if frames.is_frame(value) else literal(value)
            for value in parameters
        ]
        return "".join(f"{part} {value} " for part, value in zip(parts, values, strict=False)) + parts[-1]

    def _run(self, sql: str, parameters: Sequence[Any] | None = None) -> tuple[Any, list[str], int]:
        stores: list[frames.FrameStore] = []
        with self._lock:
            script = sql if parameters is None else self._bind_parameters(sql, parameters, stores)
            try:
                return self._open().execute(script) if self.autocommit else self._run_in_transactions(script)
            finally:
                for is_warning, message in self._open().take_remarks():
                    warnings.warn(message, errors.Warning, stacklevel=3) if is_warning else logging.getLogger(
                        "ingot"
                    ).info(message)

    def _run_in_transactions(self, script: str) -> tuple[Any, list[str], int]:
        session = self._open()
        for statement in session.split_statements(script) or [""]:
            if not session.in_transaction() and not NON_TRANSACTIONAL.match(statement):
                session.execute("BEGIN")
            result = session.execute(statement)
        return result

    @contextmanager
    def _as_one_transaction(self) -> Iterator[None]:
        with self._lock:
            if self._open().in_transaction() or not self.autocommit:
                try:
                    yield
                except BaseException:
                    # An error in Python aborts the transaction, as one in SQL does.
                    if self._open().in_transaction():
                        with suppress(errors.Error):
                            self._open().execute("SELECT error('a statement has failed')")
                    raise
                return
            self._open().execute("BEGIN")
            try:
                yield
                self.commit()
            finally:
                self.rollback()

    def cursor(self) -> Cursor:
        self._open()
        return Cursor(self)

    def execute(self, sql: str, parameters: Sequence[Any] | None = None) -> Cursor:
        return self.cursor().execute(sql, parameters)

    def executemany(self, sql: str, parameter_sets: Iterable[Sequence[Any]]) -> Cursor:
        return self.cursor().executemany(sql, parameter_sets)

    def subscribe(self, table: str, *, after: int | None = None) -> Subscription:
        """Follows a table: from its present rows, or from the changes after a version. The connection stays free."""
        start = "" if after is None else f"AFTER VERSION {after:d}"
        with self._lock:
            return Subscription(self._open().subscribe(f"SUBSCRIBE TO {qualified(table)} {start} WITH PROGRESS"), after)

    def write(self, table: str, frame: Any, mode: str = "append") -> None:
        """Stores an Arrow, pandas or Polars frame, and creates the table if it is missing."""
        self._store(table, "SELECT * FROM ?", [frames.with_text_for_nulls(frames.to_arrow(frame))], mode)

    def _store(self, table: str, query: str, parameters: list[Any] | None, mode: str) -> None:
        name = qualified(table)
        if mode not in ("append", "overwrite", "errorifexists", "error", "ignore"):
            raise errors.ProgrammingError(f"the mode is append, overwrite, errorifexists or ignore, not {mode}")
        with self._as_one_transaction():
            if mode in ("append", "overwrite"):
                self.execute(f"CREATE TABLE IF NOT EXISTS {name} AS SELECT * FROM ({query}) LIMIT 0", parameters)
                self._warn_of_rounding(name, query, parameters)
                self.execute(
                    f"INSERT {'OVERWRITE' if mode == 'overwrite' else ''} INTO {name} BY NAME {query}", parameters
                )
            else:
                self.execute(
                    f"CREATE TABLE {'IF NOT EXISTS' if mode == 'ignore' else ''} {name} AS {query}", parameters
                )

    def _warn_of_rounding(self, table: str, query: str, parameters: list[Any] | None) -> None:
        def types_in(source: str, values: list[Any] | None = None) -> dict[str, str]:
            columns = self.execute(f"SELECT * FROM {source} LIMIT 0", values).description or []
            return {column[0].lower(): column[1] for column in columns}

        stored = types_in(table)
        for name, kind in types_in(f"({query})", parameters).items():
            wanted = stored.get(name, kind)
            if wanted == kind or wanted in ("FLOAT", "DOUBLE") or wanted != NUMBER or kind != NUMBER or "INT" in kind:
                continue
            differs = f"TRY_CAST({quoted(name)} AS {wanted}) <> {quoted(name)}"
            if self.execute(f"SELECT 1 FROM ({query}) WHERE {differs} LIMIT 1", parameters).fetchone():
                message = f"values of {name} are rounded, as the table has it as {wanted}; widen it with ALTER TABLE"
                warnings.warn(message, errors.Warning, stacklevel=4)

    def _end(self, statement: str) -> None:
        with self._lock:
            if self._open().in_transaction():
                self._run(statement)

    def commit(self) -> None:
        self._end("COMMIT")

    def rollback(self) -> None:
        self._end("ROLLBACK")

    def close(self) -> None:
        """Rolls back what is not committed."""
        with self._lock:
            self._session = None

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        try:
            if kind is None and self._session is not None:
                self.commit()
        finally:
            self.close()


connect = Connection
