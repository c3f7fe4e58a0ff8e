"""A revert stands: no row that it took out is back in the text as a current belief."""

from collections.abc import Iterable, Iterator

from cave_git.errors import Problem
from cave_git.gate.candidate import Candidate, Stage
from cave_git.gate.checks.base import Check
from cave_git.gate.finding import Finding, FindingKind
from cave_git.git import reverts
from cave_git.language import ids
from cave_git.language.periods import DAY
from cave_git.text.series import revived

_HINT = "to retract it, run: cave-git repair; to believe it after all, add --no-retract"


class RevertsStand(Check):
    def applies(self, candidate: Candidate) -> bool:
        """In a range only the tip counts. A revert of a revert brings rows back on purpose."""
        if candidate.stage is not Stage.STAGED:
            return candidate.stage is Stage.TIP and super().applies(candidate)
        if candidate.repository.is_in("SQUASH_MSG"):  # a squashed revert may change no text
            return not candidate.syntax_problems
        return super().applies(candidate) and not reverts.is_in_progress(candidate.repository)

    def find(self, candidate: Candidate) -> Iterator[Finding]:
        reverted, store = _newly_reverted(candidate), candidate.store
        if not reverted:
            return
        keys = {row.claim.key for row in store.get(reverted).values()}
        everything = reverts.reverted_rows(candidate.repository, _commits(candidate))
        for row in list(
            revived(store.rows(key=keys, among="stated"), everything, store.vocabulary)
        ):
            if row.id in reverted and not _is_old(candidate, row.id, reverted[row.id]):
                message = f"{reverted[row.id][:8]} reverted this row, and yet it is current"
                problem = Problem(message, _HINT, text=row.claim.body(), code="revert-undone")
                yield Finding(FindingKind.REVERTED, problem, (row.id,), row.id)

    def standing(self, findings: list[Finding], tip: Candidate) -> Iterable[Finding]:
        return self.find(tip)


def _commits(candidate: Candidate) -> list[str]:
    if commit := candidate.version.commit:
        return [commit]
    return reverts.ancestry(candidate.repository, candidate.parent_versions)


def _newly_reverted(candidate: Candidate) -> dict[str, str]:
    """Find the reverted rows that are new to the first parent, or whose revert is."""
    repository, commits, first = candidate.repository, _commits(candidate), candidate.parents[0]
    found = reverts.reverted_rows(repository, commits, but=first.version.commit)
    if added := first.changes.added_ids:
        # A row is reverted after it is written, unless a wrong clock has dated it.
        written = ids.milliseconds(added[0]) - DAY
        since = written // 1000 if written < ids.now() else 0
        earlier = reverts.reverted_rows(repository, commits, since=since)
        found |= {id: earlier[id] for id in added if id in earlier}
    return found


def _is_old(candidate: Candidate, id: str, revert: str) -> bool:
    """Whether a commit that this builds on has the revert, and yet has the row as current."""
    repository = candidate.repository
    parents = (parent.commit for parent in candidate.parent_versions if parent.commit)
    return any(
        candidate.scratch.past(repository.at_commit(commit).files).has(id=id, among="current")
        for commit in {*parents, *candidate.range_starts}
        if not repository.git.text("rev-list", "-1", revert, f"^{commit}")
    )
