"""OpenTable for Iceberg, through pyiceberg."""

import itertools
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow
from pyarrow import types
from pyiceberg.catalog import Catalog
from pyiceberg.exceptions import CommitFailedException, TableAlreadyExistsError, ValidationException
from pyiceberg.expressions import AlwaysTrue, In
from pyiceberg.io.pyarrow import ArrowScan

from ingot_worker import UserError
from ingot_worker.columns import has_out_of_range_dates
from ingot_worker.iceberg_catalogs import home_of
from ingot_worker.table_format import (
    COMMITS_PER_VACUUM,
    MARK_PROPERTY,
    MOST_SMALL_FILES,
    ROW_ID,
    SMALL_FILE_BYTES,
    Commit,
    Conflict,
)

NO_STATISTICS = {"write.metadata.metrics.default": "counts", f"write.metadata.metrics.column.{ROW_ID}": "full"}
MAX_AGE, MIN_SNAPSHOTS = "history.expire.max-snapshot-age-ms", "history.expire.min-snapshots-to-keep"
#: What a published copy gets, unless it has its own values. Its readers have an hour to finish.
MAINTENANCE = {
    MAX_AGE: "3600000",
    MIN_SNAPSHOTS: "100",
    "write.metadata.delete-after-commit.enabled": "true",
    "commit.manifest-merge.enabled": "true",
}
warnings.filterwarnings("ignore", "Delete operation did not match")


def tasks_of(scan: Any) -> dict[Any, Any]:
    """The scan's tasks, keyed by their data file and its delete files."""
    return {
        (task.file.file_path, frozenset(file.file_path for file in task.delete_files)): task
        for task in scan.plan_files()
    }


def files_of(table: Any, snapshots: list[Any]) -> set[str]:
    """Every file that one of the snapshots needs."""
    manifests = {
        manifest.manifest_path: manifest for snapshot in snapshots for manifest in snapshot.manifests(table.io)
    }
    entries = (entry for manifest in manifests.values() for entry in manifest.fetch_manifest_entry(table.io))
    return {
        *manifests,
        *(snapshot.manifest_list for snapshot in snapshots),
        *(entry.data_file.file_path for entry in entries),
    }


