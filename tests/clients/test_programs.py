"""Drivers in other languages, and Postgres's own programs, with their default settings."""

from pathlib import Path

import pytest
from serving import ROOT, running_postgres

HERE = Path(__file__).parent


def test_node_postgres(server, run):
    assert run("node", HERE / "node/orders.js", DATABASE_URL=server.uri) == [
        '[{"customer":"bo"}]',
        '[{"count":"1"}]',
        '[{"id":1,"data":{"type":"Buffer","data":[0,255]},"tags":["a b"],"about":{"n":1}}]',
    ]


def test_pgx(server, run):
    assert run(ROOT / "build/clients/bin/pgx-orders", DATABASE_URL=server.uri) == ["2", "[10.5 2.25]"]


@pytest.mark.parametrize(("zone", "time"), [("GMT+02:00", "02:00:00+02"), ("GMT+05:30", "05:30:00+05:30")])
def test_jdbc_in_a_zone_without_a_name(server, run, zone, time):
    url = f"jdbc:postgresql://127.0.0.1:{server.port}/ingot?user=ingot"
    found = run("java", f"-Duser.timezone={zone}", "-cp", "/usr/share/java/postgresql.jar", HERE / "Keys.java", url)
    assert found == ["id", "orders_pkey", "1", f"2026-01-01 {time}"]


def test_psql_describes_a_key(server, run):
    assert '    "orders_pkey" PRIMARY KEY, btree (id)' in run("psql", "-X", server.uri, "-c", r"\d orders")


@pytest.mark.parametrize("flags", [[], ["--inserts"]])
def test_a_dump_of_postgres_is_restored(server, run, flags):
    def contents(endpoint):
        with endpoint.connect() as db:
            return [
                db.execute(query).fetchall()
                for query in [
                    *(f"SELECT * FROM shop.{name} ORDER BY 1" for name in ("customers", "orders", "spend", "names")),
                    "INSERT INTO shop.customers (name) VALUES ('c') RETURNING id, profile",
                    "INSERT INTO shop.orders (amount) VALUES (1) RETURNING id, state",
                    "SELECT nextval('shop.tickets')",
                ]
            ]

    with running_postgres() as postgres:
        run("psql", "-X", "-vON_ERROR_STOP=1", postgres.uri, "-f", HERE / "dumped.sql")
        dump = run("pg_dump", *flags, postgres.uri)
        run("psql", "-X", "-vON_ERROR_STOP=1", server.uri, stdin="\n".join(dump))
        assert contents(server) == contents(postgres)
