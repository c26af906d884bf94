"""Where an Iceberg table's current metadata is recorded: in a named catalog, or in the table's own folder."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from pyiceberg.catalog import load_catalog
from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError
from pyiceberg.table import StaticTable

from ingot_worker import UserError, buckets
from ingot_worker.table_format import Conflict

SCHEME = "iceberg://"
OWN_NAME = ("ingot", "rows")
HINT = "metadata/version-hint.text"


class TableHome(Protocol):
    def load(self) -> Any:
        """None if there is no table."""

    def create(self, schema: Any) -> Any:
        """A transaction that creates the table."""

    def require_own(self, table: Any) -> None:
        """Raises UserError if writing the table would spoil another."""

    def finish_commit(self) -> Any:
        """Makes a commit known to readers, and returns the table after it. May raise Conflict."""


def bucket_properties() -> dict[str, str]:
    if not buckets.endpoint():
        return {}
    return {"s3.endpoint": buckets.endpoint(), "s3.region": buckets.region() or "us-east-1"}


def sql_catalog(database: str) -> Any:
    from pyiceberg.catalog.sql import SqlCatalog
    from sqlalchemy import URL

    return SqlCatalog("ingot", uri=URL.create("sqlite", database=database), **bucket_properties())


def version_of(table: Any) -> str:
    return str(table.metadata_location).rpartition("/")[2].removesuffix(".metadata.json")


def foreign_table(place: object) -> UserError:
    return UserError(f"the Iceberg table at {place} belongs to another catalog", "Name a new folder.")


class NamedCatalog:
    """iceberg://catalog/namespace.table, with the catalog set up in pyiceberg's own configuration."""

    def __init__(self, address: str) -> None:
        name, _, table = address.removeprefix(SCHEME).partition("/")
        self.name = tuple(table.replace("/", ".").split("."))
        if not name or len(self.name) < 2 or not all(self.name):
            raise UserError(f"{address} is not the address of a table", "Write iceberg://catalog/namespace.table.")
        try:
            self.catalog = load_catalog(name.lower())
        except ValueError as error:
            raise UserError(
                f"the Iceberg catalog {name} is not set up: {error}",
                f"Set PYICEBERG_CATALOG__{name.upper()}__URI, or describe it in ~/.pyiceberg.yaml.",
            ) from None
        self.catalog.properties = bucket_properties() | self.catalog.properties

    def load(self) -> Any:
        with suppress(NoSuchTableError, NoSuchNamespaceError):
            return self.catalog.load_table(self.name)
        return None

    def create(self, schema: Any) -> Any:
        self.catalog.create_namespace_if_not_exists(self.name[:-1])
        return self.catalog.create_table_transaction(self.name, schema)

    def require_own(self, table: Any) -> None:
        pass

    def finish_commit(self) -> Any:
        return self.catalog.load_table(self.name)


class LocalFolder:
    """A folder with a SQLite catalog inside, and a version-hint.text for readers without a catalog."""

    def __init__(self, path: str) -> None:
        self.folder = Path(path).absolute()
        self.hint = self.folder / HINT

    def catalog(self) -> Any:
        return sql_catalog(str(self.folder / "catalog.db"))

    def load(self) -> Any:
        if (self.folder / "catalog.db").exists():
            return self.finish_commit() if self.catalog().table_exists(OWN_NAME) else None
        is_static = self.folder.name.endswith(".metadata.json") or self.hint.exists()
        return StaticTable.from_metadata(str(self.folder), bucket_properties()) if is_static else None

    def create(self, schema: Any) -> Any:
        self.folder.mkdir(parents=True, exist_ok=True)
        catalog = self.catalog()
        catalog.create_namespace_if_not_exists(OWN_NAME[0])
        return catalog.create_table_transaction(OWN_NAME, schema, str(self.folder))

    def require_own(self, table: Any) -> None:
        if isinstance(table, StaticTable):
            raise foreign_table(self.folder)
        # Iceberg's paths are absolute, so a copy's files would go into the original.
        if not self.folder.samefile(home := table.location()):
            raise UserError(f"the Iceberg table at {self.folder} is a copy of {home}", "Name a new folder.")

    def finish_commit(self) -> Any:
        table = self.catalog().load_table(OWN_NAME)
        if not self.hint.exists() or self.hint.read_text() != version_of(table):
            temporary = self.hint.with_name(".version-hint")
            temporary.write_text(version_of(table))
            os.replace(temporary, self.hint)
        return table


class BucketFolder:
    """A prefix whose version-hint.text is the commit. A catalog in memory does the rest."""

    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        self.files, self.inside = buckets.file_system(self.url)
        self.catalog = sql_catalog(":memory:")
        self.catalog.create_namespace(OWN_NAME[0])
        self.version = self.hinted_version()

    def hinted_version(self) -> str:
        with suppress(FileNotFoundError), self.files.open_input_stream(f"{self.inside}/{HINT}") as hint:
            return str(hint.read().decode().strip())
        return ""

    def load(self) -> Any:
        if self.url.endswith(".metadata.json") or self.version.isdigit():
            return StaticTable.from_metadata(self.url, bucket_properties())
        metadata = f"{self.url}/metadata/{self.version.removesuffix('.metadata.json')}.metadata.json"
        return self.catalog.register_table(OWN_NAME, metadata) if self.version else None

    def create(self, schema: Any) -> Any:
        if self.files.get_file_info(f"{self.inside}/metadata").type.name == "Directory" and not self.has_claim():
            raise foreign_table(self.url)
        self.files.open_output_stream(f"{self.inside}/metadata/ingot").close()
        return self.catalog.create_table_transaction(OWN_NAME, schema, self.url)

    def has_claim(self) -> bool:
        """Whether Ingot began this folder, though it may have been killed before the first commit."""
        return bool(self.files.get_file_info(f"{self.inside}/metadata/ingot").is_file)

    def require_own(self, table: Any) -> None:
        if isinstance(table, StaticTable) or table.location() != self.url or not self.has_claim():
            raise foreign_table(self.url)

    def finish_commit(self) -> Any:
        table = self.catalog.load_table(OWN_NAME)
        if self.hinted_version() != self.version:
            raise Conflict
        self.version = version_of(table)
        with self.files.open_output_stream(f"{self.inside}/{HINT}") as hint:
            hint.write(self.version.encode())
        return table


def home_of(path: str) -> TableHome:
    return (
        NamedCatalog(path)
        if path.startswith(SCHEME)
        else BucketFolder(path)
        if buckets.is_url(path)
        else LocalFolder(path)
    )
