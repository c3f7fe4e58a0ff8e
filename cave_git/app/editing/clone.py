"""A repository that is being edited: its files on disk, and private indexes of its last commit."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cave_git.errors import InputError
from cave_git.gate.candidate import valid_settings
from cave_git.git import settings
from cave_git.git.original_rows import first_committed
from cave_git.git.repository import PATHS, SEGMENTS, Repository, Version, usable_invariants
from cave_git.git.settings import Settings
from cave_git.language.invariant import Invariant
from cave_git.store.draft import private_copy, require_sound
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.text import reader, writer
from cave_git.text.graph import Row
from cave_git.text.snapshot import File, Snapshot

#: A commit, a checkout or a merge changes at least one of these files of the git dir.
_MOVED_BY_GIT = ("HEAD", "logs/HEAD", "index", "MERGE_HEAD", "reftable/tables.list")


class Committed(NamedTuple):
    """The parents of the next commit, with an index of each, and one more to lay drafts over."""

    versions: list[Version]
    stores: list[Index]
    base: Index

    def close(self) -> None:
        for index in (self.base, *self.stores):
            index.close()


class Saved:
    """The work tree as it was at one moment."""

    def __init__(self, repository: Repository) -> None:
        self.parents = repository.parents()
        self.version = repository.work_tree()
        self.settings = valid_settings(self.version) or Settings()

    @cached_property
    def invariants(self) -> Sequence[Invariant]:
        return usable_invariants(self.version)


class Clone:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._stamp: object = None
        self._saved: Saved | None = None
        self._committed: Committed | None = None
        self._originals: dict[str, Row] = {}

    def saved(self) -> Saved:
        """Read the work tree again if it may have changed. Until then, this is the same object."""
        stamp = self.stamp()
        if self._saved is None or stamp != self._stamp:
            self._saved, self._stamp = Saved(self.repository), stamp
        return self._saved

    def stamp(self) -> list[object]:
        """Tell one state of the files from another, as git's index does, without reading them."""
        root, git_dir = self.repository.root, self.repository.git_dir
        paths = [root / name for name in (*PATHS, settings.FILE)]
        paths += [*(root / SEGMENTS).glob("*.cave"), *(git_dir / name for name in _MOVED_BY_GIT)]
        return list(map(_stamp, paths))

    def committed(self, saved: Saved) -> Committed:
        """Copy the indexes anew, if the parents are others than they were."""
        held = self._committed
        if held is None or _contents(held.versions) != _contents(saved.parents):
            self._committed = None
            self._originals.clear()
            if held:
                held.close()
            held = self.repository.indexing(lambda scratch: self._copy(scratch, saved.parents))
        self._committed = held._replace(versions=saved.parents)
        return self._committed

    def originals(self, commit: str, ids: Collection[str], *, look: bool) -> dict[str, Row]:
        """Give rows as they were first committed. Only with `look` is history searched for more."""
        if look and (unknown := set(ids) - self._originals.keys()):
            self._originals |= first_committed(self.repository, commit, unknown)
        return {id: self._originals[id] for id in ids if id in self._originals}

    def _copy(self, scratch: Scratch, parents: list[Version]) -> Committed:
        stores = [private_copy(self._index(scratch, parent.files)) for parent in parents]
        for store in stores:
            require_sound(store)
        return Committed(parents, stores, private_copy(stores[0]))

    def _index(self, scratch: Scratch, files: Snapshot) -> Index:
        """Leave out the lines that give no row, so that a draft reads them and reports them."""
        try:
            return scratch.at(files)
        except InputError as error:
            faulty = {problem.path for problem in error.problems} & files.keys()
        return scratch.past(Snapshot(files | {p: self._readable(p, files[p]) for p in faulty}))

    def _readable(self, path: str, file: File) -> File:
        return self.repository.file(writer.write(reader.read(path, file.text).graph))


def _contents(versions: list[Version]) -> list[dict[str, str]]:
    return [{path: file.digest for path, file in version.files.items()} for version in versions]


def _stamp(path: Path) -> object:
    with suppress(OSError):
        found = path.stat()
        return path.name, found.st_size, found.st_ino, found.st_mtime_ns, found.st_ctime_ns
    return None
