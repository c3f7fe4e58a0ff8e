"""Appending claims and retracting beliefs, and the result that every append gives."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Self

from cave_git.app.base import Request, Result
from cave_git.app.results.marks import OF_NEW_ROWS
from cave_git.app.results.problems import Diagnostic, diagnostics
from cave_git.app.results.replacements import Replacement, replacements
from cave_git.app.results.rows import RowView, views, views_by_id
from cave_git.app.source import Source
from cave_git.engine import append, checked, notes
from cave_git.engine.append import Appended
from cave_git.engine.caveats import judged
from cave_git.engine.query import lookup
from cave_git.errors import CaveError, Problem, Severity
from cave_git.evidence.intake import anchor_typed
from cave_git.language.provenance import crediting
from cave_git.language.sensitivity import level_of
from cave_git.store.store import Store
from cave_git.text.graph import Row
from cave_git.text.intake import Input, Intake


class AppendResult(Result):
    """The output of add, import, retract, rename, confirm and revert with --json, and of derive,
    act and automate when they only declare or retract."""

    format = "cave-git.append"
    not_in_json = ("hidden", "unmet")

    dry_run: bool
    rows: list[RowView]
    edges: int
    problems: list[Diagnostic]
    hidden: int  # rows that were appended above the ceiling
    unmet: list[Diagnostic]  # with `report_violations`, the violations that the rows bring
    replaced: Sequence[Replacement] = ()

    @classmethod
    def of(
        cls,
        source: Source,
        store: Store,
        appended: Appended,
        *,
        dry_run: bool,
        noted: Iterable[Problem] = (),
    ) -> Self:
        if appended.places and source.may_hide:
            # The caller typed these. To hide one for its series would confirm a guess at that.
            typed = [row for row in appended.rows if level_of(row.claim.tags) <= source.ceiling]
            rows = views(source.visible(store), typed, [judged])
        else:
            rows = visible_views(source, store, appended.rows)
        hidden = len(appended.rows) - len(rows)
        problems = sorted([*appended.notes, *noted], key=lambda p: (p.path, p.line))
        replaced = replacements(source.visible(store), appended.rows)
        return cls(dry_run, rows, appended.edges, diagnostics(problems), hidden, [], replaced)


class Append(Request, kw_only=True):
    """The base of the requests that only append rows."""

    dry_run: bool = False
    report_violations: bool = False

    def insert(self, source: Source, store: Store) -> Appended:
        raise NotImplementedError

    def notes_on(self, visible: Store, appended: Appended) -> list[Problem]:
        return notes.on(visible, appended.rows, appended.places, notes.ANY_WRITE)

    def run(self, source: Source) -> AppendResult:
        return source.write(lambda store: self.apply(source, store), dry_run=self.dry_run)

    def apply(self, source: Source, store: Store) -> AppendResult:
        newest = store.newest()
        appended = self.insert(source, store)
        noted = self.notes_on(source.visible(store), appended)
        result = AppendResult.of(source, store, appended, dry_run=self.dry_run, noted=noted)
        if self.report_violations:
            result.unmet = unmet(source, store, newest)
        return result


class Add(Append):
    inputs: Sequence[Input]
    actor: str | None = "cli"  # stamps the claims that name no source; an import has none
    refuse_from: Severity | None = Severity.WARNING  # None keeps the valid lines
    check: bool = False  # refuse what breaks a shape or an invariant

    def insert(self, source: Source, store: Store) -> Appended:
        return append.add(
            store,
            self.inputs,
            actor=self.actor,
            refuse_from=self.refuse_from,
            check=self.check,
            prepare=partial(self.prepare, source),
        )

    def prepare(self, source: Source, intake: Intake) -> None:
        """Anchor the claims that cite a file, and record who wrote them. An import is a replay."""
        if not (self.actor and source.has_revisions):
            return
        rows = intake.graph.rows
        for id, claim, _ in rows.values() if self.actor != "cli" else ():
            rows[id] = Row(id, claim, crediting(claim.contexts, self.actor))
        anchor_typed(source.repository, intake, dry_run=self.dry_run)

    def notes_on(self, visible: Store, appended: Appended) -> list[Problem]:
        subjects = notes.TYPED if self.actor else notes.IMPORTED
        least = Severity.ERROR if self.refuse_from is None else self.refuse_from
        return notes.on(visible, appended.rows, appended.places, subjects, least)


class Retract(Append):
    targets: Sequence[str]  # ids or claims
    reason: str | None = None
    every: bool = False  # from every source that asserts the claim
    check: bool = False

    def insert(self, source: Source, store: Store) -> Appended:
        targets = self.targets
        if source.may_hide:
            targets = [_current_id(source.visible(store), target) for target in targets]
        return append.retract(
            store, targets, reason=self.reason, every=self.every, check=self.check
        )

    def notes_on(self, visible: Store, appended: Appended) -> list[Problem]:
        return notes.on(visible, appended.rows, appended.places, notes.RETRACTED)


class RetractMany(Append):
    """Withdraws every belief that fits all of the three that are given, or none."""

    entity: str | None = None
    source_name: str | None = None
    query: str | None = None  # the rows of its first pattern
    reason: str | None = None
    check: bool = False

    def insert(self, source: Source, store: Store) -> Appended:
        from cave_git.engine import bulk  # `add` needs no query engine

        rows = bulk.beliefs(source.visible(store), self.entity, self.source_name, self.query)
        done = append.withdraw(store, rows, self.reason, check=self.check)
        return done._replace(notes=done.notes + bulk.coming_back(rows))


def visible_views(source: Source, store: Store, rows: list[Row]) -> list[RowView]:
    """Those of a write's rows that its caller may see."""
    visible = source.visible(store)
    if source.may_hide:
        rows = list(visible.get(row.id for row in rows).values())
    return views(visible, rows, OF_NEW_ROWS)


def stored_views(source: Source, rows: list[Row], *, dry_run: bool) -> list[RowView]:
    """Show the rows of a change to the text. Those that it does not hold have no caveats."""

    def read(store: Store) -> dict[str, RowView]:
        stored = store.ids(id=[row.id for row in rows])
        return views_by_id(store, (row for row in rows if row.id in stored), OF_NEW_ROWS)

    by_id = source.read(read) if rows and not dry_run else {}
    return [by_id.get(row.id) or RowView(row) for row in rows]


def unmet(source: Source, store: Store, newest_before: str | None) -> list[Diagnostic]:
    """The violations that a write brings. The gate would refuse all but the notes."""
    added = list(store.added.rows.values())
    return diagnostics(checked.brought(source.visible(store), added, newest_before))


def _current_id(visible: Store, target: str) -> str:
    """Refuse a row that a hidden one replaced, because the usual refusal would quote that."""
    row = lookup.by_id(visible, target)
    if not visible.latest([row.claim.key]) and visible.has(id=row.id, among="stated"):
        raise CaveError(f"{target} is no longer current")
    return row.id
