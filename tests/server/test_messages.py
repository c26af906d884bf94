"""Sequences of messages that psycopg does not send."""

import socket
import struct

import pytest

SYNC = (b"S", b"")


def framed(body):
    return struct.pack(">I", len(body) + 4) + body


def strings(*texts):
    return b"".join(text.encode() + b"\0" for text in texts)


def query(text):
    return b"Q", strings(text)


def parse(text, *types):
    return b"P", strings("", text) + struct.pack(f">H{len(types)}I", len(types), *types)


def bind(portal, *binary_values):
    values = b"".join(struct.pack(">I", len(value)) + value for value in binary_values)
    return b"B", strings(portal, "") + struct.pack(">HHH", 1, 1, len(binary_values)) + values + bytes(2)


def execute(portal, most=0):
    return b"E", strings(portal) + struct.pack(">I", most)


def bodies(answers, wanted):
    return [body for kind, body in answers if kind == wanted]


def column(answers):
    """The values of rows that have one each."""
    return [body[6:].decode() for body in bodies(answers, b"D")]


def sqlstates(answers):
    return [field[1:].decode() for body in bodies(answers, b"E") for field in body.split(b"\0") if field[:1] == b"C"]


class Line:
    def __init__(self, port, parameters):
        self.socket = socket.create_connection(("127.0.0.1", port), 30)
        self.file = self.socket.makefile("rb")
        self.socket.sendall(framed(struct.pack(">HH", 3, 0) + strings("user", "ingot", *parameters, "")))
        self.greeting = self.ask()

    def ask(self, *messages):
        """The answers up to ReadyForQuery."""
        self.socket.sendall(b"".join(kind + framed(body) for kind, body in messages))
        answers = []
        while not bodies(answers[-1:], b"Z"):
            kind, size = struct.unpack(">cI", self.file.read(5))
            answers.append((kind, self.file.read(size - 4)))
        return answers


@pytest.fixture
def dial(server):
    lines = []

    def start(*parameters):
        lines.append(Line(server.port, parameters))
        return lines[-1]

    yield start
    for line in lines:
        line.file.close()
        line.socket.close()


def test_extensions_and_function_calls_are_declined_and_the_client_goes_on(dial):
    line = dial("_pq_.later", "on")
    assert bodies(line.greeting, b"v") == [struct.pack(">HHI", 3, 0, 1) + b"_pq_.later\0"]
    assert sqlstates(line.ask((b"F", bytes(10)))) == ["0A000"]
    assert column(line.ask(query("SELECT 7"))) == ["7"]


def test_settings_come_from_the_start_up_message(dial):
    line = dial("client_encoding", "'utf-8'", "default_transaction_read_only", "on")
    assert strings("default_transaction_read_only", "on") in bodies(line.greeting, b"S")
    assert sqlstates(line.ask(query("CREATE TABLE t (n INT)"))) == ["25006"]
    answers = line.ask(query("SET default_transaction_read_only TO off"))
    assert bodies(answers, b"S") == [strings("default_transaction_read_only", "off")]
    answers = line.ask(query("SET default_transaction_read_only TO DEFAULT"))
    assert bodies(answers, b"S") == [strings("default_transaction_read_only", "on")]


def test_options_are_read_as_a_command_line(dial):
    line = dial("options", r"-c application_name=a\ b--c,d --extra-float-digits=3")
    assert column(line.ask(query("SHOW application_name; SHOW extra_float_digits"))) == ["a b--c,d", "3"]


def test_a_prepared_statement_is_one_statement(dial):
    line = dial()
    assert sqlstates(line.ask(parse("SET application_name = 'a'; SELECT 1"), bind(""), execute(""), SYNC)) == ["42601"]
    assert column(line.ask(parse("SELECT ';'; -- one"), bind(""), execute(""), SYNC)) == [";"]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM orders",
        "CREATE OR REPLACE TABLE orders (id INT)",
        "WITH one AS (SELECT 1) INSERT INTO orders (id) SELECT * FROM one",
        "ALTER TABLE orders RENAME TO gone",
        "ERASE FROM orders WHERE id = 1",
        "SET dialect = 'postgres'",
    ],
)
def test_describing_a_statement_does_not_run_it(dial, shop, statement):
    line = dial()
    answers = line.ask(parse(statement), (b"D", b"S\0"), bind(""), (b"D", b"P\0"), SYNC)
    assert [kind for kind, _ in answers] == [b"1", b"t", b"n", b"2", b"n", b"Z"]
    assert column(line.ask(query("SELECT count(*) / 4 = 0.5 FROM orders"))) == ["t"]


def test_a_portal_outlasts_a_later_savepoint_and_ends_with_its_transaction(dial):
    line = dial()
    line.ask(query("BEGIN"))
    assert column(line.ask(parse("SELECT range FROM range(3)"), bind("p"), execute("p", 1), SYNC)) == ["0"]
    line.ask(query("SAVEPOINT a; ROLLBACK TO a"))
    assert column(line.ask(execute("p", 1), SYNC)) == ["1"]
    line.ask(query("COMMIT; BEGIN"))
    assert sqlstates(line.ask(execute("p"), SYNC)) == ["34000"]


def test_binary_parameters_reach_the_ends_of_their_types(dial):
    line = dial("dialect", "duckdb")
    for oid, value, text in [
        (1082, struct.pack(">i", 2**31 - 1), "infinity"),
        (1184, struct.pack(">q", -(2**63)), "-infinity"),
        (26, struct.pack(">I", 2**32 - 1), "4294967295"),
    ]:
        assert column(line.ask(parse("SELECT $1", oid), bind("", value), execute(""), SYNC)) == [text]


def test_the_era_comes_last(dial):
    answers = dial("dialect", "duckdb").ask(query("SELECT '0044-03-15 (BC) 12:00:00'::TIMESTAMP"))
    assert column(answers) == ["0044-03-15 12:00:00 BC"]


def test_a_result_that_has_changed_is_not_sent_as_it_was_described(dial, shop):
    line = dial()
    line.ask(parse("SELECT * FROM orders"), (b"D", b"S\0"), SYNC)
    shop.execute("ALTER TABLE orders RENAME COLUMN customer TO buyer")
    answers = line.ask(bind(""), execute(""), SYNC)
    assert (sqlstates(answers), bodies(answers, b"D")) == (["0A000"], [])
    assert b"RRevalidateCachedQuery\0" in bodies(answers, b"E")[0]


def test_a_block_is_not_taken_for_a_transaction(dial, shop):
    line = dial()
    assert sqlstates(line.ask(query("BEGIN SELECT 1 / 0; DELETE FROM orders; END"))) == ["22012"]
    assert sqlstates(line.ask(query("BEGIN; DELETE FROM orders; END IF"))) == ["42601"]
    assert column(line.ask(query("ROLLBACK; SELECT count(*) FROM orders"))) == ["2"]
