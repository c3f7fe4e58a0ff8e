"""Real pushes to a local bare repository, with the gate at one end or the other."""

import pytest

from tests.gate.faults import LOST, SECRET, SOUND, UNOWNED, plus, save
from tests.support import CAVE_GIT, Repo, annotate


@pytest.fixture
def remote(sound, tmp_path):
    sound.git("init", "--bare", tmp_path / "remote.git")
    sound.git("remote", "add", "origin", tmp_path / "remote.git")
    return Repo(tmp_path / "remote.git")


@pytest.fixture(params=["pre-push", "pre-receive"])
def push(request, sound, remote):
    """Pushes past the one gate that is under test."""
    if request.param == "pre-push":
        return lambda *what, status=0: sound.git("push", "origin", *what, status=status)
    remote.cave("init")
    return lambda *what, status=0: sound.git("push", "--no-verify", "origin", *what, status=status)


def smuggle(sound, remote, branch):
    remote.git("fetch", sound.path, f"{branch}:{branch}")
    sound.git("fetch", "origin")


def refs(remote):
    return remote.git("for-each-ref", "--format=%(refname:short)").lines


def test_a_first_push_is_checked_from_the_root_and_passes_once_mended(sound, remote, push):
    culprit = save(sound, LOST)
    refused = push("main", status=1).err
    assert f"knowledge.cave:12: commit {culprit[:8]}: a row of" in refused
    assert "1 finding in the push to refs/heads/main" in refused
    assert refs(remote) == []
    save(sound, SOUND)
    assert "cave-git" not in push("main").err
    assert refs(remote) == ["main"]


def test_every_pushed_ref_is_checked_whichever_is_checked_out(sound, remote, push):
    smuggle(sound, remote, "main")
    sound.branch("bad")
    sound.write(".cave.toml", "")
    save(sound, SECRET)
    sound.git("tag", "-a", "-m", "Tag", "v1")
    sound.branch("a-good")
    save(sound, plus("7 web IS app"))
    refused = push("a-good", "bad", "v1", status=1).err
    assert "max-sensitivity is internal" in refused
    assert "refs/heads/bad" in refused
    assert "refs/tags/v1" in refused
    assert "refs/heads/a-good;" not in refused
    assert refs(remote) == ["main"]


def test_refs_with_no_knowledge_and_deletions_pass(sound, remote, push):
    smuggle(sound, remote, "main")
    sound.git("branch", "old")
    smuggle(sound, remote, "old")
    sound.git("tag", "a-blob", "HEAD:.cave.toml")
    sound.git("switch", "--orphan", "pages")
    sound.write("index.html", "")
    sound.save()
    push("pages", "a-blob", ":old", "main:refs/heads/copy")
    assert refs(remote) == ["copy", "main", "pages", "a-blob"]


def test_a_pick_that_skips_the_commit_hooks_is_caught(sound, remote, push):
    smuggle(sound, remote, "main")
    sound.branch("topic")
    save(sound, plus("7 web HAS owner: team-red"))
    picked = save(sound, plus("7 web HAS owner: team-red\n8 web IS service"))
    sound.switch("main")
    sound.git("cherry-pick", picked)
    assert "web has no owner" in push("main", status=1).err


def test_a_fault_cannot_reach_main_by_way_of_another_branch(sound, remote, push):
    smuggle(sound, remote, "main")
    sound.branch("topic")
    save(sound, UNOWNED)
    smuggle(sound, remote, "topic")
    assert "web has no owner" in push("topic:main", status=1).err


def test_a_branch_is_not_blamed_for_what_main_has_accepted(sound, remote, push):
    sound.branch("topic")
    smuggle(sound, remote, "topic")
    sound.switch("main")
    save(sound, SECRET + annotate("8 web IS service"))
    smuggle(sound, remote, "main")
    sound.switch("topic")
    sound.git("merge", "main")
    sound.record("job IS app")
    push("topic", "topic:refs/heads/new")


def test_a_rewritten_branch_is_checked_as_it_now_is(sound, remote, push):
    smuggle(sound, remote, "main")
    sound.branch("topic")
    save(sound, SECRET)
    smuggle(sound, remote, "topic")
    sound.git("reset", "--hard", "main")
    save(sound, plus("8 web IS app"))
    push("--force", "topic")


@pytest.mark.parametrize("shebang", ["#!/bin/sh", "#!/usr/bin/env -S cat -"])
def test_a_pre_push_hook_that_was_there_still_gets_its_input(sound, remote, shebang):
    sound.cave("init", "--uninstall")
    sound.write(".git/hooks/pre-push", f"{shebang}\ncat\n").chmod(0o755)
    sound.cave("init")
    tip = sound.git("rev-parse", "HEAD").out.strip()
    result = sound.git("push", "origin", "main", status=None)
    assert result.lines[0] == f"refs/heads/main {tip} refs/heads/main {'0' * 40}"


def test_the_servers_script_works_alone_and_refuses_without_cave_git(sound, remote):
    remote.write("hooks/pre-receive", remote.cave("template", "pre-receive").out).chmod(0o755)
    remote.git("config", "cave.python", remote.path / "moved")
    assert "declined" in sound.git("push", "--no-verify", "origin", "main", status=1).err
    remote.git("config", "cave.python", CAVE_GIT[0])
    sound.git("push", "--no-verify", "origin", "main")


def test_json_names_the_ref(sound):
    base, tip = sound.git("rev-parse", "HEAD").out.strip(), save(sound, LOST)
    line = f"HEAD@{{1 second ago}} {tip} refs/heads/main {base}\n"
    result = sound.cave("gate", "--hook", "pre-push", "--json", input=line, status=1)
    assert [(f["commit"], f["ref"]) for f in result.json("gate")["findings"]] == [
        (tip, "refs/heads/main")
    ]


def test_input_that_is_not_gits_is_refused(sound):
    assert "gate A..B" in sound.cave("gate", "--hook", "pre-push", input="main\n", status=1).err
    sound.cave("gate", "--hook", "pre-push", "main..", status=2)
