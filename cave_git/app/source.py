"""Where knowledge is kept, a repository's text or a SQLite store, and how much a caller may see."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import ClassVar, Self, TypeVar

from cave_git.app.ceiling import check_revision, unquoted
from cave_git.errors import CaveError, InputError, NotFoundError
from cave_git.git import typed_notice, write_path
from cave_git.git.repository import KNOWLEDGE, Repository, Version
from cave_git.language.sensitivity import Level
from cave_git.sources import places
from cave_git.store.database import Database
from cave_git.store.scratch import Scratch
from cave_git.store.store import Store
from cave_git.text.graph import Row

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Source(ABC):
    """Runs work on a store. Work is repeated if an attempt is spoilt, so it has no other effect."""

    has_revisions: ClassVar[bool]

    ceiling: Level = Level.RESTRICTED  # no result shows a row above it
    revision: str | None = None  # None is the work tree, or a SQLite store as it is now
    prelude: bool = True  # whether the standard inverse verbs are declared
    supposing: Callable[[Store], object] | None = None  # inserts rows that only `read` sees
    _pinned: Version | None = None

    def __post_init__(self) -> None:
        check_revision(self.revision or "", self.ceiling)

    @property
    @abstractmethod
    def label(self) -> str:
        """The name under which a sync records this source."""

    @property
    def title(self) -> str:
        """The name that readers know the knowledge by."""
        return self.repository.git.directory.name if self.has_revisions else self.label

    @property
    @abstractmethod
    def repository(self) -> Repository:
        """Raises NotFoundError unless the source has revisions."""

    @abstractmethod
    def files(self) -> list[Path]:
        """The existing files that hold the knowledge."""

    @abstractmethod
    def cache_folder(self) -> Path:
        """Where to keep what only saves time."""

    @abstractmethod
    def read_all(self, work: Callable[[Store], T]) -> T:
        """Give `work` every row. It must then apply the ceiling itself."""

    @abstractmethod
    def write(self, work: Callable[[Store], T], *, dry_run: bool = False) -> T:
        """Give `work` every row, and keep all that it inserts or, if it raises, nothing."""

    def read(self, work: Callable[[Store], T]) -> T:
        """Give `work` the rows up to the ceiling."""
        if suppose := self.supposing:

            def supposed(store: Store) -> T:
                suppose(store)
                return work(self.visible(store))

            return self.write(supposed, dry_run=True)
        return self.read_all(lambda store: work(self.visible(store)))

    def state(self) -> object:
        """A value that changes whenever the rows do. It raises if they cannot be read."""
        return self.read_all(lambda store: store.fingerprint())

    def visible(self, store: Store) -> Store:
        return store.narrowed(ceiling=self.ceiling)

    @property
    def may_hide(self) -> bool:
        return self.ceiling < Level.RESTRICTED

    def up_to(self, ceiling: Level) -> Self:
        """The same knowledge under a lower ceiling. It never raises the ceiling."""
        return replace(self, ceiling=min(ceiling, self.ceiling))

    def at(self, revision: str | None) -> Self:
        """The same knowledge at another revision, to be read many times."""
        raise _no_revisions()

    def pinned(self) -> Self:
        """The files as they are at this moment, for work that looks at them more than once."""
        return replace(self, _pinned=self.version()) if self.has_revisions else self

    def version(self) -> Version:
        """The files that hold the knowledge at this source's revision."""
        if self._pinned is not None:
            return self._pinned
        if self.revision is not None:
            return self.repository.at(self.revision)
        return write_path.existing(self.repository, self.repository.work_tree())

    def settings_version(self) -> Version:
        """Like `version`, for a caller that wants the settings and other files, but no rows."""
        if self.revision is not None:
            return self.repository.at(self.revision)
        return self.repository.work_tree_settings()

    def protect(self, out: Path | None) -> None:
        """Refuse an output file that would overwrite the knowledge with a view of it."""
        if out and out.exists() and any(map(out.samefile, self.files())):
            raise CaveError(f"{out} is where the knowledge is kept", "write to another file")


