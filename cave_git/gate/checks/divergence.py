"""The two sides of a merge did not change one belief in different files, where no driver looks.

Such a divergence is a note, unless `on-divergence` makes it a conflict.
"""

from collections.abc import Iterator

from cave_git.errors import Severity
from cave_git.gate.candidate import Candidate, Stage
from cave_git.gate.checks.base import Check
from cave_git.gate.finding import Finding, FindingKind
from cave_git.git import changes
from cave_git.git.repository import merging_heads
from cave_git.store.index import Index
from cave_git.text.series import Divergence, divergences

_DECIDE = 'on-divergence is "conflict": append the decision with cave-git add, and commit'


class NoDivergence(Check):
    def applies(self, candidate: Candidate) -> bool:
        """Only git's own commit of a merge is stopped, so that a person can then make it."""
        is_automatic = bool(merging_heads()) and not candidate.repository.is_in("MERGE_HEAD")
        return is_automatic and candidate.stage is Stage.STAGED and len(candidate.version.files) > 1

    def find(self, candidate: Candidate) -> Iterator[Finding]:
        ours, *others = candidate.parent_stores
        for theirs in others:
            for divergence in _across_files(ours, theirs, candidate.store):
                problem = divergence.problem()
                if candidate.settings.on_divergence == "conflict":
                    problem = problem._replace(hint=_DECIDE, severity=Severity.ERROR)
                yield Finding(FindingKind.DIVERGENCE, problem, row=divergence.current.id)


def _across_files(ours: Index, theirs: Index, merged: Index) -> list[Divergence]:
    apart = changes.between(ours, theirs)
    mine = list(merged.rows(id=[row.id for row in apart.removed], among="stated"))
    others = merged.rows(id=[row.id for row in apart.added], among="stated")
    found = divergences(mine, others, lambda _: merged.latest(r.claim.key for r in mine).values())
    places = merged.snapshot.locate({row.id for divergence in found for row in divergence})
    return [one for one in found if places[one.ours.id][0] != places[one.theirs.id][0]]
