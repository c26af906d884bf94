import re
from dataclasses import dataclass

from dbt.adapters.base.column import Column

# The length that dbt takes unlimited text to have on Snowflake.
LONGEST_TEXT = 16_777_216


@dataclass
class IngotColumn(Column):
    @classmethod
    def described(cls, name: str, kind: str) -> "IngotColumn":
        if length := re.fullmatch(r"VARCHAR\((\d+)\)", kind):
            return cls(name, "VARCHAR", char_size=int(length[1]))
        if digits := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", kind):
            return cls(name, "DECIMAL", numeric_precision=int(digits[1]), numeric_scale=int(digits[2]))
        return cls(name, kind)

    def is_float(self) -> bool:
        return bool(self.dtype.upper() in ("FLOAT", "DOUBLE"))

    def is_integer(self) -> bool:
        return bool(re.fullmatch(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)", self.dtype.upper()))

    def string_size(self) -> int:
        return int(self.char_size or LONGEST_TEXT)

    @classmethod
    def string_type(cls, size: int) -> str:
        return "VARCHAR" if size >= LONGEST_TEXT else f"VARCHAR({size})"
