import pytest

from tests.gate.faults import blame, findings, kinds

RULE = "?a NEEDS ?b, ?b NEEDS ?c => ?a NEEDS ?c"
REQUIRED = "require-derived = true\n"


@pytest.fixture
def ruled(repo):
    repo.cave("derive", "-c", RULE)
    repo.add("a NEEDS b")
    repo.write(".cave.toml", REQUIRED)
    repo.save()
    return repo


def test_a_commit_waits_for_its_conclusions_and_for_their_retraction(ruled):
    ruled.add("b NEEDS c")
    first, text, hint, _ = ruled.commit(status=1).err.splitlines()
    assert first.startswith("knowledge.cave:2: rule/")
    assert first.endswith("has 1 row to append, and require-derived is set")
    assert text.startswith("    a NEEDS c")
    assert hint == "  hint: run: cave-git derive"
    ruled.cave("derive")
    assert kinds(ruled) == ["underived"]  # until the conclusion is staged
    ruled.commit()
    ruled.cave("retract", "b NEEDS c")
    assert "@ 0%" in ruled.commit(status=1).err


def test_it_is_off_by_default_and_turning_it_on_is_checked(ruled):
    ruled.write(".cave.toml", "")
    ruled.add("b NEEDS c")
    ruled.commit()
    ruled.write(".cave.toml", REQUIRED)
    ruled.git("add", "--all")
    assert kinds(ruled) == ["underived"]


def test_two_derived_branches_may_need_a_derive_in_their_merge(ruled):
    ruled.branch("topic")
    ruled.record("x NEEDS y")
    ruled.switch("main")
    ruled.record("y NEEDS z")
    assert "x NEEDS z" in ruled.git("merge", "topic", status=1).err
    ruled.cave("derive")
    ruled.commit()


def test_of_a_range_only_the_end_must_be_derived_whatever_its_own_settings_say(ruled):
    ruled.branch("topic")
    ruled.write(".cave.toml", "")
    culprit = ruled.record("b NEEDS c")
    ruled.save("Code only")
    assert blame(ruled, "main..topic") == [("underived", culprit)]
    ruled.cave("derive")
    ruled.save()
    assert blame(ruled, "main..topic") == []


def test_a_rule_that_cannot_be_read_is_a_finding(ruled):
    ruled.add("rule/odd HAS rule: `?a NEEDS ?b => ?c IS lost`")
    ruled.git("add", "--all")
    [finding] = findings(ruled)
    assert finding["kind"] == "underived"
    assert finding["message"].startswith("rule/odd: ")
