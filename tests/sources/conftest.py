import re
import uuid

import pytest
from brokers import running_broker
from commands import sql, succeed
from serving import ROOT, running_postgres


@pytest.fixture(scope="session")
def postgres():
    with running_postgres(wal_level="logical", max_prepared_transactions=2) as server:
        yield server


class Database:
    """A database of its own for each test."""

    def __init__(self, postgres):
        self.postgres, self.name = postgres, f"shop_{uuid.uuid4().hex[:8]}"
        self.url = f"postgresql://ingot@127.0.0.1:{postgres.port}/{self.name}"
        self.connection = f"CREATE CONNECTION shop TYPE = POSTGRES URL = '{self.url}';"
        with postgres.connect() as db:
            db.execute(f"CREATE DATABASE {self.name}")

    def connect(self, **options):
        return self.postgres.connect(dbname=self.name, **options)

    def __call__(self, statements):
        with self.connect() as db:
            cursor = db.execute(statements)
            return [list(row) for row in cursor] if cursor.description else None

    def slots(self):
        return [
            row[0] for row in self("SELECT slot_name FROM pg_replication_slots WHERE database = current_database()")
        ]


@pytest.fixture
def shop(postgres):
    database = Database(postgres)
    yield database
    with postgres.connect() as db:
        db.execute(f"DROP DATABASE {database.name} WITH (FORCE)")


@pytest.fixture(scope="session")
def kafka():
    with running_broker() as broker:
        yield broker


@pytest.fixture
def run_page(tmp_path):
    """Runs a page's SQL and then its contract, with real servers in place of the written ones."""

    def run(name, stand_ins):
        text = (ROOT / "docs" / name).read_text()
        for written, stand_in in stand_ins.items():
            text = text.replace(written, stand_in)
        sql(tmp_path, "\n".join(re.findall(r"```sql\n(.*?)```", text, re.DOTALL)))
        for contract in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL):
            (tmp_path / "contract.yaml").write_text(contract)
            succeed(tmp_path, "run", "contract.yaml")

    return run
