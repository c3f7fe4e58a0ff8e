"""However the merge driver fails, no file is left that looks merged and lacks a side."""

import shlex
import sys

import pytest

from tests.faults import sabotage, texts
from tests.faults.sabotage import KILLED, at_each_step, die, disk_changes
from tests.support import annotate

pytestmark = sabotage.needs_fork

PYTHON = f'{shlex.quote(sys.executable)} "$@"'
#: Scripts that stand where git expects our interpreter.
FAILURES = {
    "killed at once": "kill -KILL $$",
    "killed when done": f"{PYTHON}; kill -KILL $$",
    "killed in its write": f"ulimit -c 0; ulimit -f 0; PYTHONPATH=../fatal exec {PYTHON}",
    "out of room": f"ulimit -f 0; exec {PYTHON}",
    "interrupted": f"PYTHONPATH=../interrupting exec {PYTHON}",
    "half installed": f"PYTHONPATH=../broken exec {PYTHON}",
}
START_UP = {
    "fatal": "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)",
    "interrupting": "import os, signal; os.fsync = lambda _: signal.raise_signal(signal.SIGINT)",
    "broken": "import sys; sys.modules['cave_git.text.merge'] = None",
}


def test_killed_after_each_change_to_the_disk(repo):
    ours, theirs = annotate("1 a USES db"), annotate("2 b USES db")
    for name, text in {"O": "", "A": ours, "B": theirs}.items():
        repo.write(name, text)
    results = set()
    for copy, result in at_each_step(repo, ["merge-driver", "O", "A", "B"], disk_changes, die):
        assert result.status == KILLED
        assert (copy.read("O"), copy.read("B")) == ("", theirs)
        results.add(copy.read("A"))
    assert results == {ours, ours + theirs}


@pytest.fixture
def diverged(repo):
    repo.branch("topic")
    repo.record("theirs USES db")
    repo.switch("main")
    repo.record("ours USES db")
    return repo


@pytest.mark.parametrize("failure", FAILURES)
def test_git_add_cannot_drop_a_side(diverged, failure):
    """A cherry-pick, because no gate would catch the loss there."""
    for name, code in START_UP.items():
        diverged.write(f"../{name}/sitecustomize.py", code)
    script = diverged.write("../python", f"#!/bin/sh\n{FAILURES[failure]}\n")
    script.chmod(0o755)
    diverged.git("config", "cave.python", script)
    diverged.git("cherry-pick", "topic", status=1)
    assert set(texts.subjects(diverged)) == {"ours", "theirs"}
    diverged.git("add", "--all")
    assert diverged.git("ls-files").lines == [".gitattributes", "knowledge.cave"]


def test_with_no_room_for_markers_either_git_gives_the_merge_up(diverged):
    command = diverged.git("config", "merge.cave.driver").out
    diverged.git("config", "merge.cave.driver", f"ulimit -f 0; trap '' XFSZ; {command}")
    assert diverged.git("merge", "topic", status=None).status != 0
    assert diverged.git("status", "--porcelain").out == ""
    assert not (diverged.path / ".git" / "MERGE_HEAD").exists()
