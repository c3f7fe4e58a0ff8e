import pytest

from tests.support import annotate, uid

TEXT = annotate("""
    1 db HAS lag: 100ms +/- 20ms @src:apm
    2 db HAS lag: 0.13s +/- 10ms @src:probe @ 50%
    3 disk HAS size: 2 TB +/- 1 TB @src:cli
    4 drive HAS size: 900 GB +/- 5 GB @src:scan
    5 drive ALIAS disk
    6 source/apm HAS reliability: 90%
    7 source/probe HAS reliability: 9
""")
IGNORED = "note: [00000007] source/probe HAS reliability: 9 is ignored: the value must be from 0%"


def test_contests_are_ranked_and_fused(repo):
    repo.text = TEXT
    result = repo.cave("resolve", "--aliases")
    assert result.lines == [
        "wins  [00000001] db HAS lag: 100ms +/- 20ms @src:apm  (class 2, 90%)",
        "loses [00000002] db HAS lag: 0.13s +/- 10ms @src:probe @ 50%  (class 2, 50%)",
        "fused 120 ms +/- 5.77 ms (1σ), from 2 estimates",
        "",
        "wins  [00000003] disk HAS size: 2 TB +/- 1 TB @src:cli  (class 4, 100%)",
        "loses [00000004] drive HAS size: 900 GB +/- 5 GB @src:scan  (class 2, 100%)",
        "not fused: 900 GB is not in TB; give every value and every +/- the same unit",
        "",
    ]
    assert result.err.startswith(f"2 contested facts\n{IGNORED}")
    lag, size = repo.cave("resolve", "--aliases", "--json").json("resolve")["contested"]
    assert (lag["fused"]["mean"], lag["fused"]["unit"]) == (pytest.approx(120), "ms")
    assert size["notFused"] == "900 GB is not in TB"
    assert repo.cave("resolve", "disk").out == ""
    assert repo.cave("resolve", "--rev", "HEAD").err == "0 contested facts\n"
    assert "(class 2, 100%)" in repo.cave("resolve", "--as-of", uid(2)).lines[0]


def test_the_policy_says_where_each_setting_comes_from(repo):
    repo.text = TEXT
    assert repo.cave("resolve", "--policy").lines == [
        "[built in] source HAS precedence: 2",
        "[built in] source/action HAS precedence: 3",
        "[built in] source/agent HAS precedence: 3",
        "[00000006] source/apm HAS reliability: 90%",
        "[built in] source/cli HAS precedence: 4",
        "[built in] source/rule HAS precedence: 1",
    ]
    found = repo.cave("resolve", "--policy", "--json").json("resolve")
    assert {"prefix": "apm", "reliability": 0.9} in found["policy"]
    assert len(found["ignored"]) == 1
