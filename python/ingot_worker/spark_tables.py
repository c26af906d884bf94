"""Writes one of a warehouse's Delta tables, and keeps the statistics by which the program avoids reading it."""

import json
from typing import Any

from ingot_worker import Message
from ingot_worker.spark_folders import SharedFolder
from ingot_worker.spark_session import run_maintenance
from ingot_worker.table_format import SMALL_FILE_BYTES

IDENTITY = "_identity"
#: Differs for every row of a table, even for the old versions of one row. It is always negative.
ADDRESS = "_address"
#: Rows of format 2 have no address of their own.
ADDRESS_OR_IDENTITY = f"coalesce({ADDRESS}, -1 - {IDENTITY})"
MAX_PARTITIONS = 2**16
INTEGER_TYPES = ("tinyint", "smallint", "int", "bigint")
ANY_INTEGER = [-(2**63), 2**63 - 1]
#: The bounds of a column that has only NULLs.
NO_INTEGER = ANY_INTEGER[::-1]
FILES_PER_COMPACTION = 16
#: Each further key makes Delta skip fewer files by any one of them.
MOST_CLUSTERING_KEYS = 2
TYPES_WITHOUT_BOUNDS = ("boolean", "binary", "array", "struct")


def address_of(rows: Any, is_addressed: bool) -> str:
    return ADDRESS if is_addressed else ADDRESS_OR_IDENTITY if ADDRESS in rows.columns else f"-1 - {IDENTITY}"


def integer_columns(rows: Any) -> list[str]:
    return [name for name, kind in rows.dtypes if kind in INTEGER_TYPES]


def file_bounds(file: Message, column: str) -> list[int]:
    stats = json.loads(file.get("stats") or "{}")
    if column in stats.get("minValues", {}) and column in stats.get("maxValues", {}):
        return [stats["minValues"][column], stats["maxValues"][column]]
    is_null = "numRecords" in stats and stats.get("nullCount", {}).get(column) == stats["numRecords"]
    return NO_INTEGER if is_null else ANY_INTEGER


