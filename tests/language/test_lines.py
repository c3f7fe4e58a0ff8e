"""One claim on one line: payloads, tokens, metadata, values and keys."""

import json

import pytest

from cave_git.errors import Severity
from cave_git.language.claim import Claim
from cave_git.language.values import Value, parse_value
from tests.language.typed import Typed, claim

REPAIR, WARNING, ERROR = Severity.REPAIR, Severity.WARNING, Severity.ERROR


@pytest.mark.parametrize(
    ("line", "payload"),
    [
        ("cache EXISTS", {}),
        ("cache EXISTS NOT", {"negated": True}),
        ("cache HAS shards: 4", {"attribute": "shards", "value": "4"}),
        ("cache NEEDS memory:  2  GB", {"attribute": "memory", "value": "2 GB"}),
        ("cache HAS NOT tier: gold", {"attribute": "tier", "value": "gold", "negated": True}),
        ("cache HAS url: redis://c:6379", {"attribute": "url", "value": "redis://c:6379"}),
        ("cache HAS a:: b", {"attribute": "a:", "value": "b"}),
        ('cache HAS note: "@a #b ; !"', {"attribute": "note", "value": '"@a #b ; !"'}),
        ('cache HAS note: ""', {"attribute": "note", "value": '""'}),
        ("cache IS 2GB", {"value": "2GB"}),
        ("cache PRECEDES 2031-Q2", {"value": "2031-Q2"}),
        ("cache BECOMES 1 -> 4 GB", {"value": "1 -> 4 GB"}),
        ("cache USES redis", {"object": "redis"}),
        ('cache USES "42"', {"object": '"42"'}),
        ('cache USES `get("k")`', {"object": '`get("k")`'}),
        ("cache CAUSE stale \t reads", {"object": "stale-reads"}),
        ("cache CAUSE stale\u2003reads", {"object": "stale-reads"}),
        ("cache PAGES ops@corp.example", {"object": "ops@corp.example"}),
        ("cache IS fast!", {"object": "fast!"}),
        ("cache VIA proxy", {"object": "proxy"}),
    ],
)
def test_payload(line, payload):
    assert claim(line) == Claim("cache", line.split()[1])._replace(**payload)


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("! #z @ 50% @b (3σ) #a:1 @a +/-2 ms", "+/- 2 ms (3σ) @a @b #a:1 #z @ 50% !"),
        ("@x @x #t #t", "@x #t #t"),
        ("#k:v #k: #k", "#k #k: #k:v"),
        ("#k:a:b @@x", "@@x #k:a:b"),
        ("(2.0σ) @ 100%", ""),
        ("(1.50σ) @ 007.250%", "(1.5σ) @ 7.25%"),
        ("@ 0%", "@ 0%"),
        ("@ 33.333333333333%", "@ 33.333333333333%"),
        ("@claim", "@claim"),
        (";why  ", "; why"),
        (";   kept indent ; and more", ";   kept indent ; and more"),
        (";", ""),
    ],
)
def test_metadata_in_any_order_has_one_spelling(written, canonical):
    assert str(claim(f"p99 IS 9ms {written}")) == f"p99 IS 9ms {canonical}".rstrip()


