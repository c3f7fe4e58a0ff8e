"""Bringing the declared sources in step, and asking which of them are not."""

import shlex
from collections.abc import Collection, Sequence

from cave_git import files
from cave_git.app.append import visible_views
from cave_git.app.base import Request, Result
from cave_git.app.results.problems import Diagnostic, diagnostics
from cave_git.app.results.rows import RowView, views
from cave_git.app.results.sources import SourceState
from cave_git.app.source import Source
from cave_git.engine import notes
from cave_git.errors import CaveError, NotFoundError, Problem, note
from cave_git.git import settings
from cave_git.git.repository import Version
from cave_git.sources import former, reconcile
from cave_git.sources.declared import Reader, Stated
from cave_git.sources.reconcile import Gap
from cave_git.store.store import Store


class ConnectResult(Result):
    """The output of connect --json."""

    format = "cave-git.connect"
    not_in_json = ("checked",)

    dry_run: bool
    sources: list[SourceState]
    rows: list[RowView]  # retractions too
    problems: list[Diagnostic]
    discovered: dict[str, list[str]]  # the globs of each source that --discover declares
    checked: bool = False

    @property
    def failed(self) -> bool:
        is_refused = not all(problem.is_note for problem in self.problems)
        return is_refused or (self.checked and not all(one.is_in_step for one in self.sources))


class Connect(Request):
    """Appends what the declared sources newly state, and retracts what they no longer do.

    A source that cannot be read is left as it is, and the others go on.
    """

    names: Sequence[str] = ()  # by default, all of them
    discover: bool = False  # first declare the known files that no source reads
    check: bool = False  # write nothing, and fail if there is something to write
    dry_run: bool = False

    def run(self, source: Source) -> ConnectResult:
        if not source.has_revisions:
            hint = "name a file and a map to import into a SQLite store"
            raise CaveError("only a repository declares sources", hint, code="no-repository")
        declared = source.settings_version()
        version, discovered, passed_over = (
            _discover(source, declared) if self.discover else (declared, {}, [])
        )
        stated = Reader(source.repository).read(version, version.settings.source)
        writes = not (self.check or self.dry_run)

        def work(store: Store) -> ConnectResult:
            own, foreign = _gaps(source, version, store, stated, self.names)
            gaps = self._chosen(own)
            if gaps and version.settings_file is None:
                raise _no_settings(gaps[0].name)
            graph, places = reconcile.new_rows(stated, gaps, store.mint)
            rows = list(graph.rows.values())
            problems = [*passed_over, *(problem for gap in gaps for problem in gap.problems)]
            if not self.names:
                problems += (_left_alone(gap.name) for gap in foreign)
            if self.check:
                shown = [] if source.may_hide else views(store, rows)
            else:
                store.insert(graph)
                problems += notes.on(source.visible(store), rows, places, notes.CONNECTED)
                shown = visible_views(source, store, rows)
            return ConnectResult(
                dry_run=not writes,
                sources=list(map(_state, gaps)),
                rows=shown,
                problems=diagnostics(problems),
                discovered=discovered,
                checked=self.check,
            )

        if self.check:
            return source.read_all(work)
        if discovered and writes and version.settings_file:
            files.replace(source.repository.root / settings.FILE, version.settings_file.data)
        return source.write(work, dry_run=self.dry_run)

    def _chosen(self, gaps: list[Gap]) -> list[Gap]:
        known = [gap.name for gap in gaps]
        if unknown := [name for name in self.names if name not in known]:
            hint = f"the sources are: {', '.join(known)}" if known else "declare one first"
            raise NotFoundError(f"no source is named {unknown[0]}", hint, code="unknown-source")
        return [gap for gap in gaps if not self.names or gap.name in self.names]


class SourceStates(Request):
    """Tells how far each declared source is from the beliefs. No ceiling applies to the counts."""

    def run(self, source: Source) -> list[SourceState]:
        return source.read_all(lambda store: self.examine(source, store))

    def examine(self, source: Source, store: Store) -> list[SourceState]:
        version = source.settings_version()
        stated = Reader(source.repository).read(version, version.sources)
        gaps, _ = _gaps(source, version, store.unrestricted(), stated)
        return list(map(_state, gaps))


def _gaps(
    source: Source,
    version: Version,
    store: Store,
    stated: Sequence[Stated],
    named: Collection[str] = (),
) -> tuple[list[Gap], list[Gap]]:
    """Find the gaps of this repository's sources, past ones too, and then those of any others.

    A source that the caller has `named` counts as this repository's.
    """
    gaps = reconcile.gaps(store, stated, reconcile.undeclared(store, stated))
    own = {*named, *(one.entry.name for one in stated)}
    if any(gap.name not in own for gap in gaps):
        own |= former.names(source.repository, version)
    return [gap for gap in gaps if gap.name in own], [gap for gap in gaps if gap.name not in own]


def _discover(
    source: Source, version: Version
) -> tuple[Version, dict[str, list[str]], list[Problem]]:
    """Give the version with the new entries, their globs, and a note on each file left out."""
    from cave_git.sources import discovery

    source.version()  # raises before `init`, so that no settings are written
    entries, passed_over = discovery.discover(source.repository, version)
    if entries:
        old = version.settings_file.data if version.settings_file else b""
        new = source.repository.file(discovery.with_entries(old, entries))
        version = version._replace(settings_file=new)
    message = "passed over, as it seems to be a test, an example or someone else's"
    skipped = note(message, f"to read it, declare it in {settings.FILE}", code="not-discovered")
    found = {entry.name: list(entry.files) for entry in entries}
    return version, found, [skipped.at(path, 0) for path in passed_over]


def _left_alone(name: str) -> Problem:
    return note(
        f"the rows of the source {name} are left alone, as no commit here has declared it",
        "to retract them, connect that source by name",
        cli_hint=f"to retract them, run: cave-git connect --name {shlex.quote(name)}",
        code="foreign-source",
    )


def _no_settings(name: str) -> CaveError:
    """A lost settings file is likelier than a wish to retract everything."""
    message = f"{settings.FILE} is missing, and there are rows of a source named {name}"
    hint = "restore it; to retract every source, leave an empty one"
    return CaveError(message, hint, code="missing-settings")


def _state(gap: Gap) -> SourceState:
    return SourceState(gap.name, len(gap.missing), len(gap.stale), bool(gap.errors))
