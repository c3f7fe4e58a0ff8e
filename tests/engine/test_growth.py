"""Work that must not grow with the square of a count that users control. Calls are counted."""

import sys

import pytest

from cave_git.engine.query.answers import query
from cave_git.engine.rules import derive
from cave_git.language.query import parse_query
from tests.stores import holding


def calls(work):
    taken = 0

    def tally(*_):
        nonlocal taken
        taken += 1

    sys.setprofile(tally)
    try:
        work()
    finally:
        sys.setprofile(None)
    return taken


@pytest.mark.parametrize(
    ("text", "resolve"), [("?a NEEDS ?b", True), ("a1 NEEDS+ ?x", False), ("?x NEEDS+ b1", False)]
)
def test_alias_groups(text, resolve):
    def cost(size):
        links = "a{0} ALIAS a0\nb{0} ALIAS b0\na{0} NEEDS b{0}\nb{0} NEEDS a{0}\na{0} NEEDS c{0}"
        with holding(*map(links.format, range(1, size))) as store:
            return calls(lambda: query(store, parse_query(text), aliases=True, resolve=resolve))

    assert cost(120) < 5 * cost(30)


@pytest.mark.parametrize("aliases", [False, True])
def test_rules(aliases):
    def cost(size):
        rules = (f"rule/r{n} HAS rule: `?x IS t{n} => ?x IS t{n + 1}`" for n in range(size))
        with holding("a IS t0", *rules) as store:
            taken = calls(lambda: derive.derive(store, derive.Options(aliases=aliases)))
            assert store.has(subject="a", object=f"t{size}")
        return taken

    assert cost(120) < 4.5 * cost(30)
