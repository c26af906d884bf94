"""Users' Python functions. A request has one function and a batch of rows; each value is DuckDB's text for it, or None."""

import datetime
import functools
import json
import re
import sys
import textwrap
import traceback
import types
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from ingot_worker import Message, UserError

Row = list[str | None]


def read_blob(text: str) -> bytes:
    return re.sub(rb"\\x(..)", lambda escape: bytes.fromhex(escape[1].decode()), text.encode())


def reader_for(sql_type: str) -> Callable[[str], Any]:
    if sql_type.endswith(("INT", "INTEGER")) or (sql_type.startswith("DECIMAL") and sql_type.endswith(",0)")):
        return int
    readers: dict[str, Callable[[str], Any]] = {
        "DECIMAL": Decimal,
        "DOUBLE": float,
        "FLOAT": float,
        "BOOLEAN": lambda text: text == "true",
        "DATE": datetime.date.fromisoformat,
        "TIME": datetime.time.fromisoformat,
        "TIMESTAMP": datetime.datetime.fromisoformat,
        "JSON": json.loads,
        "BLOB": read_blob,
    }
    return readers.get(re.split(r"[ (]", sql_type)[0], str)


def json_default(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return float(value) if isinstance(value, Decimal) else str(value)


def writer_for(sql_type: str) -> Callable[[Any], str]:
    if sql_type == "JSON":
        return functools.partial(
            json.dumps, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=json_default
        )
    if sql_type == "BLOB":
        return lambda value: memoryview(value).hex()
    return str if sql_type == "VARCHAR" else lambda value: str(int(value) if isinstance(value, bool) else value)


def vectorized(**_options: Any) -> Callable[[Any], Any]:
    """Snowflake's decorator for a handler that takes a DataFrame of rows, and returns a value for each."""

    def mark(handler: Any) -> Any:
        handler._sf_vectorized_input = True
        return handler

    return mark


class Function:
    def __init__(self, definition: Message) -> None:
        self.name: str = definition["name"]
        self.readers = [reader_for(parameter) for parameter in definition["parameters"]]
        self.write = writer_for(definition["returns"])
        module = types.ModuleType(f"ingot_function_{self.name}")
        sys.modules[module.__name__] = module
        sys.modules.setdefault("_snowflake", types.ModuleType("_snowflake")).__dict__["vectorized"] = vectorized
        exec(compile(textwrap.dedent(definition["source"]), self.name, "exec"), module.__dict__)
        if not callable(getattr(module, definition["handler"], None)):
            raise UserError(f"the code of {self.name} defines no function {definition['handler']}", "HANDLER names it.")
        self.handler = getattr(module, definition["handler"])

    def call_with_frame(self, rows: list[list[Any]]) -> list[Any]:
        import pandas

        results = list(self.handler(pandas.DataFrame(rows)))
        if len(results) != len(rows):
            raise UserError(f"{self.name} returned {len(results)} values for {len(rows)} rows")
        return [None if pandas.isna(result) is True else result for result in results]

    def call(self, rows: list[Row]) -> Row:
        values = [
            [None if text is None else read(text) for read, text in zip(self.readers, row, strict=True)] for row in rows
        ]
        if rows and hasattr(self.handler, "_sf_vectorized_input"):
            results = self.call_with_frame(values)
        else:
            results = [self.handler(*row) for row in values]
        return [None if result is None else self.write(result) for result in results]


@functools.lru_cache(maxsize=100)
def loaded(definition: str) -> Function:
    return Function(json.loads(definition))


def call(request: Message) -> Message:
    try:
        return {"results": loaded(request["function"]).call(request["rows"])}
    except UserError:
        raise
    except Exception as error:
        name = json.loads(request["function"])["name"]
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == name]
        place = f", line {lines[-1]}" if lines else ""
        raise UserError(f"in Python function {name}{place}: {type(error).__name__}: {error}", is_data=True) from None
