"""LakeLogic's API, on Ingot's contracts."""

import json
import logging
import os
import shutil
import time
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ingot import _core, dbt, frames, live_spark
from ingot.errors import NotSupportedError
from ingot.results import ExecutionTrace, FrameResult, ValidationResult, WarehouseResult

PathLike = str | os.PathLike[str]
log = logging.getLogger("ingot")
RESULTS_KEPT = 4
WAREHOUSES = ("snowflake", "bigquery")


class DataContract:
    """A contract's text. Its sections are attributes."""

    def __init__(self, text: str = "", file: str = "contract.yaml", /, **sections: Any) -> None:
        self._text, self._file = text or json.dumps(sections, default=str, ensure_ascii=False), file

    @classmethod
    def from_yaml(cls, path: PathLike) -> "DataContract":
        return cls(Path(path).read_text(encoding="utf-8-sig"), os.fspath(path))

    def model_dump(self) -> dict[str, Any]:
        return dict(json.loads(_core.yaml_as_json(self._text)))

    def __getattr__(self, section: str) -> Any:
        if section.startswith("_"):
            raise AttributeError(section)
        return json.loads(
            _core.yaml_as_json(self._text), object_hook=lambda keys: SimpleNamespace(**keys)
        ).__dict__.get(section)


def contract_from(given: "PathLike | dict[str, Any] | DataContract") -> DataContract:
    if isinstance(given, DataContract):
        return given
    if isinstance(given, dict):
        return DataContract(**given)
    is_text = isinstance(given, str) and ("\n" in given or ": " in given) and not os.path.exists(given)
    return DataContract(str(given)) if is_text else DataContract.from_yaml(given)


def chosen_engine(argument: str | None) -> str:
    named = argument or os.environ.get("INGOT_ENGINE") or os.environ.get("LAKELOGIC_ENGINE")
    local = (name for name in ("polars", "duckdb", "pandas") if find_spec(name))
    found = named or ("spark" if live_spark.active_session() else next(local, "polars"))
    engine = found.lower().replace("pyspark", "spark")
    if engine not in ("polars", "pandas", "duckdb", "spark", *WAREHOUSES):
        raise ValueError(f"there is no engine {engine}; use polars, pandas, duckdb, spark, snowflake or bigquery")
    return engine


