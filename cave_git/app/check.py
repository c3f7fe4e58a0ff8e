"""Checking the shapes and the invariants, and reporting on the health of the knowledge."""

from collections.abc import Sequence
from typing import Literal

from cave_git.app.base import Data, Request, Result
from cave_git.app.results.invariants import InvariantViolation, invariant_violations
from cave_git.app.results.problems import Diagnostic, diagnostics
from cave_git.app.results.rows import RowView, views, views_by_id
from cave_git.app.results.shapes import Expectation, Violation
from cave_git.app.results.sources import SourceState
from cave_git.app.source import Source
from cave_git.app.source_states import out_of_step
from cave_git.engine import judgements
from cave_git.engine.shapes import expects, health
from cave_git.errors import Problem, Severity
from cave_git.store.store import Store


class StaleRow(Data):
    row: RowView
    age_days: int


class Disagreement(Data):
    """Two names of one entity carry claims that cannot both hold."""

    kind: Literal["value", "polarity"]
    about: str
    entities: list[str]
    rows: list[RowView]


class Clash(Data):
    """A declaration that an older one overrules."""

    row: RowView
    reason: str


class Fork(Data):
    """A claim that was superseded in several ways, which are all still believed."""

    row: RowView
    successors: list[RowView]
    problem: Diagnostic


class Coverage(Data):
    rows: int
    facts: int
    current: int
    negated: int
    retracted: int
    average_confidence: float | None
    low_confidence: int
    entities: int
    typed_entities: int
    expectations: int
    instances: int
    checks: int
    satisfied: int


class CheckResult(Result):
    """The output of check --json."""

    format = "cave-git.check"

    expectations: list[Expectation]
    violations: list[Violation]
    stale: list[StaleRow]
    stale_total: int
    review: list[RowView]  # believed at 30% to 70%
    review_total: int
    disagreements: list[Disagreement]
    clashes: list[Clash]
    forks: list[Fork]
    coverage: Coverage
    invariant_violations: Sequence[InvariantViolation] = ()
    invariant_notes: Sequence[Diagnostic] = ()  # values that did not compare, and likely typos
    out_of_step: Sequence[SourceState] = ()  # declared sources whose edits were not judged

    @property
    def failed(self) -> bool:
        broken = (violation.level == "error" for violation in self.invariant_violations)
        return bool(self.violations) or any(broken)


class Check(Request):
    stale_days: int = health.STALE_DAYS
    limit: int | None = None  # of the stale and review lists, which can be as long as the store

    def run(self, source: Source) -> CheckResult:
        result = source.read(self.examine)
        if not source.may_hide:  # the counts include hidden rows
            result.out_of_step = out_of_step(source) or ()
        return result

    def examine(self, store: Store) -> CheckResult:
        report = health.check(store, stale_days=self.stale_days, limit=self.limit)
        shapes = views_by_id(store, (shape.row for shape in report.expectations))
        notes: list[Problem] = []
        broken = invariant_violations(store, notes)
        return CheckResult(
            [Expectation.of(shape, shapes[shape.row.id]) for shape in report.expectations],
            violations(store, report.violations),
            [StaleRow(v, health.age_in_days(v.row)) for v in views(store, report.stale.rows)],
            report.stale.total,
            views(store, report.review.rows),
            report.review.total,
            [Disagreement(*found[:3], views(store, found.rows)) for found in report.disagreements],
            [Clash(views(store, [row])[0], reason) for row, reason in report.clashes],
            [_fork(store, fork) for fork in judgements.forks(store)],
            Coverage(*report.coverage),
            invariant_violations=broken or (),
            invariant_notes=diagnostics(notes) or (),
        )


class ListViolations(Request):
    """Only the violations, which is much quicker than the whole report."""

    def run(self, source: Source) -> list[Violation | InvariantViolation]:
        def find(store: Store) -> list[Violation | InvariantViolation]:
            return [
                *violations(store, expects.check(store).violations),
                *invariant_violations(store),
            ]

        return source.read(find)


def violations(store: Store, found: list[expects.Violation]) -> list[Violation]:
    shapes = views_by_id(store, (violation.expectation.row for violation in found))
    places = store.locate([violation.membership for violation in found])
    return [
        Violation.of(v, shapes[v.expectation.row.id], places.get(v.membership, ("", 0)))
        for v in found
    ]


def _fork(store: Store, fork: judgements.Fork) -> Fork:
    row, *successors = views(store, [fork.row, *fork.successors])
    return Fork(row, successors, Diagnostic.of(fork.problem()._replace(severity=Severity.NOTE)))
