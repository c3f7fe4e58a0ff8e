"""One day's work, in each kind of repository; and what is missing is never read as empty."""

import re
import shutil
import subprocess

import pytest

from tests.faults import texts
from tests.faults.texts import set_up
from tests.support import Repo

GIT = tuple(map(int, re.findall(r"\d+", subprocess.getoutput("git --version"))[:2]))


def plain(path, layout, *git_options):
    repo = set_up(path, layout, *git_options)
    repo.write("src/code.txt", "code")
    repo.write("other/code.txt", "code")
    repo.record("first USES db")
    return repo


def configured(*settings):
    def make(path, layout):
        repo = plain(path, layout)
        for setting in settings:
            repo.git("config", *setting.split("="))
        return repo

    return make


def cloned(*options):
    def make(path, layout):
        origin = plain(path.with_name("origin"), layout)
        origin.git("config", "uploadpack.allowFilter", "true")
        clone = origin.clone(path, *options)
        clone.cave("init")
        return clone

    return make


def reftable(path, layout):
    if GIT < (2, 45):
        pytest.skip("reftable needs git 2.45")
    return plain(path, layout, "--ref-format=reftable")


def sparse_index(path, layout):
    repo = plain(path, layout)
    repo.git("sparse-checkout", "set", "--sparse-index", "src")
    repo.git("sparse-checkout", "add", "knowledge.d")
    return repo


def linked_worktree(path, layout):
    plain(path.with_name("primary"), layout).git("worktree", "add", "-b", "linked", path)
    return Repo(path)


def submodule(path, layout):
    inner, outer = plain(path.with_name("inner"), layout), set_up(path, layout)
    outer.record("outer USES db")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", inner.path, "sub")
    repo = Repo(path / "sub")
    repo.cave("init")
    return repo


def detached(path, layout):
    repo = plain(path, layout)
    repo.git("switch", "--detach")
    return repo


KINDS = {
    "sha-256": lambda path, layout: plain(path, layout, "--object-format=sha256"),
    "reftable": reftable,
    "split index": configured("core.splitIndex=true"),
    "sparse index": sparse_index,
    "shallow clone": cloned("--depth=1"),
    "blobless clone": cloned("--filter=blob:none"),
    "treeless clone": cloned("--filter=tree:0"),
    "linked worktree": linked_worktree,
    "submodule": submodule,
    "detached head": detached,
    "autocrlf": cloned("--config=core.autocrlf=true", "--config=core.safecrlf=warn"),
    "odd path": lambda path, layout: plain(path / "l'équipe $HOME 100% #1?" / "知識", layout),
    "opinionated config": configured(
        "color.ui=always", "diff.noprefix=true", "log.showSignature=true", "feature.manyFiles=true"
    ),
}


def works(repo, env=None):
    """Branches merge through the real driver and hook, and a lost row is refused by the gate."""

    def git(*arguments, **options):
        return repo.git(*arguments, env=env, **options)

    start = git("rev-parse", "HEAD").out.strip()
    repo.add("café USES db")
    theirs = repo.save()
    git("reset", "--hard", start)
    repo.record("ours USES db")
    git("merge", theirs)
    below = Repo(repo.path / "src")
    assert texts.answer(below) == ["café", "first", "ours"]
    assert texts.answer(below, "--rev", theirs) == ["café", "first"]
    assert below.cave("status", env=env).lines == ["no uncommitted rows", "the gate would pass"]
    assert "café USES db" in below.cave("log", env=env).out
    for name, data in texts.files(repo).items():
        repo.write(name, re.sub(rb";@.*\nours.*\n", b"", data))
    assert "a row of HEAD is gone" in git("commit", "--all", "--message=Lose", status=1).err


@pytest.mark.parametrize("kind", KINDS)
def test_a_days_work(tmp_path, layout, kind):
    works(KINDS[kind](tmp_path / "repo", layout))


ASCII = {"LC_ALL": "C"}


def test_an_ascii_locale(tmp_path, layout):
    repo = plain(tmp_path / "équipe", layout)
    works(repo, ASCII)
    repo.git("reset", "--hard")
    assert "naïve USES café" in repo.spawn("add", "-c", "naïve USES café", env=ASCII).out
    assert repo.spawn("query", "?who USES café", env=ASCII).lines == ["?who = naïve"]


