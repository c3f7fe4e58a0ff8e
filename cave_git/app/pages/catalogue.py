"""One state of the knowledge as pages read it, and the base of the requests for a page."""

from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from cave_git.app.base import Request
from cave_git.app.pages import host
from cave_git.app.pages.disputes import Disputes
from cave_git.app.pages.host import Host
from cave_git.app.pages.index import Index
from cave_git.app.results.beliefs import Belief, Beliefs, Brought, beliefs
from cave_git.app.source import Source
from cave_git.git.blame import Blame, blame_typed
from cave_git.history import branches
from cave_git.language import ids
from cave_git.language.periods import DAY
from cave_git.store.store import Store
from cave_git.text.graph import Row

P = ParamSpec("P")
T = TypeVar("T")

_STATES = 3  # that a server remembers
_RESULTS = 500  # that it remembers of each


@dataclass
class Memory:
    """Keeps the results that were last asked for."""

    size: int = _STATES
    _kept: dict[Hashable, Any] = field(default_factory=dict)

    def recall(self, key: Hashable, work: Callable[[], T]) -> T:
        result: T = self._kept.pop(key) if key in self._kept else work()
        self._kept[key] = result
        if len(self._kept) > self.size:
            del self._kept[next(iter(self._kept))]
        return result


def remembered(
    work: Callable[Concatenate["Catalogue", P], T],
) -> Callable[Concatenate["Catalogue", P], T]:
    """For work that reads every row: do it once for each state of the knowledge."""

    @wraps(work)
    def recall(catalogue: "Catalogue", /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = work, args, *kwargs.items()
        return catalogue.memory.recall(key, lambda: work(catalogue, *args, **kwargs))

    return recall


class Frame(NamedTuple):
    """What any page may draw on. It needs no store, so it outlives the transaction."""

    entities: Index
    disputes: Disputes
    host: Host | None
    commit: str | None  # that is shown, unless that is the work tree or a SQLite store
    committed: int | None  # its time, in milliseconds


@dataclass
class Catalogue:
    source: Source
    store: Store
    now: int  # in milliseconds; it decides what has expired and what is stale
    memory: Memory = field(default_factory=lambda: Memory(_RESULTS))

    @cached_property
    def edits(self) -> Hashable:
        """A value that changes whenever a file of the work tree does, as cited ones may."""
        source = self.source
        if not source.has_revisions or source.revision is not None:
            return None
        listing = ("--porcelain", "--untracked-files=all", "--no-renames")
        status = source.repository.git.text("--no-optional-locks", "status", "-z", *listing)
        paths = (entry[3:] for entry in status.split("\0")[:-1])
        return tuple((path, _stamp(source.repository.root / path)) for path in paths)

    @remembered
    def disputes(self) -> Disputes:
        return Disputes(self.store)

    @remembered
    def index(self) -> Index:
        return Index(self.store, self.disputes().overruled, self.now)

    @remembered
    def frame(self) -> Frame:
        commit = self.source.version().commit if self.source.has_revisions else None
        time = branches.time(self.source.repository, commit) if commit else None
        return Frame(self.index(), self.disputes(), host.read(self.source), commit, time)

    @remembered
    def blame(self) -> Blame:
        return Blame(self.source.repository, self.source.version())

    def beliefs(self, rows: Collection[Row], total: int | None = None) -> Beliefs:
        """Every row of every page is made here, so no two pages say different things of it."""
        found = beliefs(self.store, rows, self.disputes().overruled, self._commits(rows))
        return Beliefs(found, len(rows) if total is None else total)

    def by_id(self, ids: Collection[str]) -> dict[str, Belief]:
        return {each.row.id: each for each in self.beliefs(self.store.get(ids).values()).items}

    def _commits(self, rows: Collection[Row]) -> dict[str, Brought]:
        if not self.source.has_revisions:
            return {}
        found = self.blame().commits(rows, self.store.vocabulary)
        if self.store.stand_ins():
            found |= blame_typed(self.source.repository, self.source.version(), rows, self.store)
        found = {id: commit for id, commit in found.items() if not commit.boundary}  # may be older
        brought = {each: Brought(each.id, each.author, each.date) for each in set(found.values())}
        return {id: brought[commit] for id, commit in found.items()}


class Page(Request, kw_only=True):
    """The base of the requests for a page."""

    limit: int  # rows of each list

    def read(self, catalogue: Catalogue) -> Any:
        raise NotImplementedError

    def run(self, source: Source, memory: Memory) -> tuple[Any, Frame]:
        source, now = source.pinned(), ids.now()

        def read(store: Store) -> tuple[Any, Frame]:
            state = store.fingerprint(), _surroundings(source), now // DAY
            kept = memory.recall(state, lambda: Memory(_RESULTS))
            catalogue = Catalogue(source, store, now, kept)
            return self.read(catalogue), catalogue.frame()

        return source.read(read)


def _surroundings(source: Source) -> Hashable:
    """What pages depend on besides the rows: the commits that brought them, and the settings."""
    if not source.has_revisions:
        return None
    version = source.version()
    settings = version.settings_file and version.settings_file.digest
    return version.commit, version.commit or source.repository.commit("HEAD"), settings


def _stamp(path: Path) -> Hashable:
    with suppress(OSError):
        status = path.lstat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None
