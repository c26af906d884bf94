"""Libraries for data frames and objects, with their default settings."""

import datetime
from decimal import Decimal

import adbc_driver_postgresql.dbapi as adbc
import pandas
import polars
import pyarrow
import pytest
import sqlalchemy as sql
from sqlalchemy import orm

ORDERS = [
    (1, "ann", Decimal("10.50"), datetime.datetime(2026, 1, 5, 10)),
    (2, "bo", Decimal("3.00"), datetime.datetime(2026, 2, 1, 11)),
]


@pytest.fixture(params=["psycopg", "psycopg2"])
def engine(request, server):
    engine = sql.create_engine(server.uri.replace("://", f"+{request.param}://"))
    yield engine
    engine.dispose()


def test_adbc_reads_lists_and_ingests(server):
    table = pyarrow.table(
        {"n": [1, None], "name": ["a", "b"], "day": [datetime.date(2026, 1, 2), None], "tags": [["x"], []]}
    )
    with adbc.connect(server.uri) as db, db.cursor() as cursor:
        cursor.execute("SELECT id, customer FROM orders WHERE id > $1", (1,))
        assert cursor.fetchall() == [(2, "bo")]
        assert cursor.adbc_ingest("arrived", table) == 2
        cursor.adbc_ingest("arrived", table, mode="append")
        db.commit()
        cursor.execute("SELECT DISTINCT * FROM arrived ORDER BY name")
        assert cursor.fetch_arrow_table() == table
        assert db.adbc_get_table_schema("orders").names == ["id", "customer", "amount", "placed"]
        (catalog,) = db.adbc_get_objects(db_schema_filter="gold").read_all().to_pylist()
        assert catalog["catalog_db_schemas"][0]["db_schema_tables"][0]["table_name"] == "spend"


def test_polars_reads_and_writes(server):
    assert polars.read_database_uri("SELECT * FROM orders ORDER BY id", server.uri).rows() == ORDERS
    frame = polars.DataFrame({"n": [1, 2], "x": [0.5, None]})
    frame.write_database("frame", server.uri, engine="adbc")
    assert polars.read_database_uri("SELECT * FROM frame ORDER BY n", server.uri, engine="adbc").equals(frame)


def test_pandas_writes_with_its_index(engine):
    frame = pandas.DataFrame({"name": ["a\\", "b"], "x": [0.1, 2.5]})
    frame.to_sql("frame", engine)
    pandas.testing.assert_frame_equal(pandas.read_sql_table("frame", engine).drop(columns="index"), frame)


def test_sqlalchemy_reflects_and_streams(engine):
    tables = sql.MetaData()
    tables.reflect(engine)
    orders = tables.tables["orders"]
    assert [column.name for column in orders.primary_key] == ["id"]
    assert sql.inspect(engine).get_table_names("gold") == ["spend"]
    with engine.connect() as db:
        assert list(db.execution_options(yield_per=1).execute(orders.select().order_by("id"))) == ORDERS


def test_sqlalchemy_maps_objects_with_serial_keys(engine):
    class Base(orm.DeclarativeBase):
        pass

    class Note(Base):
        __tablename__ = "notes"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        text: orm.Mapped[str] = orm.mapped_column(sql.String(20), index=True)

    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        notes = [Note(text=text) for text in "abc"]
        session.add_all(notes)
        session.flush()
        with pytest.raises(sql.exc.IntegrityError), session.begin_nested():
            notes[0].text = "lost"
            session.add(Note(text=None))
        session.commit()
        assert [(note.id, note.text) for note in notes] == [(1, "a"), (2, "b"), (3, "c")]
    reflected = sql.Table("notes", sql.MetaData(), autoload_with=engine)
    assert (reflected.c.id.autoincrement, str(reflected.c.text.type)) == (True, "VARCHAR(20)")
    Base.metadata.drop_all(engine)
