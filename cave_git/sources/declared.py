"""Gathers what the declared sources of a version state, reading only files that are not cached."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from cave_git import progress
from cave_git.errors import CaveError, Problem, Severity
from cave_git.git import globs, settings
from cave_git.git.repository import Repository, Version, is_knowledge
from cave_git.git.settings import SourceEntry
from cave_git.git.tree import Tree, inside
from cave_git.language.vocabulary import Vocabulary
from cave_git.sources import cache, entries
from cave_git.sources.cache import Cache, Reading
from cave_git.sources.stamps import STAMP
from cave_git.sources.statements import Statement, respelled
from cave_git.store.store import Store

if TYPE_CHECKING:
    from cave_git.sources.parsing import Parser

_PRELUDE: tuple[str, ...] = ()  # the unit of no files, which stands for the prelude of the map


@dataclass
class Stated:
    """What one source states in one version. With a problem above a note, it counts for nothing."""

    entry: SourceEntry
    readings: list[Reading] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def is_readable(self) -> bool:
        return all(problem.severity < Severity.WARNING for problem in self.problems)

    @property
    def paths(self) -> set[str]:
        return {path for reading in self.readings for path in reading.paths}

    def statements(self, vocabulary: Vocabulary) -> list[Statement]:
        """Give its statements, spelled as the vocabulary stores them."""
        found = []
        for reading in self.readings:
            if vocabulary.respelled.isdisjoint(reading.verbs):
                found += reading.statements
            else:
                found += respelled(reading.statements, vocabulary)
        return found

    def places(self, store: Store, ids: Collection[str]) -> dict[str, tuple[str, int]]:
        """Give the line that states each of these rows, leaving out the rows of other sources.

        A row that is no longer stated gets the first line about its subject, while there is one.
        """
        keys = dict(store.columns("id", "key", id=ids, context=STAMP + self.entry.name))
        last_first = self.statements(store.vocabulary)[::-1] if keys else []
        by_key = {one.key: one for one in last_first}
        by_subject = {_subject_of(one.key): one for one in last_first}
        return {
            id: (statement.path, statement.line or 1)
            for id, key in keys.items()
            if (statement := by_key.get(key) or by_subject.get(_subject_of(key)))
        }


class Reader:
    """Reads the sources of any versions of one repository."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._caches: dict[str, Cache] = {}

    def read(self, version: Version, declared: Sequence[SourceEntry]) -> list[Stated]:
        return self.read_tree(Tree(self._repository, version), declared)

    @progress.stage("reading the sources")
    def read_tree(self, tree: Tree, declared: Sequence[SourceEntry]) -> list[Stated]:
        found = [Stated(entry, problems=entries.problems(entry, declared)) for entry in declared]
        valid = [stated for stated in found if not stated.problems]
        tree.expect(glob for stated in valid for glob in globs_of(stated.entry))
        with tree.reading_many():
            for stated in valid:
                name = stated.entry.name
                if name not in self._caches:
                    self._caches[name] = Cache(self._repository.private, name)
                _Gatherer(stated, tree, self._caches[name]).gather()
                self._caches[name].save()
        return found


def globs_of(entry: SourceEntry) -> list[str]:
    """The globs of a valid entry's files and of its map."""
    return [*map(inside, entry.files), *([globs.escaped(inside(entry.map))] if entry.map else [])]


class _Gatherer:
    """Fills in what one source states. A unit is a file, or several that are read as one."""

    def __init__(self, stated: Stated, tree: Tree, known: Cache) -> None:
        self._stated, self._entry, self._tree, self._cache = stated, stated.entry, tree, known
        self._recipe = cache.recipe(
            self._entry, self._entry.map and self._digest(inside(self._entry.map))
        )

    def gather(self) -> None:
        entry, stated = self._entry, self._stated
        named_at = settings.FILE, entry.place("files").line
        paths = dict.fromkeys(
            p for glob in entry.files for p in self._paths(inside(glob), named_at)
        )
        if not paths and not stated.problems:
            stated.problems.append(_missing(" and ".join(entry.files), "matches no file", named_at))
        pending = [_PRELUDE, *self._units(paths)] if entry.map else self._units(paths)
        for unit in pending:  # which grows, when a file points at others
            reading = self._reading(unit)
            stated.readings.append(reading)
            stated.problems += reading.problems
            if unit == _PRELUDE and not stated.is_readable:
                return  # each file would only repeat what is wrong with the map
            for glob, place in reading.pointers:
                new = [path for path in self._paths(glob, place) if path not in paths]
                paths |= dict.fromkeys(new)
                pending += self._units(new)

    def _paths(self, glob: str, named_at: tuple[str, int]) -> Iterator[str]:
        found = self._tree.matching(glob)
        if not found and not globs.is_glob(glob):
            self._stated.problems.append(_missing(glob, "is missing", named_at))
        return (path for path in found if not is_knowledge(path))

    def _units(self, paths: Iterable[str]) -> list[tuple[str, ...]]:
        """Group the files that are read as one, and leave out those that their host ignores."""
        if self._entry.format == "compose":
            from cave_git.sources.formats import compose

            return compose.applications(paths)
        if self._entry.format == "codeowners" and paths:
            from cave_git.sources.formats import codeowners

            return [(codeowners.first(paths, self._entry.host),)]
        return [(path,) for path in paths]

    def _reading(self, unit: tuple[str, ...]) -> Reading:
        key = self._recipe
        for path in unit:
            key += f"\0{path}\0{self._digest(path)}"
        reading = self._cache.get(key)
        if reading and (not reading.others or self._are_unchanged(reading.others)):
            return reading
        reading = self._parser.read(unit)
        if all(problem.severity < Severity.WARNING for problem in reading.problems):
            self._cache.put(key, reading)
        return reading

    def _are_unchanged(self, digests: dict[str, str]) -> bool:
        return all(self._digest(path) == digest for path, digest in digests.items())

    def _digest(self, path: str) -> str | None:
        try:
            return self._tree.digest(path)
        except (CaveError, OSError):
            return None  # the parser will say why

    @cached_property
    def _parser(self) -> "Parser":
        from cave_git.sources.parsing import Parser

        return Parser(self._entry, self._tree)


def _subject_of(key: str) -> str:
    """A key is a JSON array of strings, and the subject comes first."""
    return key.partition('","')[0]


def _missing(what: str, how: str, named_at: tuple[str, int]) -> Problem:
    hint = (
        "restore it, or delete the line or the entry that names it, to retract what it said;"
        " a file that git ignores is not read"
    )
    return Problem(f"{what} {how}", hint, code="missing-source").at(*named_at)
