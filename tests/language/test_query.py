from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cave_git.errors import CaveError, InputError
from cave_git.language.query import Constraint, Pattern, parse_query
from cave_git.language.query_syntax import by_grammar, by_shortcut
from tests.support import examples

SLOTS = ["?x", "_", "a", "NOT", "NOT-x", "NOTE", '"a b"', "`x:`", '"', "n:", "a:b", "5", "kg", "é"]
VERBS = ["USES", "USES+", "NOT", "?v", "_", ">=", "=", "!=", "uses", "conf", "WHERE"]
MARKS = ["@prod", "@", "#k:v", "#", "@a:", ","]


@examples(600)
@given(
    st.sampled_from([*SLOTS, "WHERE conf", "WHERE tag", "WHERE values"]),
    st.sampled_from(VERBS),
    st.lists(st.sampled_from(SLOTS + MARKS), max_size=4),
)
def test_the_shortcut_reads_what_the_grammar_does(first, second, rest):
    text = " ".join([first, second, *rest])
    for start in ("premise", "filter"):
        if words := by_shortcut(start, text):
            assert words == by_grammar(start, text)
    with suppress(CaveError):
        parse_query(f"?x USES ?v\n{text}")


@pytest.mark.parametrize(
    ("start", "text"),
    [
        ("premise", "svc/api HAS owner: ?team @production #security"),
        ("premise", '?x PART-OF+ "a b"'),
        ("premise", "?ms >= 200 ms"),
        ("filter", "WHERE conf >= 70%"),
    ],
)
def test_everyday_queries_take_the_shortcut(start, text):
    assert by_shortcut(start, text) == by_grammar(start, text)


def test_marks_may_stand_anywhere_after_the_verb():
    expected = Pattern("?x", "HAS", False, True, "n", "5 kg", ("a", "b"), (("t", None),))
    assert parse_query("?x HAS @a NOT #t n: @b 5 kg").premises == (expected,)


def test_commas_part_patterns_but_not_literals_or_numbers():
    premises = parse_query('?x HAS n: 1,000, ?x IS "a, b",?x != y,\r\n\n?x IS z ; note').premises
    assert premises == (
        Pattern("?x", "HAS", attribute="n", target="1,000"),
        Pattern("?x", "IS", target='"a, b"'),
        Constraint("?x", "!=", "y"),
        Pattern("?x", "IS", target="z"),
    )


@pytest.mark.parametrize(
    ("text", "message", "hint"),
    [
        ("?x uses jwt", "query:1: cannot read uses at column 4", "USES"),
        ("?x USES y, ?z", "query:1: something is missing at column 14", "subject VERB object"),
        ("?x HAS n: ?n, ?n>5", "at column 19", "with spaces"),
        ("?n > 5, ?x HAS n: ?n", "no pattern before it binds ?n", "after one"),
        ("?x HAS n: ?n, ?n > ? 5", "is more than one value", "comma"),
        ("?x USES y, , a IS b", "something is missing at column 12", "stray comma"),
        ("?x USES y WHERE conf > 0.5", "is more than one term", "of its own"),
        ("?x USES y @ 90%", "a pattern has no confidence", "WHERE conf"),
        ("?x HAS ?name: 5", "a variable cannot name an attribute", "?x HAS finds"),
        ("?x HAS owner:?o", "no space follows the colon", "name: ?value"),
        ("?x HAS owner:", "owner: has no value", "owner: ?value"),
        ("?x ?v+ y", "?v+ follows no one verb", "NEEDS+"),
        ("?x NEEDS+ y @prod", "joins names, not rows", "leave out"),
        ("?x NEEDS+ y\nWHERE conf > 0.5", "query:2: NEEDS+ joins names", "line of its own"),
        ("?x USES y\nWHERE colour = red", "query:2: cannot read colour at column 7", "fields are"),
        ("?x USES y\nWHERE conf > 70", "no confidence is as high as 70", "70%"),
        ("?x USES y\nWHERE tx > yesterday", "yesterday is not a time", "2026-01-15"),
        ("?x\u00a0USES y", "no-break space", "ordinary space"),
    ],
)
def test_a_malformed_query_gets_its_position_and_a_hint(text, message, hint):
    with pytest.raises(InputError) as raised:
        parse_query(text)
    (problem,) = raised.value.problems
    assert message in str(problem)
    assert hint in problem.hint
