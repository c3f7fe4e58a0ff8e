"""check and status."""

import pytest

from cave_git.engine.shapes import health
from tests.stores import holding
from tests.support import annotate


@pytest.mark.parametrize(
    ("claims", "violations"),
    [
        (["s EXPECTS owner", "a IS s"], [("a", 0)]),
        (["s EXPECTS owner", "a IS s", "a HAS owner: red @ 1%"], []),
        (["s EXPECTS owner", "a IS s", "a HAS owner: red", "a HAS owner: red @ 0%"], [("a", 0)]),
        (["s EXPECTS owner", "a IS s", "a HAS NOT owner: red"], [("a", 0)]),
        (["s EXPECTS owner", "t EXTENDS s", "u EXTENDS t", "s EXTENDS u", "a IS u"], [("a", 0)]),
        (["s EXPECTS owner", "a IS NOT s", "b IS s @ 0%", "@claim OWNS IS s"], []),
        (["s EXPECTS owner", "s EXPECTS owner @ 0%", "s EXPECTS NOT repo", "a IS s"], []),
        (["s EXPECTS USES", "a IS s", "b IS s", "a USES b", "b USES 5"], [("b", 0)]),
        (["s EXPECTS PART-OF", "a IS s", "b IS s", "b CONTAINS a"], [("b", 0)]),
        (["s EXPECTS USES #cardinality:one", "a IS s", "a USES b", "a USES c"], [("a", 2)]),
        (["s EXPECTS p99 #unit:ms", "a IS s", "a HAS p99: 1.5K ms"], []),
        (["s EXPECTS p99 #unit:ms", "a IS s", "a HAS p99: 1s"], [("a", 1)]),
        (["s EXPECTS p99 #unit:ms", "a IS s", "a HAS p99: 1"], [("a", 1)]),
    ],
)
def test_shapes(claims, violations):
    with holding(*claims) as store:
        assert [(v.entity, v.found) for v in health.check(store).violations] == violations


@pytest.mark.parametrize(
    ("claims", "kinds"),
    [
        (["pg HAS version: 15", "postgres HAS version: 16"], ["value"]),
        (["pg IS managed", "postgres IS NOT managed"], ["polarity"]),
        (["pg HAS version: 15", "postgres HAS version: 15"], []),
        (["pg HAS version: 15 @eu", "postgres HAS version: 16 @us"], []),
        (["pg HAS version: 15", "postgres HAS version: 16 @ 0%"], []),
    ],
)
def test_aliases_that_disagree(claims, kinds):
    with holding("pg ALIAS postgres", *claims) as store:
        assert [found.kind for found in health.check(store).disagreements] == kinds


def test_the_report(repo):
    repo.text = annotate("""
        1 service EXPECTS owner
        2 api IS service @ 70%
        3 api IS NOT slow @ 20%
        4 api USES db
        5 api USES db @ 0%
    """)
    assert repo.cave("check", "--stale", "100000", status=1).lines == [
        "knowledge.cave:4: api has no owner, but service EXPECTS owner",
        "  hint: run: cave-git add -c 'api HAS owner: …'",
        "To review (30% to 70%):",
        "  [00000002] api IS service @ 70%",
        "5 rows in 4 series: 2 asserted, 1 negated, 1 retracted",
        "confidence: 63% on average, 1 below 30%",
        "4 entities, 1 with a type",
        "0 of 1 shape check met (1 expectation, 1 instance)",
    ]
    repo.save()
    repo.add("api HAS owner: red")
    document = repo.cave("check", "--stale", "1", "--json").json("check")
    assert [entry["row"]["id"][-1] for entry in document["stale"]] == ["1", "2", "3"]
    repo.cave("check", "--rev", "HEAD", status=1)


def test_clashes_and_supersession_forks_are_advice(repo):
    repo.text = annotate("1 OWNS REVERSE OWNED-BY\n2 OWNS REVERSE HELD-BY")
    old, *new = repo.add("a IS old", "a IS left", "a IS right")
    repo.add(*(f"claim/{old} SUPERSEDED-BY-CLAIM claim/{id}" for id in new))
    document = repo.cave("check", "--json").json("check")
    assert [c["reason"] for c in document["clashes"]] == ["OWNS is already paired with OWNED-BY"]
    assert [[row["id"] for row in fork["successors"]] for fork in document["forks"]] == [new]
    shown = repo.cave("check").out
    assert "HELD-BY has no effect" in shown
    assert "supersession fork" in shown


def test_status_follows_a_claim_to_its_commit(repo):
    (id,) = repo.add("a IS b")
    assert repo.cave("status").lines == [
        "1 uncommitted row",
        f"+ [{id[-8:]}] a IS b @src:cli",
        "not staged; run: git add knowledge.cave",
        "the gate would pass",
    ]
    repo.git("add", "knowledge.cave")
    document = repo.cave("status", "--json").json("status")
    assert ([row["id"] for row in document["added"]], document["unstaged"]) == ([id], [])
    repo.save()
    assert repo.cave("status").lines == ["no uncommitted rows", "the gate would pass"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [("1 a IS b\ntyped IS here", "syntax"), ("1 a IS c", "edited"), ("2 c IS d", "removed")],
)
def test_status_says_why_the_gate_would_fail(repo, text, kind):
    repo.text = annotate("1 a IS b")
    repo.save()
    repo.text = annotate(text)
    findings = repo.cave("status", "--json", status=1).json("status")["findings"]
    assert [finding["kind"] for finding in findings] == [kind]


def test_status_in_a_fresh_clone_names_init(repo, tmp_path):
    assert "cave-git init" in repo.clone(tmp_path / "clone").cave("status").err
