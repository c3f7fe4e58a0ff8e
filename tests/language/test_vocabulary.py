"""Declared verbs, inverses and renames."""

import pytest

from cave_git.errors import Severity
from cave_git.language.verbs import STANDARD_INVERSES
from tests.language.typed import Typed, valid


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("OWNS REVERSE OWNED-BY\napi OWNED-BY NOT red @eu @ 5%", "red OWNS NOT api @eu @ 5%"),
        ("OWNS REVERSE OWNED-BY @ 0%\napi OWNED-BY red", "red OWNS api"),
        ("OWNS REVERSE NOT OWNED-BY\napi OWNED-BY red", "api OWNED-BY red"),
        ("a IS b\n  OWNS REVERSE OWNED-BY\napi OWNED-BY red", "red OWNS api"),
        ("a IS b\n  WHEN OWNS REVERSE OWNED-BY\napi OWNED-BY red", "api OWNED-BY red"),
        ("OWNS REVERSE OWNED-BY\nOWNED-BY REVERSE OWNS\nred OWNS api", "red OWNS api"),
        ("PEERS REVERSE PEERS\na PEERS b", "a PEERS b"),
        ("2031-05 FOLLOWS launch", "launch PRECEDES 2031-05"),
        ("launch FOLLOWS 2031-05", "2031-05 PRECEDES launch"),
        ("api NEEDED-BY 2 teams", "2-teams NEEDS api"),
        ("OWNS RENAMED-TO RUNS\nRUNS RENAMED-TO KEEPS\nred KEEPS api", "red OWNS api"),
        ("OWNS RENAMED-TO RUNS\nOWNS RENAMED-TO RUNS\nred RUNS api", "red OWNS api"),
        ("PART-OF RENAMED-TO INSIDE\napi INSIDE shop", "shop CONTAINS api"),
        ("OWNS RENAMED-TO RUNS\nRUNS REVERSE RUN-BY\napi RUN-BY red", "red OWNS api"),
    ],
)
def test_how_the_last_line_is_stored(text, stored):
    assert valid(text).lines[-1] == stored


@pytest.mark.parametrize(("primary", "inverse"), STANDARD_INVERSES.items())
def test_the_prelude(primary, inverse):
    assert valid(f"a {inverse} b").lines == [f"b {primary} a"]
    assert valid(f"a {inverse} b", prelude=False).lines == [f"a {inverse} b"]


def test_a_declaration_affects_only_later_lines():
    typed = valid("api OWNED-BY red\nOWNS REVERSE OWNED-BY\nweb OWNED-BY red")
    assert typed.lines[::2] == ["api OWNED-BY red", "red OWNS web"]


@pytest.mark.parametrize(
    "text",
    [
        "a IS b\nowns REVERSE OWNED-BY",
        "a IS b\nHOLDS REVERSE PART-OF",
        "OWNS REVERSE OWNED-BY\nOWNS REVERSE HELD-BY",
        "a IS b\nOWNS RENAMED-TO OWNS",
        "a IS b\nOWNS RENAMED-TO USES",
        "RUNS IS verb\nOWNS RENAMED-TO RUNS",
        "OWNS RENAMED-TO RUNS\nOWNS RENAMED-TO KEEPS",
        "OWNS RENAMED-TO RUNS\nRUNS RENAMED-TO OWNS",
        "a IS b\napi PART-OF size: 5",
    ],
)
def test_a_refused_second_line_is_a_warning_and_still_a_row(text):
    typed = Typed(text)
    assert typed.faults == [(2, Severity.WARNING)]
    assert typed.lines == text.split("\n")


def test_a_declared_verb_in_lower_case_is_repaired_and_an_unknown_one_is_not():
    typed = Typed("red owns api\nOWNS IS verb\nred owns api")
    assert typed.faults == [(1, Severity.ERROR), (3, Severity.REPAIR)]
    assert typed.lines[-1] == "red OWNS api"


def test_the_newest_spelling_is_the_preferred_one():
    graph = valid("OWNS RENAMED-TO RUNS\nRUNS RENAMED-TO KEEPS").intake.graph
    assert graph.vocabulary().preferred("OWNS") == "KEEPS"
