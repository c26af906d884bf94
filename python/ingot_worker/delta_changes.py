"""The difference between two versions of a Delta table, from its files and their deletion vectors."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import pyarrow
import pyarrow.compute
import pyarrow.dataset

from ingot_worker import buckets


@dataclass
class DataFile:
    partition: dict[str, Any]
    #: Whether each row is there; None if all are. Rows past its end are there.
    kept: Any = None


def data_files(table: Any) -> dict[str, DataFile]:
    """The table's files, by their paths within it."""
    actions = pyarrow.table(table.get_add_actions(flatten=True))
    names = table.metadata().partition_columns
    files = {
        unquote(path): DataFile({name: actions[f"partition.{name}"][row] for name in names})
        for row, path in enumerate(actions["path"].to_pylist())
    }
    if "deletionVectors" in (table.protocol().reader_features or []):
        by_name = {posixpath.basename(path): file for path, file in files.items()}
        if len(by_name) < len(files):
            raise OSError("the files of deletion vectors cannot be told apart")
        vectors = pyarrow.table(table.deletion_vectors())
        for path, kept in zip(vectors["filepath"].to_pylist(), vectors["selection_vector"], strict=True):
            by_name[unquote(posixpath.basename(path))].kept = kept.values
    return files


def rows_there(file: DataFile | None, first: int, count: int) -> Any:
    """Whether each of `count` rows of a file is in the table."""
    known = file.kept[first : first + count] if file and file.kept is not None else pyarrow.array([], pyarrow.bool_())
    return pyarrow.concat_arrays([known, pyarrow.repeat(file is not None, count - len(known))])


def batches_of(root: str, path: str, file: DataFile, schema: Any) -> Iterator[Any]:
    """The rows of one file, in the order that its deletion vector counts them."""
    files, inside = buckets.file_system(path if buckets.is_url(path) else f"{root}/{path}")
    for batch in pyarrow.dataset.dataset(inside, schema, "parquet", files).to_batches(use_threads=False):
        columns = [
            pyarrow.repeat(file.partition[field.name], len(batch)).cast(field.type)
            if field.name in file.partition
            else batch[field.name]
            for field in schema
        ]
        yield pyarrow.RecordBatch.from_arrays(columns, schema=schema)


def difference(root: str, before: Any, after: Any, schema: Any) -> Iterator[tuple[int, Any]]:
    """See OpenTable.changes_after."""
    old_files, new_files = data_files(before), data_files(after)
    for path, file in (old_files | new_files).items():
        old, new = old_files.get(path), new_files.get(path)
        first = 0
        for batch in batches_of(root, path, file, schema) if old != new else []:
            was_there, is_there = rows_there(old, first, len(batch)), rows_there(new, first, len(batch))
            yield -1, batch.filter(pyarrow.compute.and_not(was_there, is_there))
            yield 1, batch.filter(pyarrow.compute.and_not(is_there, was_there))
            first += len(batch)
