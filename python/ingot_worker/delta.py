"""Delta Lake, through deltalake."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.compute
import pyarrow.dataset
from deltalake import CommitProperties, DeltaTable, write_deltalake
from deltalake.exceptions import DeltaProtocolError

from ingot_worker.open_tables import MARK, ROW, WEIGHT

KEEPS_ROWS = ("OPTIMIZE", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES")


def marked(mark: str | None) -> CommitProperties:
    return CommitProperties(custom_metadata={MARK: mark} if mark else None)


class Delta:
    def __init__(self, path: str) -> None:
        self.path = path
        self.table: Any = DeltaTable(path) if DeltaTable.is_deltatable(path) else None

    def exists(self) -> bool:
        return self.table is not None

    def cursor(self) -> str:
        return f"{self.table.metadata().id} {self.table.version()}"

    def actions(self, version: int, *kinds: str) -> list[Any]:
        with Path(self.path, "_delta_log", f"{version:020}.json").open("rb") as lines:
            entries = [json.loads(line) for line in lines if line.strip()]
        return [entry[kind] for entry in entries for kind in kinds if entry.get(kind)]

    def rows(self) -> Any:
        try:
            return self.table.to_pyarrow_dataset().scanner().to_reader()
        except DeltaProtocolError:
            if not hasattr(self.table, "scan"):
                raise
        # Only deltalake's own reader applies deletion vectors and column mapping.
        return pyarrow.RecordBatchReader.from_stream(self.table.scan()).cast(pyarrow.schema(self.table.schema()))

    def rows_after(self, cursor: str) -> Any:
        identity, version = cursor.split()
        if identity != self.table.metadata().id or int(version) > self.table.version():
            return None
        try:
            now = self.table.to_pyarrow_dataset()
            new = self.files_after(int(version), now.schema)
        except Exception:
            return None  # Its log no longer goes back that far, or its files alone do not give its rows.
        if new is None or not all(Path(self.path, part.path).exists() for part in new):
            return None  # VACUUM may have taken a new file that was compacted.
        return pyarrow.dataset.FileSystemDataset(new, now.schema, now.format, now.filesystem).scanner().to_reader()

    def files_after(self, version: int, schema: Any) -> list[Any] | None:
        """Compaction mixes old rows with new, so the stretches between compactions are compared one by one."""
        latest = self.table.version()
        compactions = [later for later in range(version + 1, latest + 1) if self.is_compaction(later)]
        new = []
        for first, last in zip([version, *compactions], [later - 1 for later in compactions] + [latest], strict=True):
            before, after = (DeltaTable(self.path, version=end).to_pyarrow_dataset() for end in (first, last))
            known = {part.path for part in before.get_fragments()}
            if before.schema != schema or not known <= {part.path for part in after.get_fragments()}:
                return None
            new += [part for part in after.get_fragments() if part.path not in known]
        return new

    def is_compaction(self, version: int) -> bool:
        return {file["dataChange"] for file in self.actions(version, "add", "remove")} == {False}

    def mark(self) -> str | None:
        # history() skips a commit that says nothing of itself, which the protocol allows.
        with suppress(FileNotFoundError):
            for version in range(self.table.version(), -1, -1):
                commit: dict[str, Any] = next(iter(self.actions(version, "commitInfo")), {})
                if MARK in commit:
                    return str(commit[MARK])
                if commit.get("operation") not in KEEPS_ROWS:
                    break
        return "" if ROW in [field.name for field in self.table.schema().fields] else None

    def write(self, rows: Any, partition_by: list[str], mark: str | None = None, *, appends: bool) -> None:
        write_deltalake(
            self.path,
            pyarrow.RecordBatchReader.from_batches(rows.schema_arrow, rows.iter_batches()),
            mode="append" if appends else "overwrite",
            schema_mode="merge" if appends else "overwrite",
            partition_by=partition_by or None,
            commit_properties=marked(mark),
        )

    def change(self, removed_ids: Any, added: Any, mark: str) -> None:
        if len(removed_ids) == 0:
            write_deltalake(self.path, added, mode="append", commit_properties=marked(mark))
            return
        gone = removed_ids.filter(
            pyarrow.compute.invert(pyarrow.compute.is_in(removed_ids, added[ROW].combine_chunks()))
        )
        source = pyarrow.concat_tables(
            [added, pyarrow.table({ROW: gone, WEIGHT: pyarrow.repeat(-1, len(gone))})], promote_options="default"
        )
        merge = self.table.merge(
            source,
            f"t.{ROW} = s.{ROW}",
            source_alias="s",
            target_alias="t",
            commit_properties=marked(mark),
            streamed_exec=False,
        )
        # deltalake's own quoting fails on a name with a backtick.
        names = ["`" + name.replace("`", "``") + "`" for name in added.column_names]
        values = {name: f"s.{name}" for name in names}
        merge.when_matched_delete(f"s.{WEIGHT} < 0").when_matched_update(values).when_not_matched_insert(
            values
        ).execute()
