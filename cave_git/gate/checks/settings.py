"""The settings file can be read."""

from collections.abc import Iterator

from cave_git.errors import InputError
from cave_git.gate.candidate import Candidate
from cave_git.gate.checks.base import Check
from cave_git.gate.finding import Finding, FindingKind


class ValidSettings(Check):
    def applies(self, candidate: Candidate) -> bool:
        return True

    def find(self, candidate: Candidate) -> Iterator[Finding]:
        try:
            candidate.version.invariants()  # which reads all the settings first
        except InputError as error:
            for problem in error.problems:
                yield Finding(FindingKind.SETTINGS, problem, (problem.message,))

    def is_mended(self, finding: Finding, commit: Candidate) -> bool:
        return True
