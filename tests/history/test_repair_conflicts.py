"""Conflicts made by real git, mostly in a clone that has no merge driver."""

import random

import pytest

from cave_git.text import merge
from tests.history.helpers import beliefs, edit, mended
from tests.support import annotate, uid


@pytest.fixture
def plain(repo):
    """Two branches that conflict as text. Both say `x USES y`, which git factors out."""
    repo.record("base IS here")
    repo.git("config", "--remove-section", "merge.cave")
    repo.branch("topic")
    repo.record("early IS topic")
    repo.record("late IS topic", "x USES y")
    repo.switch("main")
    repo.record("mine IS main", "x USES y")
    return repo


def facts(repo):
    return sorted(claim.removesuffix(" @src:cli") for claim in repo.claims())


PICKED = ["base IS here", "late IS topic", "mine IS main", "x USES y", "x USES y"]
UNION = sorted([*PICKED, "early IS topic"])


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize(
    ("command", "expected"),
    [("merge", UNION), ("merge --squash", UNION), ("cherry-pick", PICKED)],
)
def test_a_conflict_ends_as_the_driver_would_have_it(plain, style, command, expected):
    plain.git("-c", f"merge.conflictStyle={style}", *command.split(), "topic", status=1)
    assert mended(plain)["conflicts"] == ["knowledge.cave"]
    assert facts(plain) == expected


def test_a_rebase_goes_on(plain):
    plain.git("rebase", "main", "topic", status=1)
    while (plain.path / ".git/rebase-merge").exists():
        mended(plain)
        plain.git("rebase", "--continue", status=None)
    assert facts(plain) == UNION


def test_a_stash_is_popped(plain):
    plain.add("stashed IS work")
    plain.git("stash")
    plain.switch("topic")
    plain.record("last IS topic")
    before = facts(plain)
    plain.git("stash", "pop", status=1)
    mended(plain)
    assert facts(plain) == sorted([*before, "stashed IS work"])


@pytest.mark.parametrize("side", ["--ours", "--theirs"])
@pytest.mark.parametrize("staged", [False, True])
def test_taking_one_side_loses_nothing_and_retracts_nothing(plain, side, staged):
    plain.git("merge", "topic", status=1)
    plain.git("checkout", side, "knowledge.cave")
    if staged:
        plain.git("add", "knowledge.cave")
    mended(plain)
    assert facts(plain) == UNION


def test_what_was_typed_during_the_conflict_is_kept(plain):
    plain.git("merge", "topic", status=1)
    plain.text += "decision IS made\n"
    mended(plain)
    assert facts(plain) == sorted([*UNION, "decision IS made"])


@pytest.mark.parametrize("marker", ["<<<<<<< HEAD\n", "=======\n", ">>>>>>> topic\n"])
def test_a_half_resolved_conflict(plain, marker):
    plain.git("merge", "topic", status=1)
    edit(plain, marker, "")
    mended(plain)
    assert facts(plain) == UNION


def test_a_conflicted_revert_is_sent_to_our_own(plain):
    text = plain.text
    plain.git("revert", "HEAD^", status=1)
    assert "cave-git revert" in plain.cave("repair").err
    assert plain.text == text


def test_committed_markers(plain):
    plain.git("merge", "topic", status=1)
    plain.save("Markers and all")
    mended(plain)
    assert facts(plain) == UNION


def test_a_bad_line_in_a_conflict_has_its_own_number(plain):
    plain.git("merge", "topic", status=1)
    edit(plain, "late IS topic @src:cli", "late")
    line = plain.text.splitlines().index("late") + 1
    assert plain.cave("repair", status=1).err.startswith(f"knowledge.cave:{line}: ")


def test_rows_that_a_committed_merge_dropped_come_back_believed(plain):
    plain.git("merge", "--no-verify", "--strategy", "ours", "topic")
    mended(plain, "--from", "topic")
    assert facts(plain) == UNION


@pytest.mark.parametrize("driver", [True, False])
@pytest.mark.parametrize(("into", "other"), [("main", "topic"), ("topic", "main")])
def test_an_id_with_two_contents_keeps_the_ancestors(repo, driver, into, other):
    (id,) = repo.add("api HAS owner: red")
    repo.save()
    repo.branch("topic")
    edit(repo, "red", "blue")
    repo.save()
    repo.switch("main")
    repo.record("a USES b")
    if not driver:
        repo.git("config", "--remove-section", "merge.cave")
    repo.switch(into)
    repo.git("merge", other, status=1)
    mended(repo)
    assert repo.text.startswith(f";@ {id}\napi HAS owner: red")
    assert facts(repo) == ["a USES b", "api HAS owner: blue", "api HAS owner: red"]
    assert "api HAS owner: blue @src:cli" in beliefs(repo)
    repo.commit()


def test_an_id_that_both_sides_edited_loses_neither(repo):
    repo.record("api HAS owner: red")
    for branch, owner in (("one", "blue"), ("two", "green")):
        repo.branch(branch)
        edit(repo, "red", owner)
        repo.save()
    repo.git("merge", "one", status=1)
    mended(repo)
    assert facts(repo) == ["api HAS owner: blue", "api HAS owner: green"]


def test_a_segment_edited_on_one_side_and_packed_on_the_other(repo):
    repo.cave("init", "--layout", "segments")
    repo.record("api HAS owner: red")
    (segment,) = (repo.path / "knowledge.d").iterdir()
    repo.record(*(f"a USES b{n}" for n in range(9)))
    repo.branch("topic")
    segment.write_text(segment.read_text().replace("red", "blue"))
    repo.save()
    repo.switch("main")
    repo.cave("pack")
    repo.save()
    before = beliefs(repo)
    repo.git("merge", "topic", status=1)
    mended(repo)
    assert beliefs(repo) ^ before == {f"api HAS owner: {o} @src:cli" for o in ("red", "blue")}


def test_a_side_that_does_not_parse_is_merged_once_its_line_is_mended(repo):
    repo.branch("topic")
    repo.add("a USES b")
    repo.text += "oops\n"
    repo.save()
    repo.switch("main")
    repo.record("c USES d")
    repo.git("merge", "topic", status=1)
    assert "oops" in repo.cave("repair", status=1).err
    edit(repo, "oops", "oops IS mended")
    mended(repo)
    assert facts(repo) == ["a USES b", "c USES d", "oops IS mended"]


@pytest.mark.parametrize("seed", range(4))
def test_any_text_conflict_gives_the_bytes_of_the_driver(repo, seed):
    """Few distinct claims and interleaved ids, so that git's hunks cut through blocks."""
    rng = random.Random(seed)
    repo.git("config", "--remove-section", "merge.cave")
    blocks = {"base": {}, "ours": {}, "theirs": {}}
    for n in range(10, 400, 10):
        lines = [f"{n} a USES b{rng.randrange(2)}"]
        lines += [f"  {n + k} WHEN c{rng.randrange(2)}" for k in range(1, rng.randrange(4))]
        blocks[rng.choice(list(blocks))][n] = annotate("\n".join(lines))
    texts = {
        name: "".join(text for _, text in sorted((blocks["base"] | own).items()))
        for name, own in blocks.items()
    }
    for name, text in texts.items():
        repo.branch(name, "main" if name == "base" else "base")
        repo.text = text
        repo.save()
    repo.git("merge", "--no-commit", "ours", status=None)
    mended(repo)
    union = merge.merge(*(text.encode() for text in texts.values()), merge.Mode.UNION).text
    assert repo.text == union.decode()
    assert uid(390) in repo.text