@dataclass(frozen=True)
class RepositorySource(Source):
    has_revisions = True

    _repository: Repository
    _keep_index: bool = False  # whether even a distant revision is worth the scratch store

    @property
    def label(self) -> str:
        return Path(KNOWLEDGE).stem

    @property
    def repository(self) -> Repository:
        return self._repository

    def files(self) -> list[Path]:
        repository = self.repository
        paths = repository.work_tree().files if repository.has_work_tree else ()
        return [file for path in paths if (file := repository.root / path).exists()]

    def cache_folder(self) -> Path:
        return self.repository.private

    def read_all(self, work: Callable[[Store], T]) -> T:
        version, keep = self.version(), self._keep_index or self.revision is None

        def indexed(scratch: Scratch) -> Store:
            index = scratch.at(version.files, keep=keep)
            index.surroundings.source_locator = partial(places.locate, self.repository, version)
            index.surroundings.invariants = version.invariants
            index.surroundings.drift_finder = partial(_drifted, self.repository, version)
            typed_notice.give(self.visible(index))
            return index

        def run(work: Callable[[Store], T]) -> T:
            return self.repository.indexing(lambda scratch: work(indexed(scratch)), typed=True)

        return self._guarded(run, work)

    def write(self, work: Callable[[Store], T], *, dry_run: bool = False) -> T:
        if self.revision is not None:
            raise CaveError("a revision cannot be written to", "leave the revision out")
        given: dict[str, str] = {}
        hides_rows = False

        def attempt(store: Store) -> T:
            nonlocal hides_rows
            store.surroundings.given_ids = given
            store.surroundings.source_locator = self._locate_in_work_tree
            hides_rows = bool(store.stand_ins()) and self.visible(store).hides_rows()
            result = work(store)
            if dry_run or not store.added:
                typed_notice.give(self.visible(store))
            return result

        def append(work: Callable[[Store], T]) -> T:
            return write_path.append(self.repository, work, dry_run=dry_run)

        while True:
            try:
                return self._guarded(append, attempt)
            except write_path.TypedLinesError as typed:
                given |= self._give_ids(typed.rows, quietly=hides_rows)

    def _locate_in_work_tree(
        self, store: Store, ids: Collection[str]
    ) -> dict[str, tuple[str, int]]:
        return places.locate(self.repository, self.settings_version(), store, ids)

    def _give_ids(self, typed: list[Row], *, quietly: bool) -> dict[str, str]:
        from cave_git.repair.giving_ids import give_ids  # most texts have no typed lines

        try:
            return give_ids(self.repository, typed, quietly=quietly)
        except InputError as error:
            raise unquoted(error, self.ceiling, [self.version()]) from None

    def _guarded(self, run: Callable[[Callable[[Store], T]], T], work: Callable[[Store], T]) -> T:
        """Run work. An error that comes before it has a store is in the text, and may be hidden."""
        started = False

        def starting(store: Store) -> T:
            nonlocal started
            started = True
            return work(store)

        try:
            return run(starting)
        except InputError as error:
            if started or not self.may_hide:
                raise
            raise unquoted(error, self.ceiling, [self.version()]) from None

    def at(self, revision: str | None) -> Self:
        return replace(self, revision=revision, _keep_index=True, _pinned=None)


@dataclass(frozen=True)
class DatabaseSource(Source):
    has_revisions = False

    path: Path

    @property
    def label(self) -> str:
        return self.path.stem

    @property
    def repository(self) -> Repository:
        raise _no_revisions()

    def files(self) -> list[Path]:
        return [self.path] if self.path.exists() else []

    def cache_folder(self) -> Path:
        import platformdirs  # of the semantic extra, whose search is the only caller

        return platformdirs.user_cache_path("cave-git")

    def read_all(self, work: Callable[[Store], T]) -> T:
        return Database(self.path, self.prelude).read(work)

    def write(self, work: Callable[[Store], T], *, dry_run: bool = False) -> T:
        return Database(self.path, self.prelude).write(work, dry_run=dry_run)


def open_repository(folder: Path | None = None, revision: str | None = None) -> Source:
    """The text of the repository that holds a folder, which is by default the current one."""
    return RepositorySource(Repository.find(folder), revision=revision)


def _drifted(
    repository: Repository, version: Version, store: Store, rows: Collection[Row]
) -> Mapping[str, str]:
    from cave_git.evidence import beliefs  # most results hold no row that may cite a file

    return beliefs.drifted(repository, version, store, rows)


def _no_revisions() -> NotFoundError:
    return NotFoundError("a SQLite store has no revisions", "ask this of a repository")
