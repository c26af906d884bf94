"""The limits of loaded files and of contracts, at their bounds and far past them."""

import gzip
import io
import random
import zipfile

import pytest
from bounds import Limit, assert_refused, capped, inside, past
from commands import land
from serving import ingot

CONTRACT = "version: 1.0.0\n"


def archive(members, compression=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as files:
        for name, content in members.items():
            files.writestr(name, content)
    return packed.getvalue()


def workbook(sheet, padding=0):
    """Padding that cannot be packed keeps a large sheet from counting as a bomb."""
    return archive(
        {
            "xl/workbook.xml": '<workbook><sheets><sheet name="a" r:id="1"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": '<R><Relationship Id="1" Target="s.xml"/></R>',
            "xl/s.xml": f"<worksheet><sheetData>{sheet}</sheetData></worksheet>",
            "padding": random.Random(0).randbytes(padding),
        }
    )


def cells(n):
    """A row counts up to its last cell, and CV is the hundredth column."""
    header = "<row>" + "".join(f'<c t="str"><v>c{i}</v></c>' for i in range(100)) + "</row>"
    return workbook(header + '<row><c r="CV1"><v>1</v></c></row>' * (n // 100 - 1), padding=2**22)


def columns(n):
    return ",".join(f"c{i}" for i in range(n)) + "\n1" + ",1" * (n - 1)


def keys(n):
    return "{" + ",".join(f'"k{i}": 1' for i in range(n)) + "}"


def entities(kibibytes):
    return (
        f"<!DOCTYPE d [<!ENTITY e '{'x' * 1024}'>]><d>"
        + "<r><a>&e;</a></r>" * 2
        + f"<r><a>{'&e;' * (kibibytes - 2)}</a></r></d>"
    )


def lines(mebibytes):
    return "a\n" + ("x" * 8191 + "\n") * (128 * mebibytes - 1)


def members(n):
    return archive({"a.csv": "a\n1"} | {f"{i}.bin": "" for i in range(n - 1)}, zipfile.ZIP_STORED)


FILES = {
    "row.csv": Limit(
        lambda n: "a,b\n1," + "x" * (n - 3) + "\n", 2**28, "268,435,456 bytes", step=2, is_dear=True, gibibytes=6
    ),
    # All 16,384 columns do not load under the caps.
    "columns.csv": Limit(columns, 1000, "more than 16,384 columns", step=15_385),
    "keys.json": Limit(keys, 1000, "more than 16,384 columns", step=15_385),
    "levels.json": Limit(lambda n: '{"a": ' + "[" * (n - 1) + "]" * (n - 1) + "}", 200, "more than 200 levels"),
    "levels.xml": Limit(
        lambda n: "<d><r>" + "<a>" * (n - 2) + "1" + "</a>" * (n - 2) + "</r><r><b>1</b></r></d>",
        99,
        "more than 99 levels",
    ),
    "entities.xml": Limit(entities, 8100, "over 100 times its size", step=100),
    "bomb.csv.gz": Limit(lambda n: gzip.compress(lines(n).encode()), 128, "over 500 times its size", is_dear=True),
    "bomb.zip": Limit(lambda n: archive({"a.csv": lines(n)}), 128, "over 500 times its size", is_dear=True),
    "members.zip": Limit(members, 100_000, "more than 100,000 members", is_dear=True, is_dear_past=True),
    "cells.xlsx": Limit(cells, 20_000_000, "unpacks to more", step=100, is_dear=True, is_dear_past=True),
}

RUNAWAY_FILES = {
    "bomb.csv.gz": (lambda: gzip.compress(b"0" * 2**24) * 600, "500 times"),
    "columns.csv": (lambda: "a,b\n" + "," * 50_000_000 + "1", "16,384 columns"),
    "levels.json": (lambda: '{"a": ' + "[" * 10**6 + "]" * 10**6 + "}", "200 levels"),
    "keys.json": (lambda: "".join(f'{{"k{i}": 1}}\n' for i in range(20_000)), "16,384 columns"),
    "bomb.xlsx": (lambda: workbook(" " * 2**28), "unpacks to more"),
    "cells.xlsx": (lambda: workbook('<row><c r="XFD1"><v>1</v></c></row>' * 100_000), "unpacks to more"),
}

CONTRACTS = {
    "bytes": Limit(lambda n: (CONTRACT + "#").ljust(n, "x"), 2**21, "more than 2,097,152 bytes"),
    "levels": Limit(lambda n: CONTRACT + "metadata: " + "{a: " * (n - 1) + "1" + "}" * (n - 1), 64, "too large"),
    "values": Limit(lambda n: CONTRACT + "metadata: {a: [" + "1," * (n - 4) + "]}", 100_000, "too large"),
    "keys": Limit(lambda n: CONTRACT + "metadata: " + keys(n), 16_384, "too large"),
    "mebibytes": Limit(
        lambda n: CONTRACT + f"metadata: {{a: [&a {'x' * (2**20 - 9)}{', *a' * (n - 1)}]}}", 16, "too large"
    ),
}

RUNAWAY_CONTRACTS = {
    "aliases": ("a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)), "too large"),
    "long aliases": ("a: &a " + "x" * 10**6 + "\nb: [" + "*a, " * 50_000 + "]", "too large"),
    "levels": ("a: " + "[" * 10**5, "not valid YAML"),
}


@pytest.fixture
def load(tmp_path, request):
    """Loads a file that has the name of the case."""

    def run(content, gibibytes=2):
        land(file := tmp_path / "in" / request.node.callspec.id, content)
        copy = "COPY INTO t FROM 'in/' ON_ERROR = ABORT_STATEMENT"
        done = ingot(tmp_path, "sql", "--db", ":memory:", "-c", copy, preexec_fn=lambda: capped(gibibytes))
        file.unlink()
        return done

    return run


def run_contract(folder, text):
    land(folder / "c.yaml", text)
    land(folder / "a.csv", "id\n1\n")
    return ingot(folder, "run", "--contract", "c.yaml", "--source", "a.csv", preexec_fn=capped)


@inside(FILES)
def test_a_file_at_a_limit_is_loaded(load, limit):
    done = load(limit.make(limit.bound), limit.gibibytes)
    assert done.returncode == 0 and "LOADED" in done.stdout, done.stderr[:1000]


@past(FILES)
def test_a_file_just_past_a_limit_is_refused(load, limit):
    assert_refused(load(limit.make(limit.bound + limit.step)), "Error: in/", limit.words)


@pytest.mark.parametrize(("make", "words"), RUNAWAY_FILES.values(), ids=RUNAWAY_FILES)
def test_a_file_far_past_a_limit_is_refused(load, make, words):
    assert_refused(load(make()), "in/", words)


@inside(CONTRACTS)
def test_a_contract_at_a_limit_runs(tmp_path, limit):
    done = run_contract(tmp_path, limit.make(limit.bound))
    assert done.returncode == 0, done.stderr[:1000]


@past(CONTRACTS)
def test_a_contract_just_past_a_limit_is_refused(tmp_path, limit):
    assert_refused(run_contract(tmp_path, limit.make(limit.bound + limit.step)), "at c.yaml:", limit.words)


@pytest.mark.parametrize(("text", "words"), RUNAWAY_CONTRACTS.values(), ids=RUNAWAY_CONTRACTS)
def test_a_contract_far_past_a_limit_is_refused(tmp_path, text, words):
    assert_refused(run_contract(tmp_path, text), "at c.yaml:", words)
