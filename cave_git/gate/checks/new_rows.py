"""No new row is dated in the future, more sensitive than allowed, or a forbidden secret."""

from collections.abc import Iterator

from cave_git.engine.notes import secrets
from cave_git.errors import Problem
from cave_git.gate.candidate import Candidate
from cave_git.gate.checks.base import Check
from cave_git.gate.finding import Finding, FindingKind
from cave_git.language import ids
from cave_git.language.periods import DAY
from cave_git.language.sensitivity import UNLABELLED, Level
from cave_git.text.reader import RUN_FMT

_SET_CLOCK = f"set the clock right, delete the ;@ line above and {RUN_FMT}"
_DELETE = "delete it and its ;@ line before it becomes history"
_REWRITE = (
    "no later commit can undo this; stop at this one with git rebase -i, delete the row,"
    " and run: git commit --all --amend --no-verify"
)
_ONLY_UNPUSHED = (
    "set the clock right, and never rewrite pushed history for this; if the commit is not pushed,"
    f" stop at it with git rebase -i, delete the ;@ line above, {RUN_FMT}, and amend"
)


class AcceptableRows(Check):
    def find(self, candidate: Candidate) -> Iterator[Finding]:
        newest = filter(None, (store.newest() for store in candidate.parent_stores))
        horizon = max([ids.now(), *map(ids.milliseconds, newest)]) + DAY
        ceiling, is_committed = candidate.settings.max_sensitivity, bool(candidate.version.commit)
        levels = candidate.store.labels.levels() if ceiling < Level.RESTRICTED else {}
        for id in candidate.new_ids:
            if ids.milliseconds(id) > horizon:
                message = f"the id is dated {ids.timestamp(id)}, which would outrank all until then"
                hint = _ONLY_UNPUSHED if is_committed else _SET_CLOCK
                problem = Problem(message, hint, code="future-id")
                yield Finding(FindingKind.FUTURE, problem, (id,), id)
            if (level := levels.get(id, UNLABELLED)) > ceiling:
                message = f"the row is {level}, and max-sensitivity is {ceiling}"
                hint = _REWRITE if is_committed else _DELETE
                problem = Problem(message, hint, code="too-sensitive")
                yield Finding(FindingKind.SENSITIVITY, problem, (id,), id)
        if candidate.settings.forbid_secrets:
            hint = f"{_REWRITE if is_committed else _DELETE}; {secrets.FALSE_ALARM}"
            for id, what in secrets.suspects(candidate.store, candidate.new_rows):
                problem = Problem(
                    f"{what}, and forbid-secrets is set", hint, code="forbidden-secret"
                )
                yield Finding(FindingKind.SECRET, problem, (id,), id)

    def standing(self, findings: list[Finding], tip: Candidate) -> list[Finding]:
        """A row stays in history even if the tip lacks it. Only one that the base had may pass."""
        had = tip.parent_stores[0].get(finding.about[0] for finding in findings) if findings else ()
        return [finding for finding in findings if finding.row not in had]
