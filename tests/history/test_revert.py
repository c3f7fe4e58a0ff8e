import pytest

from tests.history.helpers import beliefs, edit
from tests.support import Repo


def reverted(repo, *arguments):
    rows = repo.cave("revert", "--json", *arguments).json("append")["rows"]
    return [row["canonical"].replace(" @src:cli", "") for row in rows]


@pytest.mark.parametrize("layout", ["single", "segments"])
def test_each_series_says_again_what_it_said_before(repo, layout):
    repo.cave("init", "--layout", layout)
    repo.record("a HAS n: 1 ; counted", "b IS up @ 70%", "c IS up", "c IS up @ 0%")
    before = beliefs(repo)
    commit = repo.record("a HAS n: 2", "a HAS n: 3", "b IS up @ 0%", "c IS up", "d IS new")
    repo.record("e IS later")
    assert reverted(repo, commit) == [
        "a HAS n: 1 ; counted",
        "b IS up @ 70%",
        f"c IS up @ 0% ; reverts {commit[:8]}",
        f"d IS new @ 0% ; reverts {commit[:8]}",
    ]
    assert beliefs(repo) == before | {"e IS later @src:cli"}
    assert reverted(repo, commit) == []
    repo.git("add", "--all")
    repo.cave("gate")


def test_a_restored_claim_has_its_qualifiers_and_a_retraction_its_sensitivity(repo):
    repo.record("a HAS n: 1", "  WHEN up")
    repo.record("a HAS n: 2", "b IS secret #sensitivity:restricted")
    assert (
        reverted(repo, "HEAD", "-m", "wrong")[1]
        == "b IS secret #sensitivity:restricted @ 0% ; wrong"
    )
    assert "WHEN" in repo.cave("why", "a HAS n: 1").lines[2]


def test_a_series_that_moved_on_is_left_alone_unless_forced(repo):
    repo.record("a HAS n: 1")
    commit = repo.record("a HAS n: 2")
    repo.record("a HAS n: 3")
    result = repo.cave("revert", commit)
    assert result.out == "added 0 rows\n"
    assert "left alone, since it has changed" in result.err
    assert reverted(repo, commit, "--force") == ["a HAS n: 1"]


def test_commits_can_be_reverted_newest_first(repo):
    commits = [repo.record(f"a HAS n: {n}") for n in range(3)]
    assert [reverted(repo, commit) for commit in commits[:0:-1]] == [["a HAS n: 1"], ["a HAS n: 0"]]


def test_a_merge_is_reverted_against_either_parent(repo):
    repo.branch("topic")
    repo.record("a IS theirs")
    repo.switch("main")
    repo.record("b IS ours")
    assert "are not here" in repo.cave("revert", "topic", status=1).err
    repo.git("merge", "--no-verify", "topic")
    text = repo.text
    for options, fact in (([], "a IS theirs"), (["--mainline", 2], "b IS ours")):
        assert reverted(repo, "HEAD", "--dry-run", "-m", "no", *options) == [f"{fact} @ 0% ; no"]
    assert repo.text == text
    assert "no parent number 3" in repo.cave("revert", "HEAD", "--mainline", 3, status=1).err


def test_derived_rows_go_with_their_premise_and_derive_agrees(repo):
    repo.add("a NEEDS b")
    repo.cave("derive", "-c", "?x NEEDS ?y, ?y NEEDS ?z => ?x NEEDS ?z")
    repo.save()
    repo.add("b NEEDS c")
    repo.cave("derive")
    repo.save()
    assert [line.split(" @")[0] for line in reverted(repo, "HEAD")] == ["b NEEDS c", "a NEEDS c"]
    repo.cave("derive", "--check")


def test_what_it_cannot_undo_gets_a_note(repo):
    repo.record("a HAS n: 1")
    edit(repo, "n: 1", "n: 2")
    repo.record("OWNS REVERSE OWNED-BY")
    notes = repo.cave("revert", "HEAD").err
    assert "cave-git repair --from" in notes and "a verb stays declared" in notes


def test_a_series_that_a_later_inverse_closed_is_left_alone(repo):
    commit = repo.record("a OWNED-BY b", "c IS new")
    repo.record("OWNS REVERSE OWNED-BY", "b OWNS a")
    assert reverted(repo, commit, "-m", "no") == ["c IS new @ 0% ; no"]
    assert "left alone: a OWNED-BY b" in repo.cave("revert", commit).err


def test_check_refuses_a_revert_that_breaks_a_shape(repo):
    commit = repo.record("api HAS owner: red")
    repo.record("service EXPECTS owner", "api IS service")
    assert "api has no owner" in repo.cave("revert", commit, "--check", status=1).err


def test_the_edge_of_a_shallow_clone_is_not_taken_for_a_first_commit(repo, tmp_path):
    repo.record("a IS old")
    repo.record("b IS new")
    clone = repo.clone(tmp_path / "clone", "--depth", 1)
    assert "git fetch --unshallow" in clone.cave("revert", "HEAD", status=1).err


def test_a_claim_gets_its_earlier_qualifiers_back(repo):
    repo.record("a NEEDS b", "  WHEN load > 5")
    commit = repo.record("a NEEDS b", "  WHEN load > 9")
    assert reverted(repo, commit) == ["a NEEDS b"]
    assert "load EXCEEDS 5" in repo.cave("why", "a NEEDS b").lines[2]
    assert reverted(repo, commit) == []


def test_the_same_condition_on_a_later_claim_stands(repo):
    commit = repo.record("a NEEDS b", "  WHEN peak")
    repo.record("c NEEDS d", "  WHEN peak")
    assert reverted(repo, commit, "-m", "no") == ["a NEEDS b @ 0% ; no"]


def test_the_code_of_the_commit_is_undone_by_the_hint(repo):
    repo.write("app.py", "old\n")
    repo.save()
    repo.write("app.py", "new\n")
    commit = repo.record("app IS new")
    below = Repo(repo.write("docs/later.md", "later\n").parent)
    repo.record("app IS documented")
    note = below.cave("revert", commit).err
    assert f"{commit[:8]} also changed 1 other file" in note
    below.run("sh", "-c", note.partition("run: ")[2])
    assert repo.git("status", "--porcelain").lines == ["M  app.py", " M knowledge.cave"]
    assert repo.read("app.py") == "old\n"
