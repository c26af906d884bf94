"""Runs the program's statements on Spark, over Delta tables. Rows stay on the executors."""

import json
import re
import shlex
import shutil
from collections.abc import Callable
from typing import Any

from ingot_worker import Message, Refusal
from ingot_worker.spark_session import EXCLUDED_RULES, REQUIRED, literal_path, require_shared, start

IDENTITY = "_identity"
MOST_PARTITIONS = 2**16


def named(path: str) -> str:
    return "delta.`" + path.replace("`", "``") + "`"


def quoted(text: str) -> str:
    return "'" + re.sub(r"[\\'$#\x00-\x1f]", lambda found: f"\\u{ord(found[0]):04x}", text) + "'"


def cause_of(error: Exception) -> str:
    cause = re.search(r"\[[A-Z][A-Z_.]+\].*", str(error))
    return cause[0] if cause else str(error).strip()[:1000]


class Runner:
    def __init__(self, new_session: Callable[[Message], Any]) -> None:
        self.new_session = new_session
        self.session: Any = None
        #: Each table's latest version, if this has written it.
        self.heads: dict[str, int] = {}

    def do(self, request: Message) -> Message:
        if self.session is None:
            session = self.new_session(request)
            require_shared(session, request["folder"])
            self.session = session
        try:
            return dict(getattr(self, request["action"])(request))
        except Exception as error:
            message = cause_of(error)
            is_data = bool(re.search(r"SQLSTATE: (2[12]|P0001)", message))
            raise Refusal("Spark: " + re.sub(r" SQLSTATE: \w+.*", "", message), is_data=is_data) from None

    def interrupt(self) -> None:
        if self.session is not None:
            self.session.interruptAll()

    def register(self, name: str, view: Message) -> None:
        columns = view["columns"]
        if "files" in view:
            rows = self.session.read.schema(", ".join(map(" ".join, columns)) or "none INT").parquet(
                literal_path(view["files"])
            )
        else:
            rows = self.session.read.format("delta").option("versionAsOf", view["version"]).load(view["table"])
            # A column reaches the table with its first values.
            present = set(rows.columns)
            rows = rows.selectExpr(
                *[column if column in present else f"CAST(NULL AS {kind}) AS {column}" for column, kind in columns]
                or ["true"]
            )
        rows.createOrReplaceTempView(name)

    def rows_of(self, request: Message) -> Any:
        self.session.conf.set("spark.sql.session.timeZone", request["time_zone"])
        for name, view in request["views"].items():
            self.register(name, view)
        return self.session.sql(request["sql"])

    def last_commit(self, table: str) -> Any:
        return self.session.sql(f"DESCRIBE HISTORY {named(table)} LIMIT 1").collect()[0]

    def maintain(self, statement: str) -> None:
        """Delta's own commands need the optimizer rules that Ingot's queries go without."""
        self.session.conf.unset(EXCLUDED_RULES)
        try:
            self.session.sql(statement).collect()
        finally:
            self.session.conf.set(EXCLUDED_RULES, REQUIRED[EXCLUDED_RULES])

    def rewind(self, table: str, version: int) -> int:
        """Undoes the commits that the catalog never took up. Returns the latest version."""
        if self.heads.pop(table, None) == version:
            return version
        if version < 0:
            shutil.rmtree(table, ignore_errors=True)
            return -1
        last = self.last_commit(table)
        restored = last.operationParameters.get("version") if last.operation == "RESTORE" else None
        if last.version != version and restored != str(version):
            self.maintain(f"RESTORE TABLE {named(table)} TO VERSION AS OF {version}")
            last = self.last_commit(table)
        return int(last.version)

    def outcome(self, request: Message, before: int, metric: str) -> Message:
        commit = self.last_commit(request["table"])
        self.heads[request["table"]] = commit.version
        return {
            "version": commit.version,
            "rows": int(commit.operationMetrics[metric]) if commit.version > before else 0,
        }

    def store(self, request: Message) -> Message:
        rows = self.rows_of(request)
        rows.toDF(*request.get("names", rows.columns)).write.mode("overwrite").parquet(request["files"])
        return {"rows": self.session.read.schema("none INT").parquet(literal_path(request["files"])).count()}

    def insert(self, request: Message) -> Message:
        from pyspark.sql import functions

        rows, first = self.rows_of(request), request["next_identity"]
        within = f"(monotonically_increasing_id() & {2**33 - 1})"
        partition = f"if(spark_partition_id() < {MOST_PARTITIONS}, spark_partition_id(), raise_error('a write has too many partitions'))"
        fresh = f"{first}L + {within} * {MOST_PARTITIONS} + {partition}"
        rows = rows.withColumn(
            IDENTITY, functions.expr(f"coalesce({IDENTITY}, {fresh})" if IDENTITY in rows.columns else fresh)
        )
        before = self.rewind(request["table"], request["version"])
        rows.write.format("delta").mode("append").option("mergeSchema", "true").save(request["table"])
        answer = self.outcome(request, before, "numOutputRows")
        return answer | {"next_identity": first + answer["rows"] * MOST_PARTITIONS}

    def delete(self, request: Message) -> Message:
        """The bounds let Delta skip files."""
        addresses = self.rows_of(request).distinct()
        low, high = addresses.selectExpr(f"min({IDENTITY})", f"max({IDENTITY})").collect()[0]
        if low is None:
            return {"version": request["version"], "rows": 0}
        addresses.createOrReplaceTempView("ingot_leaving")
        before = self.rewind(request["table"], request["version"])
        match = f"t.{IDENTITY} = s.{IDENTITY} AND t.{IDENTITY} BETWEEN {low} AND {high}"
        self.session.sql(
            f"MERGE INTO {named(request['table'])} t USING ingot_leaving s ON {match} WHEN MATCHED THEN DELETE"
        ).collect()
        return self.outcome(request, before, "numTargetRowsDeleted")

    def errands(self, request: Message) -> Message:
        """Each task hands its lines to the program, so the executors need no Python."""
        lines = self.session.read.text(literal_path(request["file"])).repartition(request["tasks"])
        lines.createOrReplaceTempView("ingot_errands")
        command = quoted(shlex.join([request["program"], "executor"]))
        try:
            rows = self.session.sql(f"SELECT TRANSFORM(value) USING {command} AS (answer) FROM ingot_errands").collect()
        except Exception as error:
            said = re.search(r"Subprocess exited with status.*", str(error))
            return {"failure": (said[0] if said else cause_of(error).splitlines()[0])[:300]}
        return {"answers": [json.loads(row.answer) for row in rows]}

    def explain(self, request: Message) -> Message:
        self.rows_of(request)
        return {"plan": self.session.sql("EXPLAIN " + request["sql"]).collect()[0][0]}

    def vacuum(self, request: Message) -> Message:
        for table, version in request["tables"].items():
            self.rewind(table, version)
            self.maintain(f"VACUUM {named(table)}")
        return {}


spark = Runner(lambda request: start(request["settings"], request["folder"] + "/spark.log")).do
