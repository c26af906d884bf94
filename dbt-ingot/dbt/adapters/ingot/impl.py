import datetime
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dbt.adapters.base import AdapterConfig, available
from dbt.adapters.base.impl import ConstraintSupport
from dbt.adapters.capability import Capability, CapabilityDict, CapabilitySupport, Support
from dbt.adapters.factory import FACTORY, AdapterContainer
from dbt.adapters.ingot.column import IngotColumn
from dbt.adapters.ingot.connections import IngotConnectionManager
from dbt.adapters.ingot.relation import IngotRelation
from dbt.adapters.sql import SQLAdapter
from dbt_common.contracts.constraints import ConstraintType
from dbt_common.exceptions import DbtDatabaseError

CATALOG_COLUMNS = (
    "table_database table_schema table_name table_type table_comment table_owner "
    "column_name column_index column_type column_comment "
    "stats:rows:label stats:rows:value stats:rows:description stats:rows:include"
).split()


@dataclass
class IngotConfig(AdapterConfig):
    """The settings of dbt-snowflake's models, and one that overrides the profile's."""

    incremental_tables: bool | None = None
    target_lag: str | None = None
    scheduler: str | None = None
    refresh_mode: str | None = None
    initialize: str | None = None
    immutable_where: str | None = None
    snowflake_warehouse: str | None = None
    transient: bool | None = None
    secure: bool | None = None
    cluster_by: str | list[str] | None = None
    row_access_policy: str | None = None
    table_tag: str | None = None


