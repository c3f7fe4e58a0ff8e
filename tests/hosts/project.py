"""Lets pip install the project for real, but offline, with the dependencies of the tests."""

import os
import shutil
import sys
from pathlib import Path

from tests.support import PROJECT, Repo

OFFLINE = {
    "PIP_NO_INDEX": "1",
    "PIP_NO_DEPS": "1",
    "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one as the value of build isolation
    "PIP_IGNORE_INSTALLED": "1",
    "PIP_NO_COMPILE": "0",
    "PYTHONPATH": os.pathsep.join(p for p in sys.path if Path(p).name == "site-packages"),
}


def project_repository(path):
    """A repository of the project as it is on disk."""
    clone = Repo(path)
    for name in ("cave_git", "hooks", "merge-driver", "schemas"):
        shutil.copytree(PROJECT / name, clone.path / name)
    for name in (".gitignore", ".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, clone.path)
    clone.git("init")
    clone.save()
    return clone
