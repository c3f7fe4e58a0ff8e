"""No invariant is newly violated. A violation that a parent had already never blocks."""

from collections.abc import Iterator

from cave_git.gate.candidate import Candidate
from cave_git.gate.checks.base import Check
from cave_git.gate.finding import Finding, FindingKind


class InvariantsHold(Check):
    def applies(self, candidate: Candidate) -> bool:
        return super().applies(candidate) and bool(candidate.invariants)

    def find(self, candidate: Candidate) -> Iterator[Finding]:
        from cave_git.engine import invariants  # only a team that has some pays for the import

        store, touched = candidate.store, candidate.parents[0].changes.touched
        found = invariants.brought(candidate.parent_stores, store, candidate.invariants, touched)
        for violation, problem in zip(found, invariants.problems(store, found), strict=True):
            about = violation.invariant, repr(violation.key)
            yield Finding(FindingKind.INVARIANT, problem, about, violation.culprit)
