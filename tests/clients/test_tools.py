"""Transformation and BI tools, with their Postgres adapters as they come."""

import json
import sys
from pathlib import Path

import pytest
from serving import ROOT

DBT_PROJECT = {
    "dbt_project.yml": "{name: shop, profile: shop, models: {+persist_docs: {relation: true, columns: true}}}",
    "seeds/regions.csv": "customer,region,since\nann,north,2025-01-01\nbo,south,2025-06-01\n",
    "models/shown.sql": "SELECT * FROM public.orders",
    "models/kept.sql": "{{ config(materialized='materialized_view') }} SELECT count(*) AS n FROM {{ ref('shown') }}",
    "models/schema.yml": """models:
      - {name: table_0, description: Orders, columns: [{name: id, description: Its key, data_tests: [unique, not_null]}]}""",
    "snapshots/history.sql": """{% snapshot history %}
      {{ config(unique_key='id', strategy='check', check_cols=['amount']) }} SELECT * FROM {{ ref('shown') }}
      {% endsnapshot %}""",
    **{
        f"models/table_{n}.sql": """{{ config(materialized='table', indexes=[{'columns': ['id']}]) }}
          SELECT id, region FROM {{ ref('shown') }} JOIN {{ ref('regions') }} USING (customer)"""
        for n in range(4)
    },
    **{
        f"models/added_{n}.sql": "{{ config(materialized='incremental', unique_key='id', "
        f"incremental_strategy='{strategy}') }}}} SELECT * FROM {{{{ ref('shown') }}}}"
        for n, strategy in enumerate(["delete+insert", "merge"] * 2)
    },
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def test_dbt_postgres_builds_twice_on_four_threads(server, run, tmp_path):
    target = f"type: postgres, host: 127.0.0.1, port: {server.port}, user: ingot, password: '', dbname: ingot"
    profile = f"shop: {{target: a, outputs: {{a: {{{target}, schema: models, threads: 4}}}}}}"
    write(tmp_path, DBT_PROJECT | {"profiles.yml": profile})
    dbt = Path(sys.executable).with_name("dbt")
    with server.connect() as db:
        run(dbt, "build")
        db.execute("UPDATE orders SET amount = 4 WHERE id = 2; INSERT INTO orders VALUES (3, 'bo', 1, NULL)")
        run(dbt, "build")
        for table in ["table_3", "added_0", "added_1"]:
            assert db.execute(f"SELECT count(*) FROM models.{table}").fetchone() == (3,)
        assert db.execute("SELECT n FROM models.kept").fetchone() == (3,)
        versions = "SELECT id, dbt_valid_to IS NULL FROM models.history ORDER BY 1, 2"
        assert db.execute(versions).fetchall() == [(1, True), (2, False), (2, True), (3, True)]
    run(dbt, "docs", "generate")
    described = json.loads((tmp_path / "target/catalog.json").read_text())["nodes"]["model.shop.table_0"]
    assert (described["metadata"]["comment"], described["columns"]["id"]["comment"]) == ("Orders", "Its key")


# SQLMesh quotes its own strings, and does not ask whether a backslash escapes.
@pytest.mark.parametrize("server", [["--dialect", "postgres"]], indirect=True)
def test_sqlmesh_plans_and_changes_a_model(server, run, tmp_path):
    connection = f"type: postgres, host: 127.0.0.1, port: {server.port}, user: ingot, password: x, database: ingot"
    daily = """MODEL (name shop.daily, kind INCREMENTAL_BY_TIME_RANGE (time_column placed), start '2026-01-01',
        audits (not_null(columns := (id))));
      SELECT id, amount, placed FROM public.orders WHERE placed BETWEEN @start_dt AND @end_dt"""
    total = "MODEL (name shop.total, kind FULL); SELECT {} AS n FROM shop.daily"
    write(
        tmp_path,
        {
            "config.yaml": f"{{gateways: {{a: {{connection: {{{connection}}}}}}}, model_defaults: {{dialect: postgres}}}}",
            "models/daily.sql": daily,
        },
    )
    for value, wanted in [("count(*)", 2), ("sum(amount)", 13.5)]:
        write(tmp_path, {"models/total.sql": total.format(value)})
        run(ROOT / "build/sqlmesh/bin/sqlmesh", "plan", "--auto-apply", "--no-prompts", HOME=str(tmp_path))
        with server.connect() as db:
            assert db.execute("SELECT n FROM shop.total").fetchone() == (wanted,)


def test_superset_lists_tables_and_charts_gold(server, run, tmp_path):
    write(tmp_path, {"settings.py": "SECRET_KEY = 'x' * 40\nWTF_CSRF_ENABLED = False\nTALISMAN_ENABLED = False"})
    printed = run(
        ROOT / "build/superset/bin/python",
        Path(__file__).with_name("chart_in_superset.py"),
        server.uri,
        SUPERSET_HOME=str(tmp_path),
        SUPERSET_CONFIG_PATH=str(tmp_path / "settings.py"),
    )
    assert json.loads(printed[-1]) == [["spend"], [{"customer": "ann", "spent": 10.5}, {"customer": "bo", "spent": 3}]]
