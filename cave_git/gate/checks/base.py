"""What a check of the gate provides. Only `find` is required, and no check changes anything."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

from cave_git.gate.candidate import Candidate, Stage
from cave_git.gate.finding import Finding


class Check(ABC):
    def applies(self, candidate: Candidate) -> bool:
        """By default, a check applies to a changed text that parses.

        Inside a range it also applies to one that does not, or a typo could hide a lost row.
        """
        if candidate.stage is Stage.COMMIT:
            return True
        return candidate.is_changed and not candidate.syntax_problems

    @abstractmethod
    def find(self, candidate: Candidate) -> Iterable[Finding]:
        """Find what is wrong with a version, given its parents."""

    def is_mended(self, finding: Finding, commit: Candidate) -> bool:
        """Whether a later commit without this finding clears the commit that was blamed for it."""
        return False

    def standing(self, findings: list[Finding], tip: Candidate) -> Iterable[Finding]:
        """Choose which findings of a range's commits, given oldest first, still stand at its tip.

        By default, they are those that are found again in the tip, compared with the base.
        """
        blamed = {finding.key: finding.commit for finding in findings}
        again = self.find(tip) if findings else ()
        return [found._replace(commit=blamed[found.key]) for found in again if found.key in blamed]
