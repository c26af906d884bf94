"""OpenTable for Delta Lake, through deltalake."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow
import pyarrow.compute
import pyarrow.dataset
from deltalake import ColumnProperties, CommitProperties, DeltaTable, WriterProperties, write_deltalake
from deltalake.exceptions import CommitFailedError, DeltaError, DeltaProtocolError

from ingot_worker import UserError, buckets
from ingot_worker.columns import has_out_of_range_dates, is_bytes, is_text
from ingot_worker.delta_changes import difference
from ingot_worker.table_format import (
    COMMITS_PER_VACUUM,
    MARK_PROPERTY,
    MOST_SMALL_FILES,
    ROW_ID,
    SMALL_FILE_BYTES,
    WEIGHT,
    Commit,
    Conflict,
)

#: Commits of these kinds change no rows.
MAINTENANCE_OPERATIONS = ("OPTIMIZE", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES")


def write_options(commit: Commit) -> dict[str, Any]:
    """deltalake's options for a commit. Only an append may be retried on top of another writer's commit."""
    no_statistics = WriterProperties(default_column_properties=ColumnProperties(statistics_enabled="NONE"))
    return {
        "commit_properties": CommitProperties(
            custom_metadata={MARK_PROPERTY: commit.mark} if commit.mark else None,
            max_commit_retries=None if commit.appends else 0,
        ),
        "writer_properties": no_statistics if commit.has_out_of_range_dates else None,
    }


def quoted(name: str) -> str:
    """deltalake's own quoting fails on a name with a backtick."""
    return "`" + name.replace("`", "``") + "`"


def storage_options(path: str) -> dict[str, str] | None:
    if not buckets.is_url(path) or not buckets.endpoint():
        return None
    return {
        "AWS_ENDPOINT_URL": buckets.endpoint(),
        "AWS_REGION": buckets.region() or "us-east-1",
        "AWS_ALLOW_HTTP": "true",
    }


