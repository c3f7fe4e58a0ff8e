"""No `EXPECTS` is newly violated. A violation that a parent had already never blocks."""

from collections.abc import Iterator

from cave_git.engine.shapes import expects
from cave_git.gate.candidate import Candidate
from cave_git.gate.checks.base import Check
from cave_git.gate.finding import Finding, FindingKind


class ShapesHold(Check):
    def find(self, candidate: Candidate) -> Iterator[Finding]:
        changes = candidate.parents[0].changes
        found = _new_violations(candidate, expects.affected(changes.touched))
        for violation, id in zip(found, expects.culprits(found, changes.added), strict=True):
            yield Finding(FindingKind.SHAPE, violation.problem(), violation.identity, id)

    def standing(self, findings: list[Finding], tip: Candidate) -> list[Finding]:
        entities = {finding.about[0] for finding in findings}
        violated = {found.identity for found in _new_violations(tip, entities)} if findings else ()
        return [finding for finding in findings if finding.about in violated]


def _new_violations(candidate: Candidate, entities: set[str] | None) -> list[expects.Violation]:
    violations = expects.check(candidate.store, entities).violations
    for store in candidate.parent_stores:
        violations = expects.not_in(store, violations)
    return violations
