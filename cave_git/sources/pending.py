"""Shows a version as it would be with its declared sources connected, and writes nothing.

The rows that `connect` would append become one more file of the version, which exists only in
memory. So the scratch store, the gate and the review treat them as they do any rows. Their ids
follow from the text and not from the clock, so the same versions always give the same answer.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from cave_git.errors import Problem
from cave_git.git import settings
from cave_git.git.repository import Repository, Version
from cave_git.git.settings import SourceEntry
from cave_git.git.tree import Tree
from cave_git.language import ids
from cave_git.sources import reconcile
from cave_git.sources.declared import Reader, Stated
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.store.store import Store
from cave_git.store.surroundings import Locator
from cave_git.text import writer
from cave_git.text.snapshot import Snapshot

_FOLDER = "(not connected yet)/"  # the start of the name of a file that is only in memory


class Connector:
    """Connects some versions that are to be compared. It reads each one's sources only once.

    Rows with no entry count as retracted only if one of the `compared` versions declares their
    source. Otherwise they may have come from another repository.
    """

    def __init__(
        self, repository: Repository, scratch: Scratch, compared: Iterable[Version]
    ) -> None:
        self._repository, self._scratch = repository, scratch
        self._declared = {entry.name for version in compared for entry in version.sources}
        self._reader = Reader(repository)
        self._stated: dict[tuple[object, ...], list[Stated]] = {}
        self._gaps: dict[tuple[object, ...], list[reconcile.Gap]] = {}
        self._beliefs: dict[tuple[object, ...], dict[str, str]] = {}

    def stated(
        self, version: Version, entries: Sequence[SourceEntry] | None = None
    ) -> list[Stated]:
        """What a version's files state, as read by its own entries or by those given."""
        entries = version.sources if entries is None else entries
        key = (version.commit or version.name, *entries)
        if key not in self._stated:
            self._stated[key] = self._reader.read(version, entries)
        return self._stated[key]

    def stated_in(self, tree: Tree, entries: Sequence[SourceEntry]) -> list[Stated]:
        """What the files state in a tree that is no version's, such as a merge to come."""
        return self._stated.setdefault((tree, *entries), self._reader.read_tree(tree, entries))

    def gaps(self, store: Index, sources: Sequence[Stated]) -> list[reconcile.Gap]:
        key = (store.fingerprint(), *map(id, sources))  # `stated` keeps each source alive
        if key not in self._gaps:
            dropped = [one for one in reconcile.undeclared(store, sources) if one in self._declared]
            self._gaps[key] = reconcile.gaps(store, sources, dropped, self._remembered_beliefs)
        return self._gaps[key]

    def newly_unreadable(
        self,
        version: Version,
        parents: Sequence[Version],
        sources: Sequence[Stated] | None = None,
    ) -> list[Problem]:
        """Give the reasons why a version's sources cannot be used, unless a parent has them too."""
        errors = self._errors(version, self.stated(version) if sources is None else sources)
        if not errors:
            return []
        old = {(p.path, p.code) for one in parents for p in self._errors(one, self.stated(one))}
        return [problem for problem in errors if (problem.path, problem.code) not in old]

    def connected(
        self, version: Version, sources: Sequence[Stated], *, after: Version | None = None
    ) -> Version:
        """Give the version with its pending rows.

        It first takes those of the connected version `after`, so that comparing the two shows
        what their files change, and no row as removed.
        """
        files = Snapshot(version.files | (_pending_files(after.files) if after else {}))
        store = self._scratch.past(files)
        found = self.gaps(store, sources)
        if any(gap.size for gap in found):
            graph, _ = reconcile.new_rows(sources, found, _minter(store, found))
            file = self._repository.file(writer.write(graph))
            files = Snapshot({**files, _FOLDER + file.digest: file})
        return version._replace(files=files)

    def _errors(self, version: Version, sources: Sequence[Stated]) -> list[Problem]:
        found = self.gaps(self._scratch.past(version.files), sources)
        return [problem for gap in found for problem in gap.errors]

    def _remembered_beliefs(self, store: Store, name: str) -> dict[str, str]:
        key = (name, *store.fingerprint())
        if key not in self._beliefs:
            self._beliefs[key] = reconcile.beliefs(store, name)
        return self._beliefs[key]


def locator(files: Snapshot, sources: Sequence[Stated], former: Sequence[Stated] = ()) -> Locator:
    """Place the rows of a connected version.

    The row of a deleted record goes to where the `former` sources had it. A pending row that
    neither has goes to the settings.
    """

    def locate(store: Store, ids: Collection[str]) -> dict[str, tuple[str, int]]:
        if not ids:
            return {}
        places: dict[str, tuple[str, int]] = {}
        for source in *sources, *former:
            if missing := [id for id in ids if id not in places]:
                places |= source.places(store, missing)
        return dict.fromkeys(_pending_files(files).locate(ids), (settings.FILE, 1)) | places

    return locate


def pending_ids(files: Snapshot) -> set[str]:
    texts = (file.data.decode() for file in _pending_files(files).values())
    return {id for text in texts for id in re.findall(f"(?m)^ *;@ ({ids.PATTERN})", text)}


def _pending_files(files: Snapshot) -> Snapshot:
    return Snapshot({p: file for p, file in files.items() if p.startswith(_FOLDER)})


def _minter(store: Index, gaps: Sequence[reconcile.Gap]) -> Callable[[], str]:
    """Give ids right after the store's newest, which differ for different gaps."""
    content = [[s.text for s in gap.missing] + [row.id for row in gap.stale] for gap in gaps]
    return ids.following(store.newest(), ascii(content).encode())
