from serving import running_postgres


def test_a_replica_and_its_subscriber_on_spark(pair):
    with (
        running_postgres(wal_level="logical") as postgres,
        postgres.connect() as source,
        pair.spark.server.connect() as db,
    ):
        source.execute("""
            CREATE TABLE keyed (id int PRIMARY KEY, note text); INSERT INTO keyed VALUES (1, 'a'), (2, 'b');
            CREATE TABLE loose (n int); ALTER TABLE loose REPLICA IDENTITY FULL; INSERT INTO loose VALUES (1), (1)""")
        db.execute(f"CREATE CONNECTION shop TYPE = POSTGRES URL = '{postgres.uri}'")
        db.execute("CREATE PIPE shop_in AS REPLICATE INTO replicas FROM CONNECTION shop")
        source.execute("UPDATE keyed SET id = 3 WHERE id = 1; DELETE FROM loose WHERE ctid = '(0,1)'")
        db.execute("REFRESH PIPE shop_in")
        db.execute("DROP PIPE shop_in")
        assert db.execute("SELECT * FROM replicas.keyed, replicas.loose ORDER BY 1").fetchall() == [
            (2, "b", 1),
            (3, "a", 1),
        ]
        changes = db.execute("SUBSCRIBE TO replicas.keyed AFTER VERSION 1 UNTIL VERSION 2").fetchall()
        assert changes == [(2, -1, 1, "a"), (2, 1, 3, "a")]
