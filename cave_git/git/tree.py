"""The files of one version other than the knowledge. No path here leads out of the repository.

Only what git lists can be read: tracked files, and in the work tree those that are not ignored.
"""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from cave_git.errors import CaveError
from cave_git.git import globs, objects
from cave_git.git.repository import SYMLINK, WORK_TREE, Repository, Version, link_target
from cave_git.text.snapshot import File

_SUBMODULE = "160000"
_MOST_LINKS = 8  # in a row
_MOST_LISTINGS = 3  # after which it is quicker to list everything once
_MOST_NAMED = 100  # paths, beyond which the same is true
_STRICT = (
    "-c",
    "core.trustctime=true",
    "-c",
    "core.checkStat=default",
    "-c",
    "core.fsmonitor=false",
)


class _Entry(NamedTuple):
    mode: str
    oid: str | None  # None where only the work tree can tell
    is_unmerged: bool = False


class Tree:
    def __init__(self, repository: Repository, version: Version) -> None:
        self._repository, self._version = repository, version
        self._entries: dict[str, _Entry] = {}
        self._listed: list[str] = []
        self._listings = 0
        self._files: dict[str, File | None] = {}
        self._cleanup: ExitStack | None = None
        self._read_blob: Callable[[str], bytes] | None = None

    def expect(self, patterns: Iterable[str]) -> None:
        """List what these globs can match with one call of git, instead of one for each."""
        starts = {globs.fixed_start(pattern) for pattern in patterns}
        if wanted := sorted(start for start in starts if not self._covers(start)):
            self._listings += 1
            wanted = [""] if self._listings > _MOST_LISTINGS else wanted
            self._entries |= self._list([f":(top,literal){start}" for start in wanted])
            self._listed += wanted

    def matching(self, glob: str) -> list[str]:
        """The paths of the files that a glob matches, in order."""
        self.expect([glob])
        if not globs.is_glob(glob):
            return [glob] if self._exists(glob) else []
        return sorted(filter(self._exists, filter(globs.pattern(glob).fullmatch, self._entries)))

    def ordinary(self, paths: Collection[str] | None = None) -> dict[str, str | None]:
        """Those of the paths, or all, that are files and no links, with the ids of their blobs.

        A file that differs from the index has no blob yet.
        """
        self.expect(
            [""] if paths is None or len(paths) > _MOST_NAMED else map(globs.escaped, paths)
        )
        listed = self._entries if paths is None else self._entries.keys() & paths
        return {path: self._entries[path].oid for path in listed if self._is_ordinary(path)}

    def file(self, path: str) -> File | None:
        """Give a file, following symlinks. Raises CaveError if one leads out of the repository."""
        if path not in self._files:
            self._files[path] = self._followed(path)
        return self._files[path]

    def digest(self, path: str) -> str | None:
        """Give the blob id of `file(path)`. Where git has listed it, nothing is opened."""
        entry = self._entries.get(path)
        if entry and entry.oid and entry.mode.startswith("100") and not entry.is_unmerged:
            return entry.oid
        file = self.file(path)
        return file.digest if file else None

    @contextmanager
    def reading_many(self) -> Iterator[None]:
        """Let one git process give all the blobs that are read in this block."""
        try:
            with ExitStack() as self._cleanup:
                yield
        finally:
            self._cleanup = self._read_blob = None

    def _followed(self, path: str) -> File | None:
        for _ in range(_MOST_LINKS):
            if path not in self._entries:
                self.expect([globs.escaped(path)])
            if not self._exists(path):
                return None
            entry = self._entries[path]
            if entry.is_unmerged:
                hint = "resolve it, and run git add"
                raise CaveError("it has an unresolved merge conflict", hint, code="unmerged-file")
            file, is_link = self._opened(path, entry)
            if not is_link:
                return file
            if (target := link_target(path, os.fsdecode(file.data))) is None:
                raise outside("it is a symlink to a place")
            path = target
        raise CaveError("its symlinks go round in a circle", "link to a file", code="symlink-loop")

    def _opened(self, path: str, entry: _Entry) -> tuple[File, bool]:
        """Give a file's content, and whether that is the target of a symlink."""
        if entry.oid:
            return File(entry.oid, partial(self.load, entry.oid)), entry.mode == SYMLINK
        on_disk = self._repository.root / path
        if on_disk.is_symlink():
            return self._repository.file(os.fsencode(on_disk.readlink())), True
        if not on_disk.resolve().is_relative_to(self._repository.root):
            raise outside("a symlink leads its folder")
        return self._repository.file(on_disk.read_bytes()), False

    def load(self, oid: str) -> bytes:
        """Read any blob of the repository, by any name that git has for it."""
        if self._cleanup is None:
            return self._repository.blob(oid).data
        if self._read_blob is None:
            self._read_blob = self._cleanup.enter_context(objects.reading(self._repository.git))
        return self._read_blob(oid)

    def _exists(self, path: str) -> bool:
        entry = self._entries.get(path)
        if entry is None or entry.mode == _SUBMODULE:
            return False
        if entry.oid:
            return True
        on_disk = self._repository.root / path
        return on_disk.is_symlink() or on_disk.is_file()

    def _is_ordinary(self, path: str) -> bool:
        entry = self._entries[path]
        if entry.oid:
            return entry.mode not in (SYMLINK, _SUBMODULE)
        on_disk = self._repository.root / path
        return on_disk.is_file() and on_disk.resolve() == on_disk

    def _covers(self, path: str) -> bool:
        return any(not top or f"{path}/".startswith(f"{top}/") for top in self._listed)

    def _list(self, pathspecs: list[str]) -> dict[str, _Entry]:
        git, version = self._repository.git, self._version
        if version.name == WORK_TREE and not version.commit:
            return self._list_work_tree(pathspecs)
        command = ["ls-files", "--stage"]
        if version.commit:
            command = ["ls-tree", "-r", "--full-tree", version.commit]
        entries = {}
        for line in git.entries(*command, "--", *pathspecs):
            details, _, path = line.partition("\t")
            mode, second, third = details.split()
            if version.commit:
                entries[path] = _Entry(mode, third)
            else:
                entries[path] = _Entry(mode, second, is_unmerged=third != "0")
        return entries

    def _list_work_tree(self, pathspecs: list[str]) -> dict[str, _Entry]:
        """Git's index vouches for the files that are unchanged, and the others are read."""
        what = ("-v", "--stage", "--cached", "--modified", "--others", "--exclude-standard")
        listing = self._repository.git.text(*_STRICT, "ls-files", "-z", *what, "--", *pathspecs)
        entries: dict[str, _Entry] = {}
        for line in listing.split("\0")[:-1]:
            if line[0] == "?":
                entries[line[2:]] = _Entry("", None)
                continue
            details, _, path = line.partition("\t")
            tag, mode, oid, _ = details.split()
            left_out = tag in "Ss" and not (self._repository.root / path).exists()
            is_unchanged = (tag == "H" or left_out) and path not in entries
            entries[path] = _Entry(mode, oid if is_unchanged else None)
        return entries


def inside(path: str, start: str = "") -> str:
    """Give the path from the top for a path from the folder `start`, unless it leads outside."""
    joined = posixpath.normpath(posixpath.join(start, path))
    if "://" in path:
        hint = "nothing is fetched, so commit a copy of the file"
        raise CaveError(f"{path} is a URL", hint, code="url-not-read")
    if joined == ".." or joined.startswith(("/", "../")):
        raise outside(f"{path} is")
    return joined


def outside(what: str) -> CaveError:
    hint = "only files of the repository are read, so commit a copy"
    return CaveError(f"{what} outside the repository", hint, code="outside-repository")
