"""Rules across branches, with real merges."""

import pytest

from tests.support import Repo

RULE = "?x NEEDS ?y, ?y NEEDS ?z => ?x NEEDS ?z"


@pytest.fixture(params=["single", "segments"])
def repo(tmp_path, request):
    repo = Repo.create(tmp_path / "repo")
    repo.cave("init", "--layout", request.param)
    repo.add("a NEEDS b")
    repo.cave("derive", "-c", RULE)
    repo.save()
    return repo


def derive(repo, *options):
    """What it concluded and retracted, once it is known to have only added lines."""
    result = repo.cave("derive", "--json", *options).json("derive")
    assert all(line.split()[1] == "0" for line in repo.git("diff", "--numstat").lines)
    repo.save()
    return [row["canonical"].split(" @")[0] for row in result["concluded"] + result["retracted"]]


def merge(repo, branch):
    repo.git("merge", "--no-verify", "--no-edit", branch)


def needs(repo):
    return {line.split()[2] for line in repo.cave("query", "a NEEDS ?x").lines}


def test_a_premise_that_is_older_than_the_watermark(repo):
    repo.branch("side")
    repo.record("b NEEDS c")
    repo.switch("main")
    repo.record("x NEEDS y", "y NEEDS z")
    assert derive(repo) == ["x NEEDS z"]
    merge(repo, "side")
    assert derive(repo) == ["a NEEDS c"]
    repo.cave("gate", "main~3..main")


def test_a_retraction_that_is_older_than_the_watermark(repo):
    repo.record("b NEEDS c")
    derive(repo)
    repo.branch("side")
    repo.record("b NEEDS c @ 0%")
    repo.switch("main")
    repo.record("x NEEDS y", "y NEEDS z")
    derive(repo)
    merge(repo, "side")
    assert needs(repo) == {"b", "c"}
    assert derive(repo) == ["a NEEDS c"]
    assert needs(repo) == {"b"}


def test_a_fresh_clone_has_nothing_to_append(repo, tmp_path):
    repo.record("b NEEDS c @ 33.333333333333336%", "c NEEDS d @ 57.005%", "d NEEDS e @ 99.995%")
    assert len(derive(repo)) == 6
    clone = repo.clone(tmp_path / "clone")
    clone.cave("derive", "--full")
    assert clone.git("status", "--porcelain").out == ""


def test_both_branches_draw_the_same_conclusion(repo):
    repo.record("b NEEDS c")
    repo.branch("side")
    repo.switch("main")
    repo.record("b NEEDS c @ 60%")
    repo.switch("side")
    repo.record("b NEEDS c @ 70%")
    assert derive(repo) == ["a NEEDS c"]
    repo.switch("main")
    assert derive(repo) == ["a NEEDS c"]
    merge(repo, "side")  # the newest premise is the branch's, and the newest conclusion is main's
    assert derive(repo) == ["a NEEDS c"]
    assert repo.cave("query", "a NEEDS c").out.endswith("@ 70%\n")
    repo.cave("derive", "--full")
    assert repo.git("status", "--porcelain").out == ""


def test_a_branch_that_used_a_rule_which_main_retracted(repo):
    repo.branch("side")
    repo.record("b NEEDS c")
    derive(repo)
    repo.switch("main")
    (rule,) = repo.cave("derive", "--list", "--json").json("declarations")["declarations"]
    repo.cave("derive", "--retract", rule["name"])
    repo.save()
    merge(repo, "side")
    derive(repo)
    assert needs(repo) == {"b"}
