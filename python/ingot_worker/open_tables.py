"""The tasks that read, write and publish Delta and Iceberg tables.

Rows come from the program and go to it as Parquet files. Each format's libraries are optional, pyarrow included, so
nothing here imports them before `open_table` has checked that they are installed.
"""

import re
from collections.abc import Callable
from typing import Any

from ingot_worker import Message, UserError, require
from ingot_worker.table_format import ROW_ID, WEIGHT, Commit, Conflict, OpenTable

ICEBERG_PLACES = (
    "Check the path. If the folder has no metadata/version-hint.text, write iceberg://catalog/namespace.table, "
    "or name one of its metadata.json files."
)


def naming_storage_faults(task: Callable[[Message], Message]) -> Callable[[Message], Message]:
    """Gives the libraries' I/O errors a place and a remedy, and takes out their terminal colours."""

    def run(request: Message) -> Message:
        try:
            return task(request)
        except OSError as error:
            cause = " ".join(re.sub(r"\x1b\[\d*m|↳", "", str(error)).split())
            in_bucket = "Check that the bucket exists, the AWS keys, and AWS_ENDPOINT_URL for another provider."
            remedy = in_bucket if "://" in request["path"] else "Check the table's files, and their permissions."
            raise UserError(f"cannot use {request['path']}: {cause}", remedy) from None

    return run


def open_table(request: Message) -> OpenTable:
    if request["format"] == "delta":
        require("deltalake pyarrow", "deltalake pyarrow", "a Delta table")
        from ingot_worker.delta import Delta

        return Delta(request["path"])
    require("pyiceberg sqlalchemy pyarrow", "pyiceberg[sql-sqlite,pyarrow]", "an Iceberg table")
    from ingot_worker.iceberg import Iceberg

    return Iceberg(request["path"])


def input_file(request: Message, name: str = "input") -> Any:
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(request[name])


def write_changes(table: OpenTable, request: Message) -> bool:
    """False if the change is not known, as when the files of the earlier version have been vacuumed."""
    import pyarrow.parquet

    schema = table.schema().append(pyarrow.field(WEIGHT, pyarrow.int64()))
    try:
        if (changes := table.changes_after(request["cursor"])) is None:
            return False
        with pyarrow.parquet.ParquetWriter(request["output"], schema) as writer:
            for weight, batch in changes:
                writer.write_batch(
                    pyarrow.record_batch([*batch.columns, pyarrow.repeat(weight, len(batch))], schema=schema)
                )
    except OSError:
        return False
    return True


@naming_storage_faults
def read(request: Message) -> Message:
    """Writes a table's rows to the file `output`.

    Nothing is written if the table is still at `cursor`. If rows have only been appended since, just those are
    written, and the response says `is_addition`. With `takes_changes`, any other change may be written as weighted
    rows, and the response says `is_change`. `has_no_rows` asks for the schema alone.
    """
    table = open_table(request)
    if not table.exists():
        if request.get("may_be_missing"):
            return {}
        remedy = ICEBERG_PLACES if request["format"] == "iceberg" else "Check the path."
        raise UserError(f"there is no {request['format'].title()} table at {request['path']}", remedy)
    if table.cursor() == request["cursor"]:
        return {"cursor": request["cursor"]}
    import pyarrow.parquet

    if request.get("has_no_rows"):
        pyarrow.parquet.write_table(table.schema().empty_table(), request["output"])
        return {"file": request["output"]}
    added = table.rows_after(request["cursor"]) if request["cursor"] else None
    if added is None and request["cursor"] and request.get("takes_changes") and write_changes(table, request):
        return {"file": request["output"], "cursor": table.cursor(), "is_change": True}
    rows = table.rows() if added is None else added
    with pyarrow.parquet.ParquetWriter(request["output"], rows.schema) as writer:
        for batch in rows:
            writer.write_batch(batch)
    return {"file": request["output"], "cursor": table.cursor(), "is_addition": added is not None}


def write_file(table: OpenTable, request: Message, commit: Commit) -> None:
    """Appends the input file to the table, or overwrites the table with it."""
    import pyarrow

    from ingot_worker import columns

    file = input_file(request)
    schema = file.schema_arrow
    if commit.appends and table.exists():
        schema = pyarrow.schema(columns.target_fields(schema, table.schema(), table.promotes))
    commit.partition_by = [columns.find_field(name, schema).name for name in commit.partition_by]
    # Validate all rows first, so that a bad value leaves no data files behind.
    for batch in columns.cast_batches(file, schema, request["path"]):
        commit.has_out_of_range_dates |= any(map(columns.has_out_of_range_dates, batch.columns))
        for name in commit.partition_by:
            table.require_partition_values(name, batch[name])
    batches = columns.cast_batches(file, schema, request["path"])
    table.write(pyarrow.RecordBatchReader.from_batches(schema, batches), commit)


def write_change(table: OpenTable, change: Any, key: str, commit: Commit) -> None:
    """Applies weighted rows: a negative weight deletes the rows that have its key, and a positive one inserts it."""
    import pyarrow.compute

    from ingot_worker.columns import has_out_of_range_dates

    weight = pyarrow.compute.field(WEIGHT)
    added = change.filter(weight > 0).drop_columns(WEIGHT)
    commit.has_out_of_range_dates = any(
        has_out_of_range_dates(chunk) for column in added.columns for chunk in column.chunks
    )
    for name in commit.partition_by:
        for chunk in added[name].chunks:
            table.require_partition_values(name, chunk)
    table.change(key, change.filter(weight < 0)[key], added, commit)


@naming_storage_faults
def write(request: Message) -> Message:
    """Writes a contract's rows to its target. `is_done` is false after a conflict with another writer.

    If the rows were computed from the table's own, `follows` is the cursor at which those were read, or empty if
    there was no table. The table must still be at that cursor. The file `change`, if there is one, makes the same
    table by rewriting only the rows of some values of the column `key`.
    """
    table = open_table(request)
    if request["follows"] not in (None, table.cursor() if table.exists() else ""):
        return {"is_done": False}
    commit = Commit(request["appends"], request["partition_by"])
    try:
        if "change" not in request or table.partition_columns() != commit.partition_by:
            write_file(table, request, commit)
        elif len(change := input_file(request, "change").read()) > 0:
            write_change(table, change, request["key"], commit)
    except Conflict:
        return {"is_done": False}
    return {"is_done": True}


@naming_storage_faults
def publish(request: Message) -> Message:
    """Brings a published copy to the version named `mark`.

    The input is the change from the version `since`, or all rows if that is null. `is_done` is false if the copy is
    not at `since`, and the program then sends all rows. `earlier_mark` is what the copy was at.
    """
    table = open_table(request)
    mark = table.mark() if table.exists() else ""
    if mark is None:
        raise UserError("a table is there that Ingot has not published", "Remove it, or name another path.")
    if mark == request["mark"] or request["since"] not in (None, mark):
        return {"is_done": mark == request["mark"]}
    try:
        commit = Commit(mark=request["mark"])
        if request["since"] is None:
            write_file(table, request, commit)
        else:
            write_change(table, input_file(request).read(), ROW_ID, commit)
        table.maintain(request["mark"])
    except Conflict:
        raise UserError("another writer has committed to it meanwhile", "Let only Ingot write to this copy.") from None
    return {"is_done": True, "earlier_mark": mark}
