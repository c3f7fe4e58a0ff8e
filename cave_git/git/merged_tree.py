"""The files that merging two commits would leave, worked out without writing to the repository."""

import tempfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from cave_git.errors import CaveError
from cave_git.git.repository import Repository, Version
from cave_git.git.tree import Tree
from cave_git.text.snapshot import File

CONFLICT = "merge-conflict"  # the code of the error for a file that git cannot merge


class MergedTree(Tree):
    """It follows renames, as git does. Reading a file that has a conflict raises CaveError."""

    def __init__(
        self, repository: Repository, base: Version, ours: Version, theirs: Version
    ) -> None:
        super().__init__(repository, ours)
        self._commits = base.commit, ours.commit, theirs.commit
        self._base = Tree(repository, base) if base.commit else None
        self._theirs = Tree(repository, theirs)
        self._ours = Tree(repository, ours)

    def expect(self, patterns: Iterable[str]) -> None:
        patterns = list(patterns)
        for tree in filter(None, (self._base, self._ours, self._theirs)):
            tree.expect(patterns)

    def matching(self, glob: str) -> list[str]:
        ours, theirs = set(self._ours.matching(glob)), set(self._theirs.matching(glob))
        return sorted(ours & theirs | set(filter(self._stays, ours ^ theirs)))

    def _stays(self, path: str) -> bool:
        try:
            return self.file(path) is not None
        except CaveError:
            return True  # reading it will say what is wrong

    def _followed(self, path: str) -> File | None:
        base, ours, theirs = self._sides(path)
        was, one, other = (file.digest if file else None for file in (base, ours, theirs))
        if other in (was, one):
            return ours
        if one == was:
            return theirs
        if ours is None or theirs is None:
            raise _conflict()
        with tempfile.TemporaryDirectory() as folder:
            sides = {"ours": ours, "base": base, "theirs": theirs}
            for name, file in sides.items():
                Path(folder, name).write_bytes(file.data if file else b"")
            paths = (str(Path(folder, name)) for name in sides)
            merged = self._repository.git.call("merge-file", "--stdout", *paths)
        if merged.returncode:
            raise _conflict()
        return self._repository.file(merged.stdout)

    def _sides(self, path: str) -> tuple[File | None, File | None, File | None]:
        """Give the base's, our and their version of the file that ends up at a path."""
        ours, theirs = self._ours.file(path), self._theirs.file(path)
        base = self._base.file(path) if self._base else None
        if self._base is None or (base and ours and theirs):
            return base, ours, theirs
        our_names, their_names = self._renames
        new_names = their_names | our_names
        if path in new_names:
            return None, None, None
        old = next((old for old, new in new_names.items() if new == path), path)
        return (
            self._base.file(old),
            ours or self._ours.file(old),
            theirs or self._theirs.file(their_names.get(old, old)),
        )

    @cached_property
    def _renames(self) -> list[dict[str, str]]:
        """For our side and for theirs, the new path of each file that it has renamed."""
        base, *sides = filter(None, self._commits)
        options = "-r", "--find-renames", "--diff-filter=R", "--name-status"
        listings = (self._repository.git.entries("diff-tree", *options, base, tip) for tip in sides)
        return [dict(zip(fields[1::3], fields[2::3], strict=True)) for fields in listings]


def _conflict() -> CaveError:
    message = "git cannot merge the two sides' changes to this file"
    return CaveError(message, "merge, resolve the conflict, and connect", code=CONFLICT)
