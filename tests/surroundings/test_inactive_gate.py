import os
import subprocess

import pytest

from cave_git import KnowledgeBase
from cave_git.git.active_hooks import why_inactive
from cave_git.git.repository import Repository
from tests.support import Repo

NOTE = "note: the gate is not active in this clone\n  hint: run: cave-git init\n"


@pytest.fixture
def clone(repo, tmp_path):
    repo.record("a NEEDS b")
    return repo.clone(tmp_path / "clone")


@pytest.mark.parametrize(
    "command", [("add", "-c", "c IS d", "--json"), ("retract", "a NEEDS b"), ("revert", "HEAD")]
)
def test_a_write_says_it_once(clone, command):
    assert NOTE not in clone.cave(*command, "--dry-run").err
    assert clone.cave(*command).err.count(NOTE) == 1


def test_a_read_says_nothing(clone):
    assert clone.cave("query", "a NEEDS ?b").err == ""


def test_the_python_api_logs_it(clone, caplog):
    KnowledgeBase.repository(clone.path).add("c IS d")
    assert caplog.messages == ["the gate is not active in this clone; run: cave-git init"]


def test_an_agent_is_told(clone):
    pytest.importorskip("mcp")
    from tests.publish.test_mcp import call

    assert call(clone, "cave_add", text="c IS d").endswith(
        "\nnote: the gate is not active in this clone\n  run: cave-git init"
    )


@pytest.mark.parametrize(
    "spoil",
    [
        ("git", "config", "core.hooksPath", os.devnull),
        ("git", "config", "--remove-section", "cave"),
        ("chmod", "-x", *(f".git/hooks/pre-{name}" for name in ("commit", "merge-commit", "push"))),
    ],
)
def test_each_way_to_lose_the_gate(repo, spoil):
    repo.run(*spoil)
    assert repo.cave("add", "-c", "a IS b").err == NOTE


def test_hooks_are_found_from_a_subfolder_of_a_linked_worktree(repo, tmp_path):
    repo.git("config", "core.hooksPath", "team/hooks")
    repo.cave("init")
    repo.save()
    repo.git("worktree", "add", tmp_path / "linked")
    for top in (repo, Repo(tmp_path / "linked")):
        below = Repo(top.write("src/deep/main.py", "").parent)
        assert below.cave("add", "-c", "a IS b").err == ""


def test_asking_starts_no_process(repo, monkeypatch):
    repository = Repository.find(repo.path)
    monkeypatch.delattr(subprocess, "Popen")
    assert why_inactive(repository) is None
