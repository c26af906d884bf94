"""Tables of the limits in docs/limits.md. `INGOT_LARGE=1` adds the cases that take seconds each."""

import os
import resource
from collections.abc import Callable
from typing import NamedTuple

import pytest

large = pytest.mark.skipif(os.environ.get("INGOT_LARGE") != "1", reason="It needs INGOT_LARGE=1.")


class Limit(NamedTuple):
    """`make(bound)` works, and `make(bound + step)` is refused with `words`."""

    make: Callable[[int], str | bytes]
    bound: int
    words: str
    step: int = 1
    is_dear: bool = False
    is_dear_past: bool = False
    gibibytes: int = 2


def _cases(limits, is_dear):
    cases = [pytest.param(limit, id=name, marks=[large] * is_dear(limit)) for name, limit in limits.items()]
    return pytest.mark.parametrize("limit", cases)


def inside(limits):
    return _cases(limits, lambda limit: limit.is_dear)


def past(limits):
    return _cases(limits, lambda limit: limit.is_dear_past)


def capped(gibibytes=2):
    resource.setrlimit(resource.RLIMIT_DATA, (gibibytes * 2**30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def assert_refused(done, place, words):
    assert done.returncode == 1, (done.returncode, done.stderr[:1000])
    assert "Error:" in done.stderr and "internal" not in done.stderr.lower()
    assert place in done.stderr and words in done.stderr, done.stderr[:1000]
