"""No belief is left citing lines that the change edits or removes.

Such drift is a note, unless `on-drift` refuses it. What a parent had already never counts.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cave_git.errors import Problem, Severity
from cave_git.gate.candidate import Candidate, Stage
from cave_git.gate.checks.base import Check
from cave_git.gate.finding import Finding, FindingKind
from cave_git.git import other_files
from cave_git.language import ids
from cave_git.language.credentials import masked_claim
from cave_git.language.sensitivity import UNLABELLED

if TYPE_CHECKING:
    from cave_git.evidence.touched import Touched


class NoNewDrift(Check):
    def applies(self, candidate: Candidate) -> bool:
        """A range is judged once as a whole, by `ranges`, since its commits may hold only code."""
        return candidate.stage is Stage.STAGED

    def find(self, candidate: Candidate) -> Iterator[Finding]:
        repository, version = candidate.repository, candidate.version
        paths = other_files.changed(repository, candidate.parent_versions[0], version)
        is_changed = candidate.changed_paths or other_files.matter(
            candidate.scratch, version, paths
        )
        if not is_changed or candidate.syntax_problems:
            return
        added = other_files.anchored(candidate.store, candidate.parents[0].changes.added)
        if added or other_files.are_cited(candidate.store, paths):
            from cave_git.evidence.touched import touched

            parents = [(parent.version, parent.store) for parent in candidate.parents]
            found = touched(repository, version, candidate.store, parents, paths, added)
            yield from (_finding(candidate, one) for one in found if one.is_new)


def _finding(candidate: Candidate, touched: "Touched") -> Finding:
    """The finding is at the changed line or, if the file is gone, at the claim."""
    row, evidence, _ = touched
    id = ids.short(row.id)
    # This is posted beside the code, where a sensitive claim does not belong.
    is_open = candidate.store.level(row.id) <= UNLABELLED
    claim = masked_claim(row.claim).fact if is_open else "a sensitive claim"
    confirm = f"cave-git confirm {id}" + ("" if evidence.after else " --at PATH#L1-L2")
    is_refused = candidate.settings.on_drift == "refuse"
    problem = Problem(
        f"the evidence of [{id}] {claim} is {evidence.state}: {evidence}",
        "confirm it if it is still true, or else retract it",
        Severity.ERROR if is_refused else Severity.NOTE,
        cli_hint=f"if it is still true, run: {confirm}; if not: cave-git retract {id}",
        code=f"evidence-{evidence.state}",
    )
    about = row.id, evidence.citation.context
    if evidence.path is None:
        return Finding(FindingKind.DRIFT, problem, about, row.id)
    return Finding(FindingKind.DRIFT, problem.at(evidence.path, evidence.line), about)
