"""A version that asks to pass the gate, with its parents. Only what a check asks for is read."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from cave_git.errors import InputError, Problem
from cave_git.gate.finding import Finding
from cave_git.git import changes, original_rows
from cave_git.git.changes import Changes
from cave_git.git.repository import KNOWLEDGE, Repository, Version, usable_invariants
from cave_git.git.settings import Settings, SourceEntry
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.store.stored_rows import StoredRows
from cave_git.text.graph import Row

if TYPE_CHECKING:
    from cave_git.language.invariant import Invariant
    from cave_git.sources.pending import Connector


class Stage(Enum):
    STAGED = auto()  # a commit that is about to be made
    COMMIT = auto()  # one of the commits of a range
    TIP = auto()  # the end of a range, with the range's base as its only parent


class Parent(NamedTuple):
    version: Version
    store: Index
    changes: Changes  # from this parent to the candidate


@dataclass
class Candidate:
    repository: Repository
    stage: Stage
    version: Version
    parent_versions: Sequence[Version]
    base_settings: Settings | None  # in a range, these overrule the version's own
    scratch: Scratch
    range_invariants: Sequence["Invariant"] | None = None  # those of a range's base and its tip
    range_starts: Sequence[str] = ()  # for a tip, the commits outside the range that it grew from

    @cached_property
    def settings(self) -> Settings:
        return self.base_settings or valid_settings(self.version) or Settings()

    @cached_property
    def invariants(self) -> Sequence["Invariant"]:
        given = self.range_invariants
        return usable_invariants(self.version) if given is None else given

    @cached_property
    def changed_paths(self) -> set[str]:
        files = self.version.files
        return {path for parent in self.parent_versions for path in files.changed(parent.files)}

    @cached_property
    def is_changed(self) -> bool:
        """Whether the text is worth reading. Most staged commits touch no knowledge."""
        if self.stage is not Stage.STAGED or self.changed_paths:
            return True
        return self.settings.asks_more_than(valid_settings(self.parent_versions[0]) or Settings())

    @property
    def syntax_problems(self) -> list[Problem]:
        return self._reading.problems if isinstance(self._reading, InputError) else []

    @cached_property
    def store(self) -> Index:
        """The version's rows. If its text has syntax problems, these are the readable ones."""
        if isinstance(self._reading, InputError):
            return self.scratch.private(self.version.files, lenient=True)
        return self._reading

    @cached_property
    def parent_stores(self) -> list[Index]:
        return [self.scratch.past(parent.files) for parent in self.parent_versions]

    @cached_property
    def parents(self) -> list[Parent]:
        pairs = zip(self.parent_versions, self.parent_stores, strict=True)
        return [Parent(version, old, changes.streamed(old, self.store)) for version, old in pairs]

    @cached_property
    def new_ids(self) -> list[str]:
        """The ids of the rows that no parent has, in order."""
        first, *others = (parent.changes.added_ids for parent in self.parents)
        return sorted(set(first).intersection(*others)) if others else first

    @property
    def new_rows(self) -> StoredRows:
        return StoredRows(self.store, self.new_ids)

    @property
    def connected(self) -> "Candidate":
        """The same candidate, with it and its parents as they would be after `connect`."""
        # Caching `self` would make a cycle, which keeps a big commit in memory through the next.
        return self._connected if self.has_sources_to_judge and not self.syntax_problems else self

    @cached_property
    def _connected(self) -> "Candidate":
        from cave_git.gate.connecting import judged
        from cave_git.sources.pending import locator

        connector, base = self.connector, self.base_sources
        former = [judged(connector, parent, base) for parent in self.parent_versions]
        parents = list(map(connector.connected, self.parent_versions, former))
        stated = judged(connector, self.version, base)
        version = connector.connected(self.version, stated, after=parents[0])
        connected = replace(self, version=version, parent_versions=parents)
        connected.store.surroundings.source_locator = locator(version.files, stated, former[0])
        return connected

    @cached_property
    def has_sources_to_judge(self) -> bool:
        """Sources are slow to import, so nothing of them is loaded unless some are declared."""
        versions = [self.version, *self.parent_versions]
        settings = {
            version.settings_file.digest: version
            for version in reversed(versions)
            if version.settings_file
        }
        if not (self.base_sources or any(version.sources for version in settings.values())):
            return False
        from cave_git.gate.connecting import differ

        return self.is_changed or differ(self.connector, self.version, self.parent_versions)

    @cached_property
    def connector(self) -> "Connector":
        from cave_git.sources.pending import Connector

        return Connector(self.repository, self.scratch, [self.version, *self.parent_versions])

    def first_committed(self, commit: str, ids: Collection[str]) -> Mapping[str, Row]:
        """Give these rows of a parent as they were when they were first committed."""
        return original_rows.first_committed(self.repository, commit, ids)

    def located(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """Place each finding at its row. One with no row and no place goes to the first line."""
        files, findings = self.version.files, list(findings)
        ids = {finding.row for finding in findings if finding.row}
        places = self.store.locate_in_text(ids) if ids else {}
        for finding in findings:
            problem = finding.problem
            if place := places.get(finding.row or ""):
                problem = problem.at(*place, problem.text, files.column(*place))
            elif not problem.path:
                problem = problem.at(KNOWLEDGE, 1, problem.text)
            yield finding._replace(problem=problem)

    @property
    def base_sources(self) -> Sequence[SourceEntry]:
        return self.base_settings.source if self.base_settings else ()

    @cached_property
    def _reading(self) -> Index | InputError:
        if self.stage is not Stage.TIP:
            _ = self.parent_stores  # first, as the shared store stays at the last text it opened
        try:
            return self.scratch.at(self.version.files, keep=True)
        except InputError as error:
            return error


def valid_settings(version: Version) -> Settings | None:
    try:
        return version.settings
    except InputError:
        return None
