"""Reading, writing and publishing Delta and Iceberg tables."""

from typing import Any, Protocol

from ingot_worker import Message, Refusal, require

MARK = "ingot.published"
ROW = "_ingot_row"
WEIGHT = "_ingot_weight"


class OpenTable(Protocol):
    """Rows are Arrow datasets or tables. A write is one commit, which records `mark`."""

    def exists(self) -> bool: ...
    def cursor(self) -> str: ...
    def rows(self) -> Any: ...
    def rows_after(self, cursor: str) -> Any:
        """None unless rows have only been appended since then."""

    def mark(self) -> str | None:
        """None if Ingot has never published here; empty if another has written since."""

    def write(self, rows: Any, partition_by: list[str], mark: str | None = None, *, appends: bool) -> None: ...
    def change(self, removed_ids: Any, added: Any, mark: str) -> None: ...


def table_of(request: Message) -> OpenTable:
    if request["format"] == "delta":
        require("deltalake pyarrow", "deltalake pyarrow", "a Delta table")
        from ingot_worker.delta import Delta

        return Delta(request["path"])
    require("pyiceberg sqlalchemy pyarrow", "pyiceberg[sql-sqlite,pyarrow]", "an Iceberg table")
    from ingot_worker.iceberg import Iceberg

    return Iceberg(request["path"])


def rows_in(request: Message) -> Any:
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(request["input"])


def read(request: Message) -> Message:
    table = table_of(request)
    if not table.exists():
        if request.get("may_be_missing"):
            return {}
        raise Refusal(f"there is no {request['format'].title()} table at {request['path']}", "Check the path.")
    if table.cursor() == request["cursor"]:
        return {"cursor": request["cursor"]}
    import pyarrow.parquet

    added = table.rows_after(request["cursor"]) if request["cursor"] else None
    rows = table.rows() if added is None else added
    with pyarrow.parquet.ParquetWriter(request["output"], rows.schema) as writer:
        for batch in rows:
            writer.write_batch(batch)
    return {"file": request["output"], "cursor": table.cursor(), "is_addition": added is not None}


def write(request: Message) -> Message:
    table, rows = table_of(request), rows_in(request)
    try:
        table.write(rows, request["partition_by"], appends=request["appends"])
    except Exception as error:
        if request["appends"] and table.exists():
            refuse_other_types(request["path"], table.rows().schema, rows.schema_arrow, str(error))
        raise
    return {}


def refuse_other_types(path: str, stored: Any, arriving: Any, complaint: str) -> None:
    for field in arriving:
        if field.name in stored.names and field.name in complaint and stored.field(field.name).type != field.type:
            raise Refusal(
                f"the table at {path} has {field.name} as {stored.field(field.name).type}, and the new rows as {field.type}",
                "Declare the column's type in the model, and write to a new target if it must change.",
            )


def publish(request: Message) -> Message:
    table = table_of(request)
    mark = table.mark() if table.exists() else ""
    if mark is None:
        raise Refusal("a table is there that Ingot has not published", "Remove it, or name another path.")
    if mark == request["mark"]:
        return {"is_done": True}
    if request["since"] is None:
        table.write(rows_in(request), [], request["mark"], appends=False)
    elif mark == request["since"]:
        import pyarrow.compute

        change, weight = rows_in(request).read(), pyarrow.compute.field(WEIGHT)
        table.change(change.filter(weight < 0)[ROW], change.filter(weight > 0).drop_columns(WEIGHT), request["mark"])
    return {"is_done": request["since"] in (None, mark)}
