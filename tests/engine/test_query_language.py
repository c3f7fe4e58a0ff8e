"""Groups, tests, paths and the lines that shape an answer."""

from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cave_git.engine.query import join, plan
from cave_git.engine.query.answers import first_answers, planned, query
from cave_git.engine.query.budget import Budget
from cave_git.engine.query.facts import Names
from cave_git.engine.query.matching import Matcher
from cave_git.errors import CaveError, InputError
from cave_git.language.bodies import parse_rule
from cave_git.language.query import Pattern, Piece, parse_query
from tests.engine import naive
from tests.stores import holding
from tests.support import examples

CATALOGUE = """\
pay/api IS service
pay/api HAS owner: red
pay/api HAS owner: red @src:wiki
pay/api HAS cost: 0.1 USD @prod
pay/api HAS cost: 0.1 USD @staging
pay/api HAS cost: 0.1 USD @staging @src:wiki
pay/api NEEDS db @2030..
pay/api NEEDS cache
shop IS service
shop HAS owner: blue
shop HAS owner: blue @ 0%
shop HAS cost: 1.5K USD
shop USES pay/api
cron IS job
cron HAS owner: rouge
cron HAS cost: 9 EUR
job EXTENDS service
red IS team
red ALIAS rouge"""


def ask(text, claims=CATALOGUE, **options):
    with holding(claims) as store:
        page = query(store, parse_query(text), **options)
    return [" ".join(match.bindings.values()) for match in page.matches]


def unordered(answers):
    return sorted(sorted(bindings.items()) for bindings in answers)


@examples(400)
@given(st.lists(naive.CLAIM, min_size=8, max_size=18), naive.queries(), st.integers(1, 5))
def test_random_queries_give_the_answers_of_nested_loops(claims, asked, limit):
    parsed = parse_query(asked.text)
    unlimited = parsed._replace(selection=parsed.selection._replace(limit=None))
    with holding(*claims) as store:
        expected = naive.answers(store, asked)
        whole = query(store, unlimited).matches
        with patch.object(join, "_SORTED", 2), patch.object(plan, "_FIRST_BATCH", 1):
            page = query(store, parsed, limit=limit).matches
    assert unordered(match.bindings for match in whole) == unordered(expected)
    assert page == whole[: asked.limit][:limit]
    if asked.order:
        column, descends = asked.order
        values = [match.bindings.get(column.removeprefix("?")) for match in whole]
        known = sorted(filter(None, values), key=lambda text: text.zfill(9), reverse=descends)
        assert values == known + [None] * values.count(None)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("?s IS service, UNLESS ?s HAS owner: _", {}, ["shop"]),
        ("UNLESS ?s HAS owner: _, ?s IS service", {}, ["shop"]),
        ("?s IS service\nUNLESS ?s HAS owner: _\nWHERE context = x", {}, ["pay/api", "shop"]),
        ("?s HAS owner: ?t\nUNLESS (\n  ?t IS team,\n  ?t IS _\n)", {}, ["cron rouge"]),
        ("?s HAS owner: ?t, UNLESS ?t IS team", {"aliases": True}, []),
        ("?s IS service, UNLESS ?s HAS owner: _", {"history": True}, []),
        ('?s IS _, UNLESS ?s MATCHES "*o*", ?s NOT IN (red)', {}, ["pay/api"]),
        ("?s HAS cost: ?c, ?c IN (1500 USD,9)", {}, ["shop 1.5K USD", "cron 9 EUR"]),
        ("?x IS ?t, ?t EXTENDS* service, SELECT ?x", {}, ["pay/api", "shop", "cron"]),
        ("?t EXTENDS* ?u, cron IS ?t", {}, ["job job", "job service"]),
        ("?t EXTENDS* red", {"aliases": True}, ["red"]),
        ("?s (NEEDS | USES)+ db", {}, ["pay/api", "shop"]),
        ("shop (NEEDS|USES)+ ?x", {"at": "2029"}, ["cache", "pay/api"]),
        ("?s HAS owner: ?t\nSELECT ?t, count(?s)", {}, ["red 1", "rouge 1"]),
        ("?s HAS owner: ?t\nSELECT ?t, count(?s)", {"aliases": True}, ["red 2"]),
        ("?s HAS cost: ?c\nSELECT sum(?c), max(?c)", {}, ["9 EUR 9 EUR", "1500.2 USD 1.5K USD"]),
        ("?s HAS cost: ?c, ?s NEEDS ?d\nSELECT sum(?c), avg(?c)", {}, ["0.2 USD 0.1 USD"]),
        ("?s IS service, ?s HAS cost: ?c\nSELECT avg(?c)", {}, ["500.067 USD"]),
        ("?s IS nothing\nSELECT count(?s), min(?s)", {}, ["0"]),
        ("?s IS ?t, SELECT ?t, count(?s) AS ?n, WHERE ?n > 1", {}, ["service 2"]),
        ("SELECT ?t\n?s IS ?t\nORDER BY count(?s), ?t DESC\nLIMIT 2", {}, ["team", "job"]),
    ],
)
def test_answers(text, options, expected):
    assert ask(text, **options) == expected


