"""One step of setting a clone up or of undoing that, and taking several steps all or none."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from cave_git import files
from cave_git.git.repository import Repository


class SetupTask(NamedTuple):
    description: str
    take: Callable[[], object]
    part: str = ""  # what it installs: knowledge, attributes, driver or hooks
    touches: tuple[Path, ...] = ()  # the files that it may write, rename or remove


def take_all(tasks: Iterable[SetupTask]) -> None:
    """Take the steps in order. If one fails, put back every file that they have touched."""
    with ExitStack() as undo:
        for task in tasks:
            for path in task.touches:
                undo.callback(_Before.of(path).restore)
            task.take()
        undo.pop_all()


def shown(repository: Repository, path: Path) -> str:
    top = repository.git.directory
    return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()


class _Before(NamedTuple):
    """What was at a path before a step."""

    path: Path
    link: Path | None
    content: bytes | None
    mode: int | None
    absent_folders: list[Path]  # the innermost first

    @classmethod
    def of(cls, path: Path) -> "_Before":
        link = path.readlink() if path.is_symlink() else None
        absent = [folder for folder in path.parents if not os.path.lexists(folder)]
        if not path.is_file():
            return cls(path, link, None, None, absent)
        return cls(path, link, path.read_bytes(), path.stat().st_mode, absent)

    def restore(self) -> None:
        """A failure here is not raised, because it would hide the one that stopped the steps."""
        with suppress(OSError):
            self._restore_file()
        with suppress(OSError):
            for folder in self.absent_folders:
                folder.rmdir()

    def _restore_file(self) -> None:
        path, now = self.path, self.of(self.path)
        if now.link != self.link or (self.content is None and now.content is not None):
            path.unlink(missing_ok=True)
            if self.link:
                path.symlink_to(self.link)
        if self.content is not None and self.mode is not None:
            if files.current(path) != self.content:
                files.replace(path, self.content)
            path.chmod(self.mode)
