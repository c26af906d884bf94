"""Starts a Spark session, with Delta Lake and the settings that Ingot's SQL relies on."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from ingot_worker import UserError, buckets, require
from ingot_worker.table_format import SMALL_FILE_BYTES

DELTA = "io.delta:delta-spark_4.1_2.13:4.1.0"
S3_CONNECTOR = "org.apache.hadoop:hadoop-aws:3.4.2"
# With PySpark 4.1.4, this Delta runtime fails at a table's tenth commit.
PYSPARK_VERSIONS = ("4.1.0", "4.1.1")
EXCLUDED_RULES = "spark.sql.optimizer.excludedRules"
REQUIRED = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.variant.allowDuplicateKeys": "true",
    "spark.sql.caseSensitive": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.decimalOperations.allowPrecisionLoss": "false",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    # In Spark 4.1 these two can lose a column of a union, and then fail.
    EXCLUDED_RULES: ",".join(
        f"org.apache.spark.sql.catalyst.optimizer.{rule}"
        for rule in ("PushProjectionThroughUnion", "RemoveRedundantAliases")
    ),
    # Deriving the constraints of a union can fail, as it does in some refreshes of correlated subqueries.
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.analyzer.maxIterations": "2000",
    "spark.databricks.delta.properties.defaults.dataSkippingNumIndexedCols": "-1",
    "spark.databricks.delta.properties.defaults.enableDeletionVectors": "true",
    "spark.databricks.delta.optimize.minFileSize": str(SMALL_FILE_BYTES),
    # Files that were clustered together are left alone once they have this size, which bounds a compaction's work.
    "spark.databricks.delta.optimize.clustering.mergeStrategy.minCubeSize": str(32 * SMALL_FILE_BYTES),
    "spark.databricks.delta.optimize.clustering.mergeStrategy.targetCubeSize": str(48 * SMALL_FILE_BYTES),
    "spark.databricks.delta.optimize.maxFileSize": str(4 * SMALL_FILE_BYTES),
    # A table may gain a TIMESTAMP column later.
    "spark.databricks.delta.properties.defaults.feature.timestampNtz": "supported",
    # The Delta version in Ingot's catalog must stay readable, however old it is.
    "spark.databricks.delta.vacuum.enforceTimeTravelWithinDeletedFileRetentionDuration": "false",
    "spark.databricks.delta.vacuum.logging.enabled": "false",
    # A write's counts are read from the last commit.
    "spark.databricks.delta.history.metricsEnabled": "true",
    "spark.databricks.delta.autoCompact.enabled": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
}


def configured_keys(settings: dict[str, str]) -> set[str]:
    """The keys set in `settings` or in spark-defaults.conf, which Ingot's defaults must not override."""
    import pyspark

    home = os.environ.get("SPARK_HOME", os.path.dirname(pyspark.__file__))
    path = os.path.join(os.environ.get("SPARK_CONF_DIR", os.path.join(home, "conf")), "spark-defaults.conf")
    if not os.path.exists(path):
        return set(settings)
    with open(path) as lines:
        return set(settings) | {line.replace("=", " ").split()[0] for line in lines if line.strip()}


def bucket_defaults() -> dict[str, str]:
    options = {"aws.credentials.provider": "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider"}
    if buckets.endpoint():
        options |= {"endpoint": buckets.endpoint(), "path.style.access": "true", "endpoint.region": "us-east-1"}
    if buckets.region():
        options["endpoint.region"] = buckets.region()
    return {f"spark.hadoop.fs.s3a.{key}": value for key, value in options.items()}


def defaults_for(keys: set[str], folder: str, log: str) -> dict[str, str]:
    defaults = {
        "spark.app.name": "ingot",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        # By default Spark creates an empty spark-warehouse/ in the working directory.
        "spark.sql.warehouse.dir": "file:" + os.path.dirname(log),
        "spark.driver.defaultJavaOptions": "-Xss32m",
        "spark.ui.showConsoleProgress": "false",
        "spark.databricks.delta.snapshotPartitions": "2",
        # VACUUM lists a table with this many tasks, by default 10,000.
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": "8",
    }
    if "spark.jars" not in keys:
        defaults["spark.jars.packages"] = f"{DELTA},{S3_CONNECTOR}" if buckets.is_url(folder) else DELTA
    if buckets.is_url(folder):
        defaults |= bucket_defaults()
    if "spark.master" not in keys:
        defaults |= {
            "spark.master": "local[*]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.memory": "4g",
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": str(os.cpu_count()),
        }
    return {key: value for key, value in defaults.items() if key not in keys}


