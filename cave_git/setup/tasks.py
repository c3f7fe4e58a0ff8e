"""One step of setting a clone up, or of undoing that."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from cave_git.git.repository import Repository


class SetupTask(NamedTuple):
    description: str
    take: Callable[[], object]
    part: str = ""  # what it installs: knowledge, attributes, driver or hooks


def shown(repository: Repository, path: Path) -> str:
    top = repository.git.directory
    return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()
