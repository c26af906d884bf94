from dataclasses import dataclass, field
from typing import Any

from dbt.adapters.base.relation import BaseRelation, Policy
from dbt.adapters.utils import classproperty
from dbt_common.dataclass_schema import StrEnum


class IngotRelationType(StrEnum):
    Table = "table"
    View = "view"
    CTE = "cte"
    MaterializedView = "materialized_view"
    DynamicTable = "dynamic_table"
    External = "external"
    Ephemeral = "ephemeral"
    Function = "function"


@dataclass(frozen=True, eq=False, repr=False)
class IngotRelation(BaseRelation):
    type: IngotRelationType | None = None
    quote_policy: Policy = field(default_factory=lambda: Policy(database=False, schema=False, identifier=False))
    require_alias: bool = False

    @classproperty
    def get_relation_type(cls) -> Any:
        return IngotRelationType

    @classproperty
    def DynamicTable(cls) -> str:
        return str(IngotRelationType.DynamicTable)

    @property
    def is_dynamic_table(self) -> bool:
        return self.type == IngotRelationType.DynamicTable

    @property
    def keyword(self) -> str:
        """The kind of object, as SQL names it."""
        return str(self.type or "table").replace("_", " ")

    def _is_exactish_match(self, field: Any, value: str) -> bool:
        """Names match in any case, quoted or not."""
        return bool(self.path.get_lowered_part(field) == value.lower())