class Table:
    """A Delta table, rolled back to the version in Ingot's catalog. Later commits belong to transactions that failed."""

    def __init__(self, session: Any, folder: SharedFolder, name: str, version: int, statistics: Message | None) -> None:
        self.session, self.folder, self.name, self.version = session, folder, name, version
        self.url = folder.url(name)
        self.sql_name = "delta.`" + self.url.replace("`", "``") + "`"
        self.restore()
        self.statistics = statistics or {"is_addressed": version < 0, "bounds": {}, "small_files": 0}
        self.needs_migration = statistics is None and version >= 0

    def commits(self) -> list[Message]:
        """The actions of the commits after `version`, which advances to the last of them."""
        actions = []
        while log := self.folder.read(f"{self.name}/_delta_log/{self.version + 1:020}.json"):
            actions += [json.loads(line) for line in log.splitlines()]
            self.version += 1
        return actions

    def restore(self) -> None:
        wanted = self.version
        if wanted < 0:
            return self.folder.remove(self.name)
        later = [action["commitInfo"] for action in self.commits() if "commitInfo" in action]
        if later and (later[-1]["operation"], str(later[-1]["operationParameters"].get("version"))) != (
            "RESTORE",
            str(wanted),
        ):
            run_maintenance(self.session, f"RESTORE TABLE {self.sql_name} TO VERSION AS OF {wanted}")
            self.commits()

    def latest_rows(self) -> Any:
        return self.session.read.format("delta").load(self.url)

    def migrate(self) -> None:
        """Gives a table of format 2 its bounds and deletion vectors."""
        rows = self.latest_rows()
        names = integer_columns(rows)
        found = rows.selectExpr(*[f"array(min({name}), max({name}))" for name in names]).collect()[0]
        self.statistics["bounds"] = {
            name: NO_INTEGER if None in ends else ends for name, ends in zip(names, found, strict=True)
        }
        self.statistics["small_files"] = len(rows.inputFiles())
        run_maintenance(
            self.session, f"ALTER TABLE {self.sql_name} SET TBLPROPERTIES (delta.enableDeletionVectors = true)"
        )
        self.commits()

    def insert(self, rows: Any, first: int, order: list[str]) -> Message:
        """Appends the rows. They are numbered from `first`, interleaved by partition, so no shuffle is needed."""
        from pyspark.sql.functions import expr

        if self.needs_migration:
            self.migrate()
        row_in_partition = f"(monotonically_increasing_id() & {2**33 - 1})"
        partition = f"if(spark_partition_id() < {MAX_PARTITIONS}, spark_partition_id(), raise_error('a write has too many partitions'))"
        rows = rows.sortWithinPartitions(*order) if order else rows
        rows = rows.withColumn(ADDRESS, expr(f"-1 - ({first}L + {row_in_partition} * {MAX_PARTITIONS} + {partition})"))
        rows = rows.withColumn(
            IDENTITY, expr(f"coalesce({IDENTITY if IDENTITY in rows.columns else 'NULL'}, -1 - {ADDRESS})")
        )
        rows.write.format("delta").mode("append").option("mergeSchema", "true").save(self.url)
        answer = self.finish("numOutputRows", integer_columns(rows))
        return answer | {"next_identity": first + answer["rows"] * MAX_PARTITIONS}

    def delete(self, addresses: Any) -> Message:
        """Deletes the rows at the addresses. The least and the greatest let Delta skip files."""
        if self.needs_migration:
            self.migrate()
        addresses = addresses.distinct()
        low, high = addresses.selectExpr("min(address)", "max(address)").collect()[0]
        if low is not None:
            addresses.createOrReplaceTempView("ingot_deleted")
            own = address_of(self.latest_rows(), self.statistics["is_addressed"])
            match = f"{own} = address AND {own} BETWEEN {low} AND {high}"
            self.session.sql(
                f"MERGE INTO {self.sql_name} USING ingot_deleted ON {match} WHEN MATCHED THEN DELETE"
            ).collect()
        return self.finish("numTargetRowsDeleted", [])

    def finish(self, metric: str, integers: list[str]) -> Message:
        """Takes a write's count of rows and its bounds from the log, which is far faster than asking Spark."""
        actions = self.commits()
        files = [action["add"] for action in actions if "add" in action]
        bounds = self.statistics["bounds"]
        for name in integers:
            ends = [bounds.get(name, NO_INTEGER), *(file_bounds(file, name) for file in files)]
            bounds[name] = [min(least for least, _ in ends), max(greatest for _, greatest in ends)]
        # A file that has lost rows counts too, as compaction also rewrites those.
        self.statistics["small_files"] += sum(
            file["size"] < SMALL_FILE_BYTES or bool(file.get("deletionVector")) for file in files
        )
        if self.statistics["small_files"] > FILES_PER_COMPACTION:
            self.compact()
        count = sum(
            int(action["commitInfo"]["operationMetrics"][metric]) for action in actions if "commitInfo" in action
        )
        return {"version": self.version, "statistics": self.statistics, "rows": count}

    def cluster_by_probed_keys(self) -> None:
        types = dict(self.latest_rows().dtypes)
        probed = [key for key in self.statistics.get("probed", []) if key in types]
        keys = [key for key in probed if not types[key].startswith(TYPES_WITHOUT_BOUNDS)][:MOST_CLUSTERING_KEYS]
        if keys and keys != self.statistics.get("clustering"):
            run_maintenance(self.session, f"ALTER TABLE {self.sql_name} CLUSTER BY ({', '.join(keys)})")
            self.statistics["clustering"] = keys

    def compact(self) -> None:
        self.cluster_by_probed_keys()
        run_maintenance(self.session, f"OPTIMIZE {self.sql_name}")
        self.commits()
        self.statistics["small_files"] = 0
        self.vacuum()

    def vacuum(self) -> None:
        run_maintenance(self.session, f"VACUUM {self.sql_name}")
