import copy

import ingot
import pytest
from ingot import Window, types
from ingot import functions as F

ORDERS = [(1, 1, "a", 10), (2, 1, "b", 30), (3, 2, "c", 20), (4, None, "d", None)]


@pytest.fixture
def session():
    with ingot.Session.builder.configs({"path": ":memory:"}).create() as session:
        session.create_dataframe(ORDERS, ["id", "customer", "name", "amount"]).write.save_as_table("orders")
        session.create_dataframe([{"id": 1, "name": "ann"}, {"id": 2, "name": "bo"}]).write.save_as_table("customers")
        yield session


def pipelines(session):
    orders, customers = session.table("orders"), session.table("customers")
    by_customer = Window.partition_by("customer").order_by("id")
    return {
        "joined": (
            orders.join(customers, orders["customer"] == customers["id"], "left").select(
                orders["name"], customers["name"].alias("who")
            ),
            "SELECT o.name, c.name FROM orders o LEFT JOIN customers c ON customer = c.id",
        ),
        "grouped": (
            orders.where(F.col("amount") > 10)
            .group_by("customer")
            .agg(F.sum("amount").alias("total"), F.count("*").alias("n")),
            "SELECT customer, sum(amount), count(*) FROM orders WHERE amount > 10 GROUP BY 1",
        ),
        "running": (
            orders.select(
                "id",
                F.sum("amount").over(by_customer).alias("so_far"),
                F.lag("name", 1, "-").over(by_customer).alias("before"),
            ),
            "SELECT id, sum(amount) OVER w, lag(name, 1, '-') OVER w FROM orders WINDOW w AS (PARTITION BY customer ORDER BY id)",
        ),
        "top": (
            orders.sort(F.col("amount").desc()).select("name").limit(2),
            "SELECT name FROM orders ORDER BY amount DESC NULLS LAST LIMIT 2",
        ),
        "latest": (
            orders.sort("id", ascending=False).drop_duplicates("customer").drop("amount").rename("name", "it's"),
            "SELECT DISTINCT ON (customer) id, customer, name FROM orders ORDER BY id DESC",
        ),
        "cased": (
            orders.with_column(
                "name",
                F.when(F.col("amount").is_null(), "?")
                .when(orders.amount.between(1, 15), "low")
                .otherwise(F.upper("name")),
            )
            .select("name")
            .distinct(),
            "SELECT DISTINCT CASE WHEN amount IS NULL THEN '?' WHEN amount <= 15 THEN 'low' ELSE upper(name) END FROM orders",
        ),
        "unmatched": (orders.join(customers, "id", "left_anti").select("id"), "SELECT id FROM orders WHERE id > 2"),
    }


def test_pipelines_are_incremental_and_equal_their_sql(session):
    for name, (frame, _) in pipelines(session).items():
        frame.create_or_replace_dynamic_table(name, lag="1 minute", refresh_mode="INCREMENTAL")
    session.sql("INSERT INTO orders VALUES (5, 2, 'e', 99)")
    session.sql("DELETE FROM orders WHERE id = 1")
    assert {row.refresh_action for row in session.sql("REFRESH ALL DYNAMIC TABLES").collect()} == {"INCREMENTAL"}
    for name, (frame, query) in pipelines(session).items():
        expected = sorted(session.sql(query).collect(), key=repr)
        assert sorted(session.table(name).collect(), key=repr) == sorted(frame.collect(), key=repr) == expected, name


def test_a_sort_outlasts_later_steps(session):
    frame = session.table("orders").sort("amount").filter("id > 1").select("name")
    assert (frame.columns, [row["NAME"] for row in frame.collect()], frame.count()) == (["name"], ["d", "c", "b"], 3)


def test_tables_are_saved_by_mode(session):
    schema = types.StructType(
        [types.StructField("id", types.IntegerType()), types.StructField("name", types.StringType())]
    )
    frame = session.create_dataframe([ingot.Row(3, "cy")], schema)
    with pytest.raises(ingot.ProgrammingError):
        frame.write.save_as_table("customers")
    for mode, count in [("append", 3), ("ignore", 3), ("overwrite", 1)]:
        frame.write.mode(mode).save_as_table("customers")
        assert session.table("customers").count() == count
    with pytest.raises(ingot.ProgrammingError, match="save_as_table"):
        frame.create_or_replace_dynamic_table("d")


def test_files_go_to_a_stage_and_back(session, folder):
    folder.write("a.csv", "n\n1\n")
    session.sql("CREATE STAGE s")
    session.file.put("a.csv", "@s/in")
    assert [path.read_text() for path in session.file.get("@s/in", "back")] == ["n\n1\n"]


def test_a_column_means_that_of_the_frame_that_it_is_taken_from(session):
    a, b, c = (session.create_dataframe([(1, name), (key, name)], ["id", "name"]) for key, name in enumerate("abc", 2))
    for joined in (a.join(b, "id").join(c, "id"), a.join(b.join(c, [b.id == c.id]), a.id == b.id)):
        assert joined.select(a.name, b.name.alias("b"), c.name.alias("c")).collect() == [("a", "b", "c")]
        assert joined.select(c["*"]).filter(c.name == "c").collect() == [(1, "c")]
    for frame in (a, a.join(b, "id", "semi"), a.join(b, "id", "left")):
        with pytest.raises(ingot.ProgrammingError):
            frame.filter(b.id.is_null())
    assert a.sort("id").select(F.sum("id")).collect() == [(3,)]


def test_a_write_after_with_runs_at_once(session):
    session.sql("WITH x AS (SELECT 7, 'w') INSERT INTO customers SELECT * FROM x")
    assert session.table("customers").count() == 3


def test_a_joined_column_is_never_taken_for_its_namesake(session):
    left = session.create_dataframe([(1, "ann"), (2, "bob")], ["id", "name"])
    right = session.create_dataframe([(1, "x")], ["id", "name"])
    joined = left.join(right, left.id == right.id, "left")
    for step in (
        joined.select(left.name, right.name),
        joined.select(right["*"], left["*"]),
        joined.select("*").sort(left.id),
        joined.group_by(left.name, right.name).count(),
        joined.rename(right.name, "other"),
    ):
        assert set(step.select(left.name, right.name).collect()) == {("ann", "x"), ("bob", None)}
    for step, column in ((joined.drop(right.id), right.id), (joined.select(right.name), left.name)):
        with pytest.raises(ingot.ProgrammingError, match="left out"):
            step.select(column)


def test_local_rows_go_by_their_names(session):
    assert session.create_dataframe({"a": [1, 2], "b": [3, 4]}).sort("a").collect() == [(1, 3), (2, 4)]
    [row] = session.create_dataframe([{"b": 1, "a": 2}], ["A", "B"]).collect()
    assert copy.deepcopy(row).as_dict() == {"A": 2, "B": 1}
    with pytest.raises(ingot.ProgrammingError, match="no key a"):
        session.create_dataframe([{"b": 1, "c": 2}], ["a", "b"])
    assert session.sql("SELECT 1; -- one").count() == 1
