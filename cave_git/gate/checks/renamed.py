"""Notes where a merge brings together a rename and a use of the old name. It refuses nothing."""

from collections.abc import Iterator

from cave_git.engine.renames import Renames
from cave_git.gate.candidate import Candidate, Stage
from cave_git.gate.checks.base import Check
from cave_git.gate.finding import Finding, FindingKind


class OldNames(Check):
    def applies(self, candidate: Candidate) -> bool:
        is_merge = candidate.stage is Stage.STAGED and len(candidate.parent_versions) > 1
        return is_merge and super().applies(candidate)

    def find(self, candidate: Candidate) -> Iterator[Finding]:
        renames = Renames(candidate.store)
        rows = {row for parent in candidate.parents for row in parent.changes.added}
        for row, old in renames.newly_outdated(candidate.parent_stores, sorted(rows)):
            yield Finding(FindingKind.RENAMED, renames.note_on(old), row=row.id)