class Iceberg:
    def __init__(self, path: str) -> None:
        self.home = home_of(path)
        self.table: Any = self.home.load()

    def exists(self) -> bool:
        return self.table is not None

    def cursor(self) -> str:
        """Not the metadata file's name, which a new table can reuse and which maintenance changes."""
        metadata = self.table.metadata
        return f"{metadata.table_uuid} {metadata.current_snapshot_id} {metadata.current_schema_id}"

    def schema(self) -> Any:
        return self.table.schema().as_arrow()

    def promotes(self, stored: Any, incoming: Any) -> bool:
        if types.is_decimal(stored) and types.is_decimal(incoming):
            return bool(incoming.scale == stored.scale and incoming.precision > stored.precision)
        return (str(stored), str(incoming)) in (("int32", "int64"), ("float", "double"))

    def rows(self) -> Any:
        return self.table.scan().to_arrow_batch_reader()

    def batches_of(self, tasks: list[Any]) -> Iterator[Any]:
        scan = ArrowScan(self.table.metadata, self.table.io, self.table.schema(), AlwaysTrue())
        return (batch.cast(self.schema()) for batch in scan.to_record_batches(tasks))

    def tasks_after(self, cursor: str) -> tuple[list[Any], list[Any]] | None:
        """The scan tasks that have gone since `cursor`, and those that have come."""
        # A cursor that an earlier release saved names the metadata file.
        if cursor == self.table.metadata_location:
            return [], []
        then, now = cursor.split(" "), self.cursor().split(" ")
        if then[::2] != now[::2] or (then[1] != "None" and self.table.snapshot_by_id(int(then[1])) is None):
            return None
        old = {} if then[1] == "None" else tasks_of(self.table.scan(snapshot_id=int(then[1])))
        new = tasks_of(self.table.scan())
        return [old[key] for key in old if key not in new], [new[key] for key in new if key not in old]

    def rows_after(self, cursor: str) -> Any:
        tasks = self.tasks_after(cursor)
        return (
            None
            if tasks is None or tasks[0]
            else pyarrow.RecordBatchReader.from_batches(self.schema(), self.batches_of(tasks[1]))
        )

    def changes_after(self, cursor: str) -> Iterator[tuple[int, Any]] | None:
        if (tasks := self.tasks_after(cursor)) is None:
            return None
        return ((weight, batch) for weight, some in zip((-1, 1), tasks, strict=True) for batch in self.batches_of(some))

    def partition_columns(self) -> list[str]:
        return [field.name for field in self.table.spec().fields]

    def mark(self) -> str | None:
        mark, _, snapshot = self.table.properties.get(MARK_PROPERTY, "").partition(" at ")
        if not mark:
            return None
        return mark if snapshot == str(self.table.metadata.current_snapshot_id) else ""

    def require_partition_values(self, name: str, values: Any) -> None:
        if has_out_of_range_dates(values):
            raise UserError(
                f"an Iceberg partition cannot hold a date outside the years 1 to 9999, and {name} has one",
                "Nothing was written. Replace the value in a step, or partition by another column.",
            )

    def begin(self, schema: Any, partition_by: list[str]) -> Any:
        if self.table is not None:
            self.home.require_own(self.table)
            return self.table.transaction()
        transaction = self.home.create(schema)
        if partition_by:
            with transaction.update_spec() as spec:
                for column in partition_by:
                    spec.add_identity(column)
        return transaction

    def commit(self, transaction: Any, rows: Any, commit: Commit) -> None:
        with transaction.update_schema() as schema:
            schema.union_by_name(rows.schema)
        if commit.has_out_of_range_dates:
            transaction.set_properties(NO_STATISTICS)
        transaction.append(rows)
        if commit.mark:
            metadata = transaction.table_metadata
            unset = {key: value for key, value in MAINTENANCE.items() if key not in metadata.properties}
            transaction.set_properties(unset | {MARK_PROPERTY: f"{commit.mark} at {metadata.current_snapshot_id}"})
        try:
            transaction.commit_transaction()
        except (CommitFailedException, TableAlreadyExistsError, ValidationException) as error:
            raise Conflict from error
        self.table = self.home.finish_commit()

    def write(self, rows: Any, commit: Commit) -> None:
        transaction = self.begin(rows.schema, commit.partition_by)
        if self.table is not None and not commit.appends:
            transaction.delete("true")
            self.replace_columns(transaction, rows.schema)
        self.commit(transaction, rows.read_all(), commit)

    def replace_columns(self, transaction: Any, wanted: Any) -> None:
        """Gives an overwritten table the schema `wanted`. Primitive columns of unchanged type keep their ids."""
        present = {field.name: str(field.field_type) for field in self.table.schema().fields}
        fresh = Catalog._convert_schema_if_needed(wanted)
        kept = {field.name: str(field.field_type) for field in fresh.fields if field.field_type.is_primitive}
        with transaction.update_schema() as schema:
            for name in present:
                if present[name] != kept.get(name):
                    schema.delete_column((name,))
        with transaction.update_schema() as schema:
            schema.union_by_name(wanted)
        with transaction.update_schema() as schema:
            for name in reversed(wanted.names):
                schema.move_first(name)

    def change(self, key: str, removed: Any, added: Any, commit: Commit) -> None:
        transaction = self.begin(added.schema, [])
        if len(removed) > 0:
            transaction.delete(In(key, removed.to_pylist()))
        self.commit(transaction, added, commit)

    def maintain(self, mark: str) -> None:
        self.compact(mark)
        self.expire_snapshots()

    def compact(self, mark: str) -> None:
        small = [task for task in self.table.scan().plan_files() if task.file.file_size_in_bytes < SMALL_FILE_BYTES]
        if len(small) <= MOST_SMALL_FILES:
            return
        small.sort(key=lambda task: task.file.file_size_in_bytes)
        totals = itertools.accumulate(task.file.file_size_in_bytes for task in small)
        chosen = small[: sum(total <= 4 * SMALL_FILE_BYTES for total in totals)]
        transaction = self.begin(None, [])
        with transaction.update_snapshot().overwrite() as snapshot:
            for task in chosen:
                snapshot.delete_data_file(task.file)
        self.commit(transaction, pyarrow.Table.from_batches(self.batches_of(chosen), self.schema()), Commit(mark=mark))

    def expire_snapshots(self) -> None:
        """Waits until several have expired, as finding their files reads every manifest."""
        settings = MAINTENANCE | self.table.properties
        snapshots = sorted(self.table.snapshots(), key=lambda snapshot: snapshot.timestamp_ms)
        tagged = {reference.snapshot_id for reference in self.table.refs().values()}
        oldest = time.time() * 1000 - int(settings[MAX_AGE])
        expired = [
            snapshot
            for snapshot in snapshots[: -int(settings[MIN_SNAPSHOTS])]
            if snapshot.timestamp_ms < oldest and snapshot.snapshot_id not in tagged
        ]
        if len(expired) < COMMITS_PER_VACUUM:
            return
        unneeded = files_of(self.table, expired)
        self.table.maintenance.expire_snapshots().by_ids([snapshot.snapshot_id for snapshot in expired]).commit()
        self.table = self.home.finish_commit()
        for path in unneeded - files_of(self.table, self.table.snapshots()):
            with suppress(FileNotFoundError):
                self.table.io.delete(path)
