"""The tests that dbt Labs provides for adapters."""

import pytest
from dbt.tests.adapter.basic import (
    expected_catalog,
    test_adapter_methods,
    test_base,
    test_docs_generate,
    test_empty,
    test_ephemeral,
    test_generic_tests,
    test_incremental,
    test_singular_tests,
    test_singular_tests_ephemeral,
    test_snapshot_check_cols,
    test_snapshot_timestamp,
    test_table_materialization,
    test_validate_connection,
)
from dbt.tests.adapter.incremental import (
    test_incremental_microbatch,
    test_incremental_on_schema_change,
    test_incremental_predicates,
)
from dbt.tests.adapter.unit_testing import test_case_insensitivity
from dbt.tests.util import AnyInteger

SUITES = [
    test_adapter_methods.BaseAdapterMethod,
    test_base.BaseSimpleMaterializations,
    test_empty.BaseEmpty,
    test_ephemeral.BaseEphemeral,
    test_generic_tests.BaseGenericTests,
    test_incremental.BaseIncremental,
    test_incremental.BaseIncrementalNotSchemaChange,
    test_singular_tests.BaseSingularTests,
    test_singular_tests_ephemeral.BaseSingularTestsEphemeral,
    test_snapshot_check_cols.BaseSnapshotCheckCols,
    test_snapshot_timestamp.BaseSnapshotTimestamp,
    test_table_materialization.BaseTableMaterialization,
    test_validate_connection.BaseValidateConnection,
    test_incremental_microbatch.BaseMicrobatch,
    test_incremental_on_schema_change.BaseIncrementalOnSchemaChange,
    test_incremental_predicates.BaseIncrementalPredicates,
    test_case_insensitivity.BaseUnitTestCaseInsensivity,
]
for suite in SUITES:
    name = suite.__name__.replace("Base", "Test", 1)
    globals()[name] = type(name, (suite,), {})
del suite

ROW_COUNT = {
    "rows": {
        "id": "rows",
        "label": "Rows",
        "value": AnyInteger(),
        "description": "The number of rows",
        "include": True,
    },
    "has_stats": expected_catalog.no_stats()["has_stats"] | {"value": True},
}
CATALOG = {
    "role": "ingot",
    "id_type": "BIGINT",
    "text_type": "VARCHAR",
    "time_type": "TIMESTAMP",
    "view_type": "VIEW",
    "table_type": "BASE TABLE",
}


class TestDocsGenerate(test_docs_generate.BaseDocsGenerate):
    @pytest.fixture(scope="class")
    def expected_catalog(self, project):
        return expected_catalog.base_expected_catalog(
            project, **CATALOG, model_stats=expected_catalog.no_stats(), seed_stats=ROW_COUNT
        )


class TestDocsGenReferences(test_docs_generate.BaseDocsGenReferences):
    @pytest.fixture(scope="class")
    def expected_catalog(self, project):
        return expected_catalog.expected_references_catalog(
            project,
            **CATALOG,
            model_stats=ROW_COUNT,
            bigint_type="BIGINT",
            view_summary_stats=expected_catalog.no_stats(),
        )