def test_a_claim_from_a_latin_1_terminal(repo):
    assert "UTF-8" in repo.cave("add", "-c", "a USES caf\udce9", status=1).err


@pytest.mark.parametrize("magic", ["LITERAL", "GLOB", "ICASE"])
def test_a_front_end_that_changes_what_pathspecs_mean(stocked, magic):
    """Magit, for one, runs `git --literal-pathspecs commit`, and hooks inherit that."""
    stocked.git("rm", *texts.files(stocked))
    refusal = stocked.cave("gate", env={f"GIT_{magic}_PATHSPECS": "1"}, status=1)
    assert "a row of HEAD is gone" in refusal.err


def test_no_commit_yet(folder, layout):
    repo = Repo(folder.path)
    repo.git("init")
    repo.cave("init", "--layout", layout)
    repo.add("a USES db")
    assert repo.cave("status").lines[0] == "1 uncommitted row"
    assert "HEAD is not a commit" in repo.cave("export", "--rev", "HEAD", status=1).err
    repo.commit()
    assert texts.answer(repo, "--rev", "HEAD") == ["a"]


def test_a_bare_repository_is_read_and_never_written(stocked, tmp_path):
    bare = stocked.clone(tmp_path / "bare.git", "--bare")
    assert texts.answer(bare, "--rev", "main") == ["a", "b"]
    assert "no work tree" in bare.cave("add", "-c", "c USES db", status=1).err


def test_a_git_dir_that_the_environment_names(stocked, tmp_path):
    """Both are relative to where the command starts, which is not the top."""
    (stocked.path / ".git").rename(tmp_path / "elsewhere")
    below = Repo(stocked.write("src/code.txt", "").parent)
    env = {"GIT_DIR": "../../elsewhere", "GIT_WORK_TREE": ".."}
    below.cave("add", "-c", "c USES db", env=env)
    assert below.cave("status", env=env).lines[0] == "1 uncommitted row"


def test_each_worktree_has_its_own_answers(stocked, tmp_path):
    stocked.git("worktree", "add", tmp_path / "linked", "HEAD~")
    linked = Repo(tmp_path / "linked")
    linked.add("c USES db")
    assert (texts.answer(stocked), texts.answer(linked)) == (["a", "b"], ["a", "c"])


def test_a_shallow_clone_says_how_to_get_the_rest(stocked, tmp_path):
    clone = stocked.clone(tmp_path / "clone", "--depth=1")
    assert "git fetch --unshallow" in clone.cave("export", "--rev", "HEAD~", status=1).err


def test_a_partial_clone_fetches_an_old_blob_or_fails(repo, tmp_path):
    for name in "abc":
        repo.record(f"{name} USES db")
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none")
    assert texts.answer(clone, "--rev", "HEAD~") == ["a", "b"]
    repo.path.rename(tmp_path / "offline")
    for command in (("export", "--rev", "HEAD~2"), ("diff", "HEAD~2", "HEAD"), ("gate", "HEAD")):
        failure = clone.cave(*command, status=1)
        assert failure.out == "" and "could not fetch" in failure.err
    assert "could not fetch" in clone.cave("log", status=1).err


@pytest.mark.parametrize("name", ["HEAD:knowledge.cave", "HEAD^{tree}", "HEAD"])
def test_a_parent_that_git_cannot_read_is_not_an_empty_one(repo, name):
    repo.record("a USES db")
    oid = repo.git("rev-parse", name).out.strip()
    repo.text = ""
    repo.git("add", "--all")
    shutil.rmtree(repo.path / ".git" / "cave")
    lost = repo.path / ".git" / "objects" / oid[:2] / oid[2:]
    lost.chmod(0o600)
    lost.unlink()
    assert repo.cave("gate", status=1).out == ""


def test_knowledge_that_a_sparse_checkout_hides_is_not_read_as_absent(stocked):
    stocked.git("sparse-checkout", "set", "--no-cone", "/.*")
    assert texts.files(stocked) == {}
    assert texts.answer(stocked) == ["a", "b"]
