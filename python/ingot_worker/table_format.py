"""The interface that each open table format implements: see delta.py and iceberg.py."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

#: The commit or table property that holds the mark: the name of the version that Ingot last published.
MARK_PROPERTY = "ingot.published"
#: The column by which a later change finds a published row.
ROW_ID = "_ingot_row"
#: The column of a change that is negative for a deleted row, and positive for an inserted one.
WEIGHT = "_ingot_weight"
#: A published copy is compacted when it has more than so many files below this size.
MOST_SMALL_FILES = 32
SMALL_FILE_BYTES = 32 * 2**20
#: Expired files are looked for about once in so many commits.
COMMITS_PER_VACUUM = 32


class Conflict(Exception):
    """Another writer has committed since the table was opened."""


@dataclass
class Commit:
    """The options of one write."""

    appends: bool = False
    partition_by: list[str] = field(default_factory=list)
    mark: str | None = None
    #: Neither library can compute a file's min/max statistics for a date outside the years 1 to 9999.
    has_out_of_range_dates: bool = False


class OpenTable(Protocol):
    """A Delta or Iceberg table, as of the version at which it was opened.

    Rows are Arrow readers or tables. Each write is one commit on top of that version, and may raise Conflict.
    """

    def exists(self) -> bool: ...
    def cursor(self) -> str:
        """Identifies the table and its version, so that a later read can resume from here."""

    def schema(self) -> Any: ...
    def promotes(self, stored: Any, incoming: Any) -> bool:
        """Whether an append can widen a column from the type `stored` to `incoming`."""

    def rows(self) -> Any: ...
    def rows_after(self, cursor: str) -> Any:
        """The rows appended since `cursor`, or None if the table may have changed in another way."""

    def changes_after(self, cursor: str) -> Iterator[tuple[int, Any]] | None:
        """Batches of rows that have left (-1) or arrived (1) since `cursor`, or None if the files cannot tell.

        A row that has only moved to another file does both. Reading may raise OSError if a file is gone.
        """

    def partition_columns(self) -> list[str]: ...
    def mark(self) -> str | None:
        """The mark of the last publish. None if Ingot has never published here; empty if another writer has since."""

    def require_partition_values(self, name: str, values: Any) -> None:
        """Raises UserError if the format cannot partition by one of the values of the column `name`."""

    def write(self, rows: Any, commit: Commit) -> None:
        """Appends or overwrites, and creates the table if it is missing."""

    def change(self, key: str, removed: Any, added: Any, commit: Commit) -> None:
        """Deletes the rows whose column `key` is in `removed`, and inserts `added`. Other files stay as they are."""

    def maintain(self, mark: str) -> None:
        """Compacts a published copy and deletes the files of expired versions, each if it is due."""