class Delta:
    def __init__(self, path: str) -> None:
        self.path, self.options = path, storage_options(path)
        self.files, self.inside = buckets.file_system(path)
        self.table: Any = self.at(None) if DeltaTable.is_deltatable(path, self.options) else None

    def at(self, version: int | None) -> Any:
        return DeltaTable(self.path, version=version, storage_options=self.options)

    def exists(self) -> bool:
        return self.table is not None

    def cursor(self) -> str:
        return f"{self.table.metadata().id} {self.table.version()} {self.digest(self.table.version())}".strip()

    def digest(self, version: int) -> str:
        """Tells apart commits with one number, as after a restore from a copy. Empty once the log is truncated."""
        with suppress(FileNotFoundError):
            return hashlib.sha256(self.log_of(version)).hexdigest()[:16]
        return ""

    def log_of(self, version: int) -> bytes:
        with self.files.open_input_stream(f"{self.inside}/_delta_log/{version:020}.json") as log:
            return bytes(log.read())

    def schema(self) -> Any:
        return pyarrow.schema(self.table.schema())

    def promotes(self, stored: Any, incoming: Any) -> bool:
        return False

    def actions(self, version: int, *kinds: str) -> list[Any]:
        """The actions of the given kinds in one commit of the table's log."""
        entries = [json.loads(line) for line in self.log_of(version).splitlines() if line.strip()]
        return [entry[kind] for entry in entries for kind in kinds if entry.get(kind)]

    def rows(self) -> Any:
        try:
            return self.table.to_pyarrow_dataset().scanner().to_reader()
        except DeltaProtocolError:
            if not hasattr(self.table, "scan"):
                raise
        # Only deltalake's own reader applies deletion vectors and column mapping.
        return pyarrow.RecordBatchReader.from_stream(self.table.scan()).cast(self.schema())

    def version_in(self, cursor: str) -> int | None:
        """None if the cursor is of another table, or of another history of this one."""
        identity, number, *digest = cursor.split()
        if identity != self.table.metadata().id or (version := int(number)) > self.table.version():
            return None
        return version if not digest or self.digest(version) in ("", digest[0]) else None

    def changes_after(self, cursor: str) -> Iterator[tuple[int, Any]] | None:
        version = self.version_in(cursor)
        if version is None or self.table.metadata().configuration.get("delta.columnMapping.mode", "none") != "none":
            return None
        try:
            before = self.at(version)
        except (DeltaError, OSError):
            return None  # The log has been truncated.
        is_alike = (
            pyarrow.schema(before.schema()) == self.schema()
            and before.metadata().partition_columns == self.partition_columns()
        )
        return difference(self.path, before, self.table, self.schema()) if is_alike else None

    def partition_columns(self) -> list[str]:
        return list(self.table.metadata().partition_columns)

    def rows_after(self, cursor: str) -> Any:
        if (version := self.version_in(cursor)) is None:
            return None
        try:
            now = self.table.to_pyarrow_dataset()
            new = self.files_after(version, now.schema)
        except Exception:
            return None  # The log has been truncated, or the table needs reader features such as deletion vectors.
        if new is None or not all(self.files.get_file_info(f"{self.inside}/{part.path}").is_file for part in new):
            return None  # VACUUM may have removed an appended file after it was compacted.
        return pyarrow.dataset.FileSystemDataset(new, now.schema, now.format, now.filesystem).scanner().to_reader()

    def files_after(self, version: int, schema: Any) -> list[Any] | None:
        """The data files appended since `version`, or None if a file was removed or the schema changed.

        Compaction mixes old rows with new, so each range of versions between compactions is compared separately.
        """
        latest = self.table.version()
        compactions = [later for later in range(version + 1, latest + 1) if self.is_compaction(later)]
        new = []
        for first, last in zip([version, *compactions], [later - 1 for later in compactions] + [latest], strict=True):
            before, after = (self.at(end).to_pyarrow_dataset() for end in (first, last))
            known = {part.path for part in before.get_fragments()}
            if before.schema != schema or not known <= {part.path for part in after.get_fragments()}:
                return None
            new += [part for part in after.get_fragments() if part.path not in known]
        return new

    def is_compaction(self, version: int) -> bool:
        return {file["dataChange"] for file in self.actions(version, "add", "remove")} == {False}

    def mark(self) -> str | None:
        # Read the log directly: history() skips commits without commitInfo, which the protocol allows.
        with suppress(FileNotFoundError):
            for version in range(self.table.version(), -1, -1):
                commit: dict[str, Any] = next(iter(self.actions(version, "commitInfo")), {})
                if MARK_PROPERTY in commit:
                    return str(commit[MARK_PROPERTY])
                if commit.get("operation") not in MAINTENANCE_OPERATIONS:
                    break
        return "" if ROW_ID in [field.name for field in self.table.schema().fields] else None

    def require_partition_values(self, name: str, values: Any) -> None:
        is_sized = is_text(values.type) or is_bytes(values.type)
        is_empty = is_sized and pyarrow.compute.min(pyarrow.compute.binary_length(values)).as_py() == 0
        if is_empty or has_out_of_range_dates(values):
            raise UserError(
                f"a Delta partition cannot hold {'an empty value' if is_empty else 'a date outside the years 1 to 9999'}, and {name} has one",
                "Nothing was written. Replace the value in a step, or partition by another column.",
            )

    @contextmanager
    def committing(self) -> Iterator[None]:
        """Translates deltalake's errors for a concurrent commit or creation into Conflict."""
        try:
            yield
        except CommitFailedError as error:
            raise Conflict from error
        except DeltaError as error:
            if self.table is None and DeltaTable.is_deltatable(self.path, self.options):
                raise Conflict from error
            raise

    def write(self, rows: Any, commit: Commit) -> None:
        mode: Any = "error" if self.table is None else "append" if commit.appends else "overwrite"
        with self.committing():
            write_deltalake(
                self.table or self.path,
                rows,
                mode=mode,
                schema_mode=None if self.table is None else "merge" if commit.appends else "overwrite",
                partition_by=commit.partition_by or None,
                storage_options=self.options,
                **write_options(commit),
            )

    def change(self, key: str, removed: Any, added: Any, commit: Commit) -> None:
        if len(removed) == 0:
            with self.committing():
                write_deltalake(self.table, added, mode="append", **write_options(commit))
            return
        deletions = pyarrow.table({key: removed.unique()})
        source = pyarrow.concat_tables(
            [
                part.append_column(WEIGHT, pyarrow.repeat(weight, len(part)))
                for part, weight in ((added, 1), (deletions, -1))
            ],
            promote_options="default",
        )
        # The files that the merge rewrites may hold out-of-range dates from an earlier write.
        commit.has_out_of_range_dates |= self.lacks_statistics(key)
        match = f"t.{quoted(key)} = s.{quoted(key)} AND s.{WEIGHT} < 0"
        merge = self.table.merge(
            source, match, source_alias="s", target_alias="t", streamed_exec=False, **write_options(commit)
        )
        values = {name: f"s.{name}" for name in map(quoted, added.column_names)}
        merge.when_matched_delete().when_not_matched_insert(values, f"s.{WEIGHT} > 0")
        with self.committing():
            merge.execute()

    def maintain(self, mark: str) -> None:
        self.table = self.at(None)
        sizes = pyarrow.table(self.table.get_add_actions(flatten=True))["size_bytes"].to_pylist()
        is_scattered = sum(size < SMALL_FILE_BYTES for size in sizes) > MOST_SMALL_FILES
        if is_scattered:
            commit = Commit(mark=mark, has_out_of_range_dates=self.lacks_statistics(ROW_ID))
            self.table.optimize.compact(target_size=4 * SMALL_FILE_BYTES, **write_options(commit))
        if is_scattered or self.table.version() % COMMITS_PER_VACUUM == COMMITS_PER_VACUUM - 1:
            self.table.vacuum(dry_run=False)

    def lacks_statistics(self, key: str) -> bool:
        """Whether some file has no min/max statistics, as after a write with out-of-range dates."""
        files = pyarrow.table(self.table.get_add_actions(flatten=True))
        return f"min.{key}" not in files.column_names or files[f"min.{key}"].null_count > 0