class DataProcessor:
    def __init__(
        self,
        contract: PathLike | dict[str, Any] | DataContract,
        engine: str | None = None,
        *,
        stage: str | None = None,
        pipeline_run_id: str | None = None,
        trace: bool = False,
        run_log_mode: str | None = None,
        strict: bool = False,
        contract_path: PathLike | None = None,
    ) -> None:
        """`trace` and `strict` are ignored: every run is traced, and every contract is read strictly."""
        if run_log_mode is not None:
            log.warning("run_log_mode has no effect: a run is logged wherever the contract's metadata says")
        self.engine_name = chosen_engine(engine)
        self._spark = live_spark.session_for_frames() if self.engine_name == "spark" else None
        self.contract = contract_from(contract)
        self.pipeline_run_id = pipeline_run_id
        self.last_report: dict[str, Any] | None = None
        self.last_run_id: str | None = None
        self._compiled = _core.Contract(
            os.fspath(contract_path or self.contract._file), self.contract._text, stage or ""
        )
        self._unwritten: list[FrameResult] = []
        self._unwritten_tables: list[WarehouseResult] = []
        if stage and not self.contract.stages:
            log.warning("the contract has no stages, and runs as it is written")

    @classmethod
    def from_dbt(
        cls,
        schema_path: PathLike,
        model: str | None = None,
        *,
        source_name: str | None = None,
        source_table: str | None = None,
        **options: Any,
    ) -> "DataProcessor":
        return cls(dbt.contract_of(Path(schema_path), model or source_table, source_name), **options)

    def run(
        self,
        df: Any = None,
        source_path: PathLike | None = None,
        materialize: bool = False,
        materialize_target: PathLike | None = None,
    ) -> ValidationResult:
        """Validates a frame or, in a cloud warehouse, the table that `df` names."""
        request, store = _core.Request(), self._new_store()
        request.materializes, request.target_path = materialize, os.fspath(materialize_target or "")
        if self.engine_name in WAREHOUSES:
            if not isinstance(df, str | None):
                raise NotSupportedError(f"the {self.engine_name} engine reads tables, not frames\nPass a table's name.")
            request.source = df or ""
            return self._run_in_warehouse(request)
        request.source, request.source_name = store.put(df), os.fspath(source_path or "")
        return self._run(request, store, df)

    def run_source(
        self,
        source: PathLike | None = None,
        *,
        reprocess_from: object = None,
        reprocess_to: object = None,
        reprocess_column: str | None = None,
        reprocess_values: list[Any] | None = None,
        lookback_days: int | None = None,
    ) -> ValidationResult:
        """Validates the source without writing data. Its files count as loaded only after `materialize`."""
        if bool(reprocess_column) != bool(reprocess_values):
            raise ValueError("reprocess_column and reprocess_values go together")
        request, store = _core.Request(), self._new_store()
        request.source, request.raw_path, request.hands_over = os.fspath(source or ""), store.new_path(), True
        values = [str(value) for value in reprocess_values or []]
        request.reprocessing = _core.Reprocessing(
            str(reprocess_from or ""), str(reprocess_to or ""), reprocess_column or "", values, lookback_days
        )
        return self._run_in_warehouse(request) if self.engine_name in WAREHOUSES else self._run(request, store, None)

    def _new_store(self) -> frames.FrameStore:
        return live_spark.SparkFrameStore(self._spark) if self._spark else frames.FrameStore()

    def _engine(self) -> _core.LiveSpark:
        if self._spark is None:
            return _core.LiveSpark("", {})
        return _core.LiveSpark(live_spark.address_of(self._spark), live_spark.ingot_settings(self._spark))

    def _run(self, request: _core.Request, store: frames.FrameStore, raw: Any) -> FrameResult:
        request.good_path, request.bad_path = store.new_path(), store.new_path()
        request.wants_folders = self._spark is not None
        started = time.time()
        outcome = self._compiled.run(request, self._engine())
        result = FrameResult(request, self._take_report(outcome, started), self.engine_name, store, raw)
        result._outcome = outcome
        self._unwritten = [*self._unwritten[1 - RESULTS_KEPT :], result]
        return result

    def _run_in_warehouse(self, request: _core.Request) -> WarehouseResult:
        started = time.time()
        run = _core.RemoteRun(self._compiled, self.engine_name, request)
        result = WarehouseResult(run, self._take_report(run.report(), started))
        if not request.materializes:
            self._unwritten_tables = [*self._unwritten_tables[1 - RESULTS_KEPT :], result]
        return result

    def _take_report(self, outcome: _core.Report, started: float) -> ExecutionTrace:
        report = self.last_report = json.loads(outcome.json) | {
            "pipeline_run_id": self.pipeline_run_id,
            "engine": self.engine_name,
        }
        self.last_run_id = report["run_id"]
        for rule in report["dataset_rules"]:
            if not rule["passed"]:
                log.warning("the dataset rule %s fails, with the value %s", rule["name"], rule["value"])
        self._log_and_raise(outcome)
        return ExecutionTrace(report, started, time.time())

    def _materialize_in_warehouse(self, good: Any, bad: Any, target: str) -> None:
        def is_wanted(run: WarehouseResult) -> bool:
            return run is good or (run._has_rows("good", good) and (bad is None or run._has_rows("bad", bad)))

        result = next(filter(is_wanted, reversed(self._unwritten_tables)), None)
        if result is None:
            raise NotSupportedError(
                "these frames have been edited or already written, and a cloud warehouse writes a run's own rows\n"
                "Make the edit a transformation of the contract, and run it again."
            )
        for notice in result._run.write(target):
            log.warning(notice)
        self._unwritten_tables.remove(result)

    def _result_for(self, good: Any, bad: Any) -> FrameResult | None:
        """The unwritten run that returned `good` or `bad`, or else the last. It knows the source files."""
        matches = [run for run in self._unwritten if run.good is good or (bad is not None and run.bad is bad)]
        if not matches and len(self._unwritten) > 1 and any(run._raw_path for run in self._unwritten):
            raise ValueError("it is not clear which run these rows are from; pass its `bad` frame as it was returned")
        return next(iter(matches or self._unwritten[-1:]), None)

    @staticmethod
    def _log_and_raise(report: _core.Report) -> None:
        for notice in report.notices:
            log.warning(notice)
        report.raise_if_stopped()

    def materialize(self, good: Any, bad: Any = None, target_path: PathLike | None = None) -> None:
        """Writes the given frames, with any edits since the run, by the contract's strategy.

        A cloud warehouse takes no edits. There `good` may be the run's result, so that no frame is fetched.
        """
        import pyarrow.parquet

        if self.engine_name in WAREHOUSES:
            return self._materialize_in_warehouse(good, bad, os.fspath(target_path or ""))
        earlier = self._result_for(good, bad)
        if earlier and not os.path.exists(earlier._good_path):
            # That run found no new data, so any rows are the caller's own.
            self._unwritten.remove(earlier)
            if good is earlier.good or (good.isEmpty() if self._spark else frames.to_arrow(good).num_rows == 0):
                return
            earlier = None
        rows = good if self._spark else frames.to_arrow(good)
        if earlier and not self._spark:
            rows = frames.with_types_of(rows, pyarrow.parquet.read_schema(earlier._good_path))
        request, store = _core.Request(), self._new_store()
        request.source, request.target_path = store.put(rows), os.fspath(target_path or "")
        rejected = "" if bad is None else store.put_unless_empty(bad)
        self._log_and_raise(
            self._compiled.write(request, rejected, earlier._outcome if earlier else None, self._engine())
        )
        self._unwritten = self._unwritten[self._unwritten.index(earlier) + 1 :] if earlier else self._unwritten

    def write_run_log(self) -> None:
        """Does nothing, as each run writes its own log. It exists for LakeLogic's callers."""

    def reset(self, targets: list[str] | None = None, dry_run: bool = False) -> dict[str, list[str]]:
        """Deletes the `targets`, by default materialization, quarantine and watermark. Returns their paths."""
        if self.engine_name in WAREHOUSES:
            raise NotSupportedError("reset drops no table in a cloud warehouse\nDrop the target to start again.")
        paths = {name: [Path(path)] for name, path in self._compiled.targets().items()}
        for target in list(paths.get("materialization", [])):
            paths["materialization"].append(target.with_name(f".{target.name}.observations"))
        if unknown := set(targets or []) - {"materialization", "quarantine", "watermark", "run_log"}:
            raise ValueError(f"{min(unknown)} cannot be reset; name materialization, quarantine or watermark")
        chosen = {
            name: [str(path) for path in paths[name] if path.exists()]
            for name in paths
            if targets is None or name in targets
        }
        for path in [] if dry_run else [Path(path) for group in chosen.values() for path in group]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        if not dry_run and (targets is None or {"watermark", "run_log"} & set(targets)):
            self._compiled.forget_files()
        return chosen
