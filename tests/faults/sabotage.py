"""Runs a real command in a child process, and does it harm from outside.

The child is forked, so it starts with every import done. A profile function sees each call that
it makes to the operating system or to SQLite, and may stop it, fail it or act before it.
"""

import os
import signal
import sys
import tempfile
import traceback
from itertools import count
from pathlib import Path

import pytest

from cave_git.cli import cli
from tests.support import Result

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

KILLED = -9
#: The calls that can change a file or a folder, by the name that a profile function sees.
CHANGES = {"open", "write", "flush", "fsync", "chmod", "mkdir", "rename", "replace", "unlink"}
_MAY_CHANGE = CHANGES | {"__exit__", "close", "connect", "execute", "executemany", "rmdir"}


class Child:
    """A command that runs once `prepare` has been called in its process."""

    def __init__(self, folder, *arguments, prepare=lambda: None):
        out, into = os.pipe()  # not a file, which a limit on file sizes would spoil
        self.pid = os.fork()
        if not self.pid:
            _become(folder, arguments, prepare, into)
        os.close(into)
        self._out = out

    def wait(self):
        """All that it printed is in `err`."""
        with os.fdopen(self._out, encoding="utf-8") as stream:
            printed = stream.read()
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        assert "Traceback" not in printed and "internal error" not in printed, printed
        return Result(status, "", printed)


def _become(folder, arguments, prepare, output):
    status = 70
    try:
        sys.stdout = sys.stderr = os.fdopen(output, "w", buffering=1, encoding="utf-8")
        sys.argv = ["cave-git", *map(str, arguments)]
        os.chdir(folder.path)
        prepare()
        cli(prog_name="cave-git")
    except SystemExit as done:
        status = done.code
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def copies(repo):
    """Copies of a repository as it is now, for as long as they are asked for."""
    while True:
        with tempfile.TemporaryDirectory(dir=repo.path.parent) as parent:
            yield repo.copy(Path(parent, "copy"))


def at_each_step(repo, arguments, steps, harm):
    """Yields a copy and a result for each of the steps: the command, with `harm` done there."""
    for n, copy in enumerate(copies(repo)):
        reached = copy.path.with_name("reached")

        def act(copy=copy, reached=reached):
            reached.touch()
            harm(copy)

        result = Child(copy, *arguments, prepare=at_step(n, steps(copy), act)).wait()
        if not reached.exists():
            assert n, "the command took no such step"
            return
        yield copy, result


def at_step(n, is_step, act):
    """A `prepare` that calls `act` at the nth step, counted from 0."""
    numbers = count()

    def profile(frame, event, function):
        if event[0:2] == "c_" and is_step(frame, event, function) and next(numbers) == n:
            sys.setprofile(None)
            act()

    return lambda: sys.setprofile(profile)


def disk_changes(repo):
    """A step is any moment at which the files are not as they were at the last one."""
    states = [_listing(repo)]

    def is_step(_frame, event, function):
        if event != "c_return" or function.__name__ not in _MAY_CHANGE:
            return False
        states.append(_listing(repo))
        return states[-1] != states[-2]

    return is_step


def calls(*names):
    """A step is the moment before one of these calls, if it is made on a file of ours."""

    def is_step(frame, event, function):
        if event != "c_call" or function.__name__ not in names:
            return False
        owner = function.__self__
        module = getattr(owner, "__name__", None) or type(owner).__module__
        caller = frame.f_globals["__name__"].partition(".")[0]
        return module in ("posix", "io", "_io") and caller in ("cave_git", "pathlib", "shutil")

    return lambda _repo: is_step


def die(_repo=None):
    os.kill(os.getpid(), signal.SIGKILL)


def _listing(repo):
    folders = (repo.path, repo.path / "knowledge.d", repo.path / ".git" / "cave")
    return {
        (entry.path, entry.inode(), entry.stat().st_size)
        for folder in folders
        if folder.is_dir()
        for entry in os.scandir(folder)
    }
