"""The story of examples/demo.sh, from real installations outside the checkout."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from tests.support import PROJECT


def assert_the_story_runs(folder, scripts):
    """With our commands on PATH and no Python beside them, as pipx leaves it."""
    commands = folder.path / "commands"
    commands.mkdir()
    for name in ("cave-git", "git-cave"):
        (commands / name).symlink_to(shutil.which(name, path=scripts))
    env = {
        "PATH": os.pathsep.join([str(commands), str(Path(shutil.which("git")).parent), os.defpath])
    }
    story = folder.run("sh", PROJECT / "examples/demo.sh", env=env).out
    refusal, review = story.split("$ git merge")[0], story.split("$ cave-git diff")[1]
    assert "search has no owner, but service EXPECTS owner" in refusal
    assert all(word in review for word in ("team-orders", "page-cache", "NEEDS search"))
    assert folder.git("cave", "parse", "-c", "a USED-BY b", env=env).lines == ["b USES a"]


def built_wheel(folder):
    folder.run(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", PROJECT)
    return next(folder.path.glob("dist/*.whl"))


def git_url(folder):
    """A repository of the work tree as it is now, committed or not."""
    folder.git("init", "--bare", "origin.git")
    for command in (["add", "--all"], ["commit", "--no-verify", "--message", "Release"]):
        folder.git("--git-dir=origin.git", f"--work-tree={PROJECT}", *command)
    return f"git+{(folder.path / 'origin.git').as_uri()}"


def install(folder, *arguments):
    """Into a new environment. Returns its paths."""
    environment = folder.path / "an environment"
    folder.run(sys.executable, "-m", "venv", "--without-pip", environment)
    folder.run(sys.executable, "-m", "pip", "--python", environment, "install", *arguments)
    return sysconfig.get_paths("venv", {"base": environment})


def test_from_a_wheel(folder):
    """This fetches the dependencies, and so proves that the declared ones are enough."""
    assert_the_story_runs(folder, install(folder, built_wheel(folder))["scripts"])


def test_from_a_git_url(folder):
    """This borrows the dependencies. The editable install beside them does not come along."""
    paths = install(folder, "--no-deps", git_url(folder))
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert_the_story_runs(folder, paths["scripts"])
