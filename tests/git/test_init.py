import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import Repo, annotate

SHELL_HOOK = "#!/bin/sh\necho shell >> .git/ran\n"
PYTHON_HOOK = f"#!{sys.executable}\nopen('.git/ran', 'a').write('python\\n')\n"


def everything(repo):
    """The content and mode of each file, in the work tree and in the git dir."""
    paths = (path for path in repo.path.rglob("*") if path.is_file() and path.name != "index")
    return {path: (path.read_bytes(), path.stat().st_mode) for path in paths}


def hook(repo, name, script):
    repo.write(name, script).chmod(0o755)


def assert_gated(repo, env=None):
    repo.text = "typed IS here\n"
    repo.git("add", "knowledge.cave")
    assert "the claim has no id" in repo.git("commit", "-m", "Bad", status=1, env=env).err
    repo.text = annotate("1 a IS b")
    repo.git("commit", "-m", "Good", "knowledge.cave", env=env)


def test_a_second_run_changes_nothing(plain):
    below = Repo(plain.write("src/main.py", "").parent)
    steps = below.cave("init", "--json").json("init")["steps"]
    assert steps[:2] == ["create knowledge.cave", "add the merge attribute to .gitattributes"]
    assert plain.read(".gitattributes") == "*.cave merge=cave text eol=lf\n"
    before = everything(plain)
    assert plain.cave("init").lines == ["already set up"]
    assert everything(plain) == before


def test_init_and_status_say_what_to_commit(plain):
    for command in ("init", "status"):
        assert "run: git add .gitattributes knowledge.cave\n" in plain.cave(command).out


def test_a_dry_run_changes_nothing(plain):
    before = everything(plain)
    assert plain.cave("init", "--dry-run").lines[0] == "would create knowledge.cave"
    assert everything(plain) == before


def test_uninstall_puts_every_file_back(plain):
    plain.write(".gitattributes", "*.png binary\r\n")
    hook(plain, ".git/hooks/pre-commit", SHELL_HOOK)
    hook(plain, ".git/hooks/pre-merge-commit", PYTHON_HOOK)
    before = everything(plain)
    plain.cave("init", "--textconv")
    plain.cave("check")
    plain.cave("init", "--uninstall", "--json").json("init")
    assert everything(plain) == before
    assert plain.cave("init", "--uninstall").lines == ["nothing to remove"]


def test_uninstall_keeps_the_claims(repo):
    repo.add("a IS b")
    repo.cave("init", "--uninstall")
    assert repo.claims() == ["a IS b @src:cli"]


@pytest.mark.parametrize(("script", "said"), [(SHELL_HOOK, "shell\n"), (PYTHON_HOOK, "python\n")])
def test_an_existing_hook_still_runs(plain, script, said):
    hook(plain, ".git/hooks/pre-commit", script)
    plain.cave("init")
    plain.cave("init")
    assert_gated(plain)
    assert plain.read(".git/ran") == said


def test_an_existing_hook_can_still_refuse(plain):
    hook(plain, "scripts/lint", "#!/bin/sh\necho lint failed >&2; exit 1\n")
    (plain.path / ".git/hooks/pre-commit").symlink_to("../../scripts/lint")
    plain.cave("init")
    assert "lint failed" in plain.commit(status=1).err
    assert "cave" not in plain.read("scripts/lint")


def test_shared_hooks_gate_this_clone_and_spare_the_others(plain, tmp_path):
    hook(plain, ".githooks/pre-commit", SHELL_HOOK)
    plain.git("config", "core.hooksPath", ".githooks")
    plain.cave("init")
    assert_gated(plain)
    plain.save()
    other = plain.clone(tmp_path / "other", "--config", "core.hooksPath=.githooks")
    other.text = "typed IS here\n"
    other.commit()
    assert other.read(".git/ran") == plain.read(".git/ran") == "shell\n"


def test_hooks_that_are_switched_off_stay_off_and_that_is_said(plain):
    plain.git("config", "core.hooksPath", os.devnull)
    assert "switches hooks off" in plain.cave("init").out
    assert plain.git("config", "merge.cave.driver").out


def test_from_a_linked_worktree(plain, tmp_path):
    plain.git("worktree", "add", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    linked.cave("init")
    assert_gated(linked)
    assert plain.git("check-attr", "merge", "knowledge.cave").out.endswith("merge: cave\n")
    linked.cave("init", "--uninstall")
    assert not list((plain.path / ".git").rglob("cave"))


def test_a_moved_interpreter_is_mended_by_running_it_again(repo):
    repo.git("config", "cave.python", "/gone/python")
    assert repo.cave("init", "--json").json("init")["steps"] == ["set cave.* in the git config"]


def test_a_deleted_file_is_not_replaced_by_an_empty_one(repo):
    repo.record("a IS b")
    (repo.path / "knowledge.cave").unlink()
    repo.cave("init")
    assert not (repo.path / "knowledge.cave").exists()


def test_a_bare_repository_gets_only_the_gate_on_pushes(folder):
    folder.git("init", "--bare")
    before = everything(folder)
    assert folder.cave("init").lines == [
        "set cave.* in the git config",
        "add the gate to hooks/pre-receive",
    ]
    folder.cave("init", "--uninstall")
    assert everything(folder) == before


def test_outside_a_repository(folder):
    assert "git init" in folder.cave("init", status=1).err


def test_a_repository_cannot_supply_the_code_that_runs(repo):
    repo.write("cave_git/__init__.py", "raise SystemExit(0)")
    repo.write("click.py", "raise SystemExit(0)")
    assert_gated(repo)


def test_hooks_and_driver_need_nothing_of_ours_on_path(repo):
    env = {"PATH": os.pathsep.join([str(Path(shutil.which("git")).parent), os.defpath])}
    repo.branch("other")
    assert_gated(repo, env)
    repo.switch("main")
    repo.record("c IS d")
    repo.git("merge", "other", env=env)
    assert repo.claims() == ["a IS b", "c IS d @src:cli"]


def everything_in(folder):
    paths = (path for path in folder.rglob("*") if "objects" not in path.parts)
    return {
        path: (path.lstat().st_mode, path.read_bytes() if path.is_file() else None)
        for path in paths
        if path.relative_to(folder).parts[:2] != (".git", "cave")
    }


@pytest.mark.parametrize("obstacle", [".git/config.lock", ".git/hooks/pre-push.before-cave-git/x"])
def test_an_init_that_fails_leaves_nothing_behind(plain, obstacle):
    plain.write(".gitattributes", "*.png binary")
    plain.write(".husky/pre-commit", "npm test\n")
    plain.write(".git/hooks/pre-push", "#!/usr/bin/env python\n").chmod(0o750)
    program = plain.write("check.py", "#!/usr/bin/env python\n")
    (plain.path / ".git/hooks/pre-commit").symlink_to(program)
    plain.write(obstacle, "")
    before = everything_in(plain.path)
    plain.cave("init", "--layout", "segments", status=1)
    assert everything_in(plain.path) == before


def test_an_uninstall_that_fails_leaves_the_gate_in_place(repo):
    repo.write(".git/config.lock", "")
    before = everything_in(repo.path)
    repo.cave("init", "--uninstall", status=1)
    assert everything_in(repo.path) == before