@pytest.mark.parametrize(
    ("line", "severity", "kept"),
    [
        ("cache", ERROR, None),
        ("cache USES", ERROR, None),
        ("cache USES NOT", ERROR, None),
        ("cache USES @prod", ERROR, None),
        ("cache likes redis", ERROR, None),
        ("cache USES2 redis", ERROR, None),
        ("@prod USES redis", ERROR, None),
        ("cache HAS size:", ERROR, None),
        ('cache HAS size: 2 "GB"', ERROR, None),
        ('cache USES "a" b', ERROR, None),
        ("cache HAS size:2GB", WARNING, "cache HAS size: 2GB"),
        ("cache USES http://c", WARNING, "cache USES http: //c"),
        ("cache IS up @ 90", WARNING, "cache IS up"),
        ("cache IS up @", WARNING, "cache IS up"),
        ("cache IS up @ 101%", WARNING, "cache IS up"),
        ("cache IS up @ 10% @ 20%", WARNING, "cache IS up @ 20%"),
        (f"cache IS up @ 0.{'0' * 400}1%", WARNING, "cache IS up @ 0%"),
        ("cache IS up #", WARNING, "cache IS up"),
        ("cache IS up @prod oops", WARNING, "cache IS up @prod"),
        ("cache IS 5 +/-", WARNING, "cache IS 5"),
        ("cache IS 5 +/- 0", WARNING, "cache IS 5"),
        ("cache IS 5 +/- 1 +/- 2", WARNING, "cache IS 5 +/- 2"),
        ("cache IS 5 (0σ)", WARNING, "cache IS 5"),
        ("cache IS 5 (xσ)", WARNING, "cache IS 5"),
        ("cache IS 5 (1σ) (3σ)", WARNING, "cache IS 5 (3σ)"),
        ("cache HAS size 2 GB", REPAIR, "cache HAS size: 2 GB"),
        ("cache IS up ! !", REPAIR, "cache IS up !"),
        ("cache uses redis", REPAIR, "cache USES redis"),
        ("cache Part-Of shop", REPAIR, "shop CONTAINS cache"),
        ("CDN uses redis", REPAIR, "CDN USES redis"),
        ("\tcache IS up", REPAIR, "cache IS up"),
    ],
)
def test_a_mistake_and_what_is_kept_of_it(line, severity, kept):
    typed = Typed(line.encode())
    assert typed.faults == [(1, severity)]
    assert typed.lines == ([kept] if kept else [])
    assert severity is REPAIR or typed.problems[0].hint


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2.5", Value("number", num=-2.5)),
        ("2031", Value("number", num=2031)),
        ("99.9%", Value("number", num=99.9, unit="%")),
        ("~2.5M req/s", Value("number", True, 2_500_000, "req/s")),
        ("1.005K", Value("number", num=1005)),
        ("3B", Value("number", num=3e9)),
        ("2T $", Value("number", num=2e12, unit="$")),
        ("3k", Value("number", num=3, unit="k")),
        ("3 B", Value("number", num=3, unit="B")),
        ("64MB", Value("number", num=64, unit="MB")),
        ("1K -> 2M req", Value("trajectory", unit="req", ends=(1e3, 2e6))),
        ("~9ms -> 4ms", Value("trajectory", True, unit="ms", ends=(9, 4))),
        ("~2031-H2", Value("date", True)),
        ("~soon", Value("atom", True)),
        ('"7"', Value("text")),
        ("`7`", Value("code")),
    ],
)
def test_value(text, value):
    assert parse_value(text) == value


@pytest.mark.parametrize("text", ["2032-02", "2032-02-29", "2032-Q4", "2032-W7", "2032-W53"])
def test_date(text):
    assert parse_value(text) == Value("date")


@pytest.mark.parametrize(
    "text",
    [
        *("2e3", "+2", ".2", "2.", "2,000", "$2", "2l/s", "2m2", "2 °C", "2ms s", "٢", "9" * 400),
        *("1->2", "1s -> 2ms", "1 -> 2 -> 3", "a -> b", f"0.{'0' * 400}1"),
        *("2031-13", "2031-02-29", "2031-Q5", "2031-H3", "2031-W53", "2031-01-01T10:00:00Z"),
    ],
)
def test_atom(text):
    assert parse_value(text) == Value("atom")


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("a USES b #t @ 5% !", ["e:a", "USES", 0, "r:e:b", []]),
        ('"a" USES NOT `b\\`', ["text:a", "USES", 1, "r:code:b\\", []]),
        ("é HAS size: 5 @z @a", ["e:é", "HAS", 0, "a:size", ["a", "z"]]),
        ("a IS 5 @～ @😀", ["e:a", "IS", 0, "m", ["😀", "～"]]),
        ('`a\t"b"` EXISTS', ['code:a\t"b"', "EXISTS", 0, "n", []]),
    ],
)
def test_key(line, key):
    assert claim(line).key == json.dumps(key, ensure_ascii=False, separators=(",", ":"))


def test_contexts_are_written_by_code_point_though_keyed_by_utf_16():
    assert str(claim("a IS b @😀 @～")) == "a IS b @～ @😀"
