"""Names and values that look like SQL, markup or paths."""

from commands import assert_verified, land, sql, succeed
from serving import Server

ODD = ['it\'s "x"; --', "a.b c", "select", "имя 名前", "<b>&amp;`$(touch no)`", "../x=%41*"]


def name(text):
    return '"' + text.replace('"', '""') + '"'


def value(text):
    return "'" + text.replace("'", "''") + "'"


def test_odd_names_and_values_stay_data(tmp_path):
    for odd in ODD:
        table, result, column = f"{name(odd)}.{name(odd)}", name(odd + "2"), name(odd)
        rows = sql(
            tmp_path,
            f"""CREATE SCHEMA {name(odd)}; CREATE TABLE {table} ({column} TEXT);
            CREATE DYNAMIC TABLE {result} TARGET_LAG = '1 hour' AS SELECT {column}, count(*) AS n FROM {table} GROUP BY 1;
            INSERT INTO {table} VALUES ({value(odd)}), ({value(odd)}), ('other'); REFRESH DYNAMIC TABLE {result};
            ERASE FROM {table} WHERE {column} = 'other'; SELECT * FROM {result}""",
        )
        assert rows == [[odd, 2]]
    assert_verified(tmp_path)
    server = Server(tmp_path)
    try:
        metrics = server.http("/metrics")[1]
        assert all(odd.replace('"', '\\"') + '2"' in metrics for odd in ODD)
    finally:
        assert server.stop() == 0


def test_odd_values_stay_inside_their_partition_folders(tmp_path):
    land(tmp_path / "a.csv", "id,part\n" + "".join(f"{i},{name(odd)}\n" for i, odd in enumerate(ODD)))
    land(
        tmp_path / "c.yaml",
        "version: 1.0.0\nmaterialization: {target_path: out/t, format: parquet, partition_by: [part]}",
    )
    succeed(tmp_path, "run", "--contract", "c.yaml", "--source", "a.csv", "--materialize")
    assert {file.parent.parent for file in tmp_path.rglob("*.parquet")} == {tmp_path / "out" / "t"}
    assert sql(tmp_path, "SELECT part FROM read_parquet('out/t/*/*.parquet') ORDER BY id") == [[odd] for odd in ODD]