def is_connect(session: Any) -> bool:
    return ".connect." in type(session).__module__


def literal_path(path: str) -> str:
    """Escapes a path, as Spark would read it as a glob."""
    return re.sub(r"([][*?{}\\])", r"\\\1", path)


def with_required_settings(session: Any) -> Any:
    for key, value in REQUIRED.items():
        session.conf.set(key, value)
    return session


def run_maintenance(session: Any, statement: str) -> None:
    """Runs one of Delta's own commands, which need the optimizer rules that Ingot's queries exclude."""
    session.conf.unset(EXCLUDED_RULES)
    try:
        session.sql(statement).collect()
    finally:
        session.conf.set(EXCLUDED_RULES, REQUIRED[EXCLUDED_RULES])


def isolated_session(session: Any) -> Any:
    """A session on the same cluster, with settings and views of its own."""
    return with_required_settings(session.cloneSession() if is_connect(session) else session.newSession())


def require_shared_folder(session: Any, folder: str) -> None:
    """Checks that the executors see the same `folder`. Rows written to their local disks would be lost."""
    if not is_connect(session) and session.sparkContext.master.startswith("local"):
        return
    file_count = 32
    os.makedirs(folder, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix="probe-") as probe:
        os.chmod(probe, 0o755)
        for index in range(file_count):
            Path(probe, str(index)).write_text("here\n")
        try:
            cause = "" if session.read.text(literal_path(probe)).count() == file_count else "files are missing"
        except Exception as error:
            cause = str(error).strip()[:300]
    if cause:
        raise UserError(
            f"Spark's executors cannot read {folder}: {cause}",
            "Set spark.ingot.folder to a bucket, or to a folder that every machine has mounted at the same path.",
        )


def require_spark(is_remote: bool) -> None:
    require("pyspark", "pyspark==4.1.1", "the spark engine")
    if is_remote:
        require("grpc grpc_status pandas pyarrow zstandard", "pyspark[connect]==4.1.1", "Spark Connect")
    elif not (shutil.which("java") or "JAVA_HOME" in os.environ):
        raise UserError("the spark engine needs Java", "Install Java 17 or 21, such as Debian's default-jre-headless.")


def default_session() -> Any:
    """The session that the user's own code would get."""
    require_spark("SPARK_REMOTE" in os.environ)
    from pyspark.sql import SparkSession

    return SparkSession.builder.getOrCreate()


def start(settings: dict[str, str], folder: str, log: str) -> Any:
    """Starts the worker's own session, and redirects this process's output to the file `log`."""
    is_remote = "SPARK_REMOTE" in os.environ or "spark.remote" in settings
    require_spark(is_remote)
    import pyspark
    from pyspark.sql import SparkSession

    if (
        not is_remote
        and pyspark.__version__ not in PYSPARK_VERSIONS
        and not {"spark.jars", "spark.jars.packages"} & configured_keys(settings)
    ):
        raise UserError(
            f"Ingot's Delta runtime does not fit PySpark {pyspark.__version__}",
            f"Run {sys.executable} -m pip install pyspark=={PYSPARK_VERSIONS[-1]}, or name a runtime in spark.jars.packages.",
        )
    builder = SparkSession.builder
    defaults = {} if is_remote else defaults_for(configured_keys(settings), folder, log)
    for key, value in (defaults | settings).items():
        builder = builder.config(key, value)
    os.makedirs(os.path.dirname(log), exist_ok=True)
    with open(log, "w") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    try:
        session = builder.getOrCreate()
    except Exception as error:
        raise UserError(f"Spark did not start: {str(error).strip()[:500]}", f"Its log is {log}.") from None
    return with_required_settings(session)
