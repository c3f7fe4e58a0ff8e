"""The files that merging two commits would leave, worked out without writing to the repository."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from cave_git.git.repository import Repository, Version
from cave_git.git.tree import Tree
from cave_git.text.snapshot import File


class MergedTree(Tree):
    """A file with a conflict has markers, as it would after `git merge`. No rename is followed."""

    def __init__(
        self, repository: Repository, base: Version, ours: Version, theirs: Version
    ) -> None:
        super().__init__(repository, ours)
        self._base = Tree(repository, base) if base.commit else None
        self._theirs = Tree(repository, theirs)
        self._ours = Tree(repository, ours)

    def expect(self, patterns: Iterable[str]) -> None:
        patterns = list(patterns)
        for tree in filter(None, (self._base, self._ours, self._theirs)):
            tree.expect(patterns)

    def matching(self, glob: str) -> list[str]:
        ours, theirs = set(self._ours.matching(glob)), set(self._theirs.matching(glob))
        return sorted(ours & theirs | set(filter(self.file, ours ^ theirs)))

    def _followed(self, path: str) -> File | None:
        base = self._base.file(path) if self._base else None
        ours, theirs = self._ours.file(path), self._theirs.file(path)
        was, one, other = (file.digest if file else None for file in (base, ours, theirs))
        if other in (was, one):
            return ours
        if one == was:
            return theirs
        if ours is None or theirs is None:  # git keeps the side that changed it
            return ours or theirs
        with tempfile.TemporaryDirectory() as folder:
            sides = {"ours": ours, "base": base, "theirs": theirs}
            for name, file in sides.items():
                Path(folder, name).write_bytes(file.data if file else b"")
            paths = (str(Path(folder, name)) for name in sides)
            merged = self._repository.git.call("merge-file", "--stdout", *paths)
        return self._repository.file(merged.stdout)