class IngotAdapter(SQLAdapter):
    ConnectionManager = IngotConnectionManager
    Relation = IngotRelation
    Column = IngotColumn
    AdapterSpecificConfigs = IngotConfig
    CONSTRAINT_SUPPORT = {
        ConstraintType.check: ConstraintSupport.NOT_SUPPORTED,
        ConstraintType.not_null: ConstraintSupport.ENFORCED,
        ConstraintType.unique: ConstraintSupport.NOT_ENFORCED,
        ConstraintType.primary_key: ConstraintSupport.NOT_ENFORCED,
        ConstraintType.foreign_key: ConstraintSupport.NOT_ENFORCED,
    }
    _capabilities = CapabilityDict({Capability.TableLastModifiedMetadata: CapabilitySupport(Support.Full)})

    def __init__(self, config: Any, mp_context: Any) -> None:
        super().__init__(config, mp_context)

        # So that a project's own snowflake__ macros are dispatched to. Naming that adapter as a dependency
        # would need its package, and bring its internal macros too.
        def type_names(name: str | None) -> list[str]:
            own = list(AdapterContainer.get_adapter_type_names(FACTORY, name))
            return [*own, config.credentials.dialect] if name == "ingot" else own

        FACTORY.get_adapter_type_names = type_names

    @classmethod
    def date_function(cls) -> str:
        return "current_timestamp"

    def valid_incremental_strategies(self) -> list[str]:
        return ["append", "merge", "delete+insert", "insert_overwrite", "microbatch"]

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        return list(self.connections.add_query(sql, auto_begin=False)[1].fetchall())

    def _listing(self, relation: IngotRelation) -> list[tuple[Any, ...]]:
        """The database, schema, name, type, row count and comment of each relation in a schema."""
        place = f"{relation.database}.{relation.schema}".replace('"', "").lower()
        return self._rows(f"""
            SELECT o.database_name, o.schema_name, o.name,
              CASE WHEN d.is_materialized_view THEN 'materialized_view' ELSE lower(replace(kind, ' ', '_')) END,
              o.rows, o.comment
            FROM sys.objects o LEFT JOIN sys.dynamic_tables d USING (database_name, schema_name, name)
            WHERE dropped_on IS NULL AND kind IN ('TABLE', 'DYNAMIC TABLE', 'VIEW')
              AND lower(o.database_name || '.' || o.schema_name) = {self.literal(place)}""")

    def list_relations_without_caching(self, schema_relation: IngotRelation) -> list[IngotRelation]:
        def relation_of(database: str, schema: str, name: str, kind: str) -> IngotRelation:
            quoting = {"database": True, "schema": True, "identifier": True}
            return self.Relation.create(database, schema, name, kind, quote_policy=quoting)  # type: ignore[no-any-return]

        return [relation_of(*row[:4]) for row in self._listing(schema_relation)]

    def list_schemas(self, database: str) -> list[str]:
        wanted = database.strip('"').lower()
        return [name for name, parent, _ in self._rows("SHOW SCHEMAS") if parent.lower() == wanted]

    def check_schema_exists(self, database: str, schema: str) -> bool:
        return schema.lower() in map(str.lower, self.list_schemas(database))

    def _described(self, relation: IngotRelation) -> list[tuple[Any, ...]]:
        return self._rows(f"DESCRIBE TABLE {relation.render()}")

    @available.parse_list
    def get_columns_in_relation(self, relation: IngotRelation) -> list[IngotColumn]:
        """As dbt expects, a relation that does not exist has none."""
        try:
            return [IngotColumn.described(name, kind) for name, kind, *_ in self._described(relation)]
        except DbtDatabaseError:
            if relation.identifier.lower() in (row[2].lower() for row in self._listing(relation)):
                raise
            return []

    @available.parse_list
    def get_column_schema_from_query(self, sql: str) -> list[IngotColumn]:
        return [IngotColumn.described(name, kind) for name, kind, *_ in self._rows(f"DESCRIBE ({sql}\n)")]

    def _get_one_catalog(self, information_schema: Any, schemas: set[str], used_schemas: Any) -> Any:
        from dbt_common.clients.agate_helper import table_from_rows

        rows = []
        for schema in schemas:
            for database, stored_schema, name, kind, count, comment in self._listing(
                self.Relation.create(information_schema.database, schema)
            ):
                relation = self.Relation.create(database, stored_schema, name).quote(True, True, True)
                label = "BASE TABLE" if kind == "table" else kind.replace("_", " ").upper()
                rows += [
                    (database, stored_schema, name, label, comment, "ingot", column[0], index, column[1], column[-1])
                    + ("Rows", count, "The number of rows", count is not None)
                    for index, column in enumerate(self._described(relation), 1)
                ]
        texts = [
            name for name in CATALOG_COLUMNS if name not in ("column_index", "stats:rows:value", "stats:rows:include")
        ]
        return self._catalog_filter_table(table_from_rows(rows, CATALOG_COLUMNS, texts), used_schemas)

    def calculate_freshness_from_metadata(self, source: IngotRelation, macro_resolver: Any = None) -> tuple[None, Any]:
        changed = self._rows(f"DESCRIBE HISTORY {source.render()}")[0][1].replace(tzinfo=datetime.timezone.utc)
        now = datetime.datetime.now(datetime.timezone.utc)
        return None, {"max_loaded_at": changed, "snapshotted_at": now, "age": (now - changed).total_seconds()}

    @available
    def literal(self, text: str) -> str:
        """A string constant that means the same in every dialect."""
        return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'"

    @cached_property
    def _definitions(self) -> dict[tuple[str, ...], tuple[str, str]]:
        """The query and any statement of each view and dynamic table, as the run began."""
        rows = self._rows("""
            SELECT lower(o.database_name), lower(o.schema_name), lower(o.name), o.text, coalesce(d.text, '')
            FROM sys.objects o LEFT JOIN sys.dynamic_tables d USING (database_name, schema_name, name)
            WHERE dropped_on IS NULL AND kind IN ('DYNAMIC TABLE', 'VIEW')""")
        return {tuple(row[:3]): (row[3], row[4]) for row in rows}

    @available
    def change_to(self, relation: IngotRelation, heading: str, query: str) -> str:
        """What `heading AS query` would change in an existing relation: "query", "options" or "nothing"."""
        key = tuple(part.lower() for part in (relation.database, relation.schema, relation.identifier))
        stored_query, statement = self._definitions.get(key, ("", ""))
        if stored_query != query:
            return "query"
        return "nothing" if relation.is_view or f"{heading} AS {query}" in statement else "options"

    def cleanup_connections(self) -> None:
        self.__dict__.pop("_definitions", None)
        super().cleanup_connections()
