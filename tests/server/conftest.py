import pytest
from browsing import chromium, studio
from serving import running_postgres


@pytest.fixture(scope="module")
def real_postgres():
    with running_postgres() as endpoint:
        yield endpoint


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def db(server):
    with server.connect() as connection:
        yield connection


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, server):
    with studio(browser, server) as opened:
        yield opened


@pytest.fixture
def shop(db):
    db.execute("""
        CREATE SCHEMA gold;
        CREATE TABLE orders (id BIGINT NOT NULL, customer TEXT, amount DECIMAL(9, 2), placed TIMESTAMP);
        INSERT INTO orders VALUES (1, 'ann', 10.5, '2026-01-05 10:00'), (2, 'bo', 3, '2026-02-01 11:00');
        CREATE DYNAMIC TABLE gold.spend TARGET_LAG = '1 second' AS
        SELECT customer, SUM(amount) AS total FROM orders GROUP BY customer""")
    return db
