"""A repository's text as a Source. Every change to the work tree's text goes through `edit`."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cave_git import files
from cave_git.errors import CaveError
from cave_git.git.repository import KNOWLEDGE, Repository, Version
from cave_git.language.vocabulary import is_declaration
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.store.store import Store
from cave_git.text.append import extended
from cave_git.text.graph import Graph

T = TypeVar("T")

LOCK_WAIT = 60  # seconds
_ATTEMPTS = 3


class _ChangedMeanwhileError(Exception):
    pass


@dataclass(frozen=True)
class Knowledge:
    """The work tree's knowledge, or that of a revision, which can only be read."""

    repository: Repository
    revision: str | None = None

    @property
    def label(self) -> str:
        return Path(KNOWLEDGE).stem

    def files(self) -> list[Path]:
        repository = self.repository
        paths = repository.work_tree().files if repository.has_work_tree else ()
        return [repository.root / path for path in paths]

    def version(self) -> Version:
        if self.revision is not None:
            return self.repository.at(self.revision)
        return _existing(self.repository, self.repository.work_tree())

    def read(self, work: Callable[[Store], T]) -> T:
        snapshot, keep = self.version().files, self.revision is None
        return self.repository.indexing(lambda scratch: work(scratch.at(snapshot, keep=keep)))

    def write(self, work: Callable[[Store], T], *, dry_run: bool = False) -> T:
        if self.revision is not None:
            raise CaveError("a revision cannot be written to", "leave the revision out")

        def append(version: Version, scratch: Scratch) -> tuple[T, dict[str, bytes]]:
            index = scratch.at(_existing(self.repository, version).files, keep=True, write=True)
            newest = index.newest() or ""
            result = work(index)
            return result, _appended(index, newest) if index.added else {}

        return edit(
            self.repository,
            lambda version: self.repository.indexing(lambda scratch: append(version, scratch)),
            dry_run=dry_run,
        )


def edit(
    repository: Repository,
    change: Callable[[Version], tuple[T, Mapping[str, bytes]]],
    *,
    dry_run: bool = False,
) -> T:
    """Under the lock, replace files with the texts that `change` makes from the work tree.

    Git and editors take no lock. If one changes a file meanwhile, `change` is asked again.
    """
    if dry_run:
        return change(repository.work_tree())[0]
    with _locked(repository):
        for _ in range(_ATTEMPTS):
            version = repository.work_tree()
            result, texts = change(version)
            with suppress(_ChangedMeanwhileError):
                for path, text in texts.items():
                    _replace(repository, version, path, text)
                return result
    raise CaveError(
        f"{KNOWLEDGE} keeps changing, so nothing was written",
        "wait for git or your editor to finish, and try again",
    )


def _replace(repository: Repository, version: Version, path: str, text: bytes) -> None:
    target = (repository.root / path).resolve()
    files.sweep(target.parent, "*.cave")
    with files.replacing(target, text):
        expected = version.files[path].data if path in version.files else None
        if (target.read_bytes() if target.exists() else None) != expected:
            raise _ChangedMeanwhileError


def _appended(index: Index, newest: str) -> dict[str, bytes]:
    """The file that takes the rows inserted into the index, with its new text."""
    added = index.added
    ends = {id for edge in added.edges for id in (edge.parent, edge.child)}
    graph = Graph(added.rows | index.get(ends - added.rows.keys()), added.edges)
    respells = any(id < newest and is_declaration(row.claim) for id, row in added.rows.items())
    path = KNOWLEDGE
    in_place = index.is_canonical(path) and not respells
    text = extended(path, index.snapshot.text(path), graph, index.vocabulary, in_place=in_place)
    return {path: text}


def _existing(repository: Repository, version: Version) -> Version:
    if KNOWLEDGE not in version.files:
        committed = KNOWLEDGE in repository.head().files
        mend = f"git checkout HEAD -- {KNOWLEDGE}" if committed else "cave-git init"
        raise CaveError(f"{KNOWLEDGE}: no such file in this repository", f"run: {mend}")
    return version


@contextmanager
def _locked(repository: Repository) -> Iterator[None]:
    """An operating-system lock, so that a killed writer leaves nothing to clean up."""
    from filelock import FileLock, Timeout  # slow to import, and only writers need it

    holder = repository.private / "lock-holder"
    try:
        with FileLock(repository.private / "lock").acquire(LOCK_WAIT, poll_interval=0.02):
            command = " ".join(["cave-git", *sys.argv[1:2]])
            holder.write_text(f"process {os.getpid()} ({command})", "utf-8", "replace")
            yield
    except Timeout:
        raise CaveError(
            f"{holder.read_text('utf-8', 'replace')} still holds the write lock"
            f" after {LOCK_WAIT} seconds",
            "wait for it to finish, or stop it",
        ) from None