@pytest.mark.parametrize(
    "text",
    ["OPTIONAL IS ?kind", "OPTIONAL ?verb ?x", "SELECT ?verb", "?x IN europe", "f(x) IS g(y)"],
)
def test_a_keyword_is_still_a_name_or_a_verb_where_it_was_one(text):
    (pattern,) = parse_query(text).premises
    assert isinstance(pattern, Pattern)
    assert " ".join(filter(None, pattern.slots)) == text


def test_claims_with_the_verb_matches_are_still_found():
    claims = 'r1 IS rule\nr2 IS rule\nr1 MATCHES "r*"'
    assert ask('?r IS rule, ?r MATCHES "r*"', claims) == ask('?r MATCHES "r*"', claims) == ["r1"]
    assert ask('?r IS rule, ?r MATCHES "r?"', claims) == ["r1", "r2"]


@pytest.mark.parametrize(
    ("text", "code", "place"),
    [
        ("?s IS a, UNLESS (?s IS b", "unclosed-group", (1, 10)),
        ("?s IS a, UNLESS ()", "empty-group", (1, 10)),
        ("?s IS a, UNLESS ?s IS ?t, ?t != b", "unbound-variable", (1, 27)),
        ("?s IS a, OPTIONAL ?s IS ?t, ?t IS b", "optional-variable", (1, 29)),
        ("?s IS a, ?n NOT IN (1)", "unbound-variable", (1, 10)),
        ("?s IS a, ?s IN (a, b", "bad-list", (1, 16)),
        ("?s IS a, ?s IN (a, ?t)", "bad-list", (1, 20)),
        ("?s IS a, NOT ?s HAS owner: _", "query-syntax", (1, 10)),
        ("?a EXTENDS* ?b", "loose-path", (1, 1)),
        ("?s IS a\nSELECT ?t", "unbound-variable", (2, 8)),
        ("?s IS a, SELECT total(?s)", "unknown-aggregate", (1, 17)),
        ("?s IS a\nSELECT count(*)", "query-syntax", (2, 8)),
        ("?s IS ?t\nSELECT ?s\nORDER BY ?t", "not-selected", (3, 10)),
        ("?s IS a\nWHERE count(?s) > 1", "not-selected", (2, 7)),
        ("?s IS a\nLIMIT -1", "bad-limit", (2, 7)),
        ("?s IS a\nLIMIT 1\nLIMIT 2", "repeated-clause", (3, 1)),
        ("?s IS a, " + "UNLESS (" * 99, "query-too-deep", (1, 170)),
    ],
    ids=range(17),
)
def test_a_fault_is_shown_at_its_place(text, code, place):
    with pytest.raises(InputError) as refusal:
        parse_query(text)
    assert [(p.code, (p.line, p.column)) for p in refusal.value.problems] == [(code, place)]


@pytest.mark.parametrize(
    "premise",
    ["UNLESS ?s IS b", "OPTIONAL (?s IS b)", "?s IN (a, b)", "?s NEEDS* a", "?s (NEEDS|USES) a"],
)
def test_rules_keep_to_what_other_tools_can_run(premise):
    with pytest.raises(CaveError) as refusal:
        parse_rule(Piece(f"?s IS a, {premise} => ?s IS c", 1))
    assert refusal.value.code == "query-only"


HUB = [f"s{n} USES db\ns{n} HAS port: {n}\ns{n} NEEDS s{n + 1}" for n in range(600)]


@pytest.mark.parametrize(
    ("text", "count", "steps"),
    [
        ("?a USES ?x, ?b USES ?x, ?c USES ?x", 5, 150_000),
        ("?a USES db, ?a NEEDS+ ?b", 5, 40_000),
        ("?a HAS port: ?p, ?b HAS port: ?q, ?p = ?q", None, 1_200),
        ("?a USES db, ?a HAS port: 7", None, 2),
        ("?a USES ?x, UNLESS (?b USES ?x, ?b != ?a)", None, 2_000),
    ],
)
def test_the_steps_follow_the_answer(text, count, steps):
    parsed = parse_query(text)
    with holding(*HUB) as store:
        matcher, budget = Matcher(store, Names()), Budget()
        first_answers(store, parsed, planned(parsed, matcher, budget), matcher, count)
    assert 0 < Budget().steps - budget.steps <= steps


def test_runaway_work_is_stopped():
    parsed = parse_query("?a USES _, ?b USES _, ?c USES _, ?d USES _, ?a = none\nSELECT count(?a)")
    runaway = parse_query("?a USES _, ?b USES _, ?c USES _, ?c > ?a")
    with holding(*HUB) as store:
        assert query(store, parsed).matches[0].bindings == {"count(?a)": "0"}
        with pytest.raises(CaveError, match=r"stopped after 0\.01 s"):
            query(store, runaway, timeout=0.01)
        matcher = Matcher(store, Names())
        with pytest.raises(CaveError, match="ways to match"):
            first_answers(store, runaway, planned(runaway, matcher, Budget(1000)), matcher)
