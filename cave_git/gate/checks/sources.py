"""The declared sources can be read and, with `require-connected` set, are in step."""

from collections.abc import Iterable, Iterator

from cave_git.errors import Problem, Severity
from cave_git.gate.candidate import Candidate, Stage
from cave_git.gate.checks.base import Check
from cave_git.gate.finding import Finding, FindingKind
from cave_git.wording import count


class WithSources(Check):
    """Has another check judge each version as it would be with its sources connected."""

    def __init__(self, check: Check) -> None:
        self._check = check

    def applies(self, candidate: Candidate) -> bool:
        return self._check.applies(candidate.connected)

    def find(self, candidate: Candidate) -> Iterable[Finding]:
        return _at_records(candidate, self._check.find(candidate.connected))

    def is_mended(self, finding: Finding, commit: Candidate) -> bool:
        return self._check.is_mended(finding, commit.connected)

    def standing(self, findings: list[Finding], tip: Candidate) -> Iterable[Finding]:
        return _at_records(tip, self._check.standing(findings, tip.connected))


class SourcesInStep(Check):
    def applies(self, candidate: Candidate) -> bool:
        """Work in progress may leave a source broken, so in a range only the tip counts."""
        is_judged = candidate.stage is not Stage.COMMIT and candidate.has_sources_to_judge
        return is_judged and not candidate.syntax_problems

    def find(self, candidate: Candidate) -> Iterator[Finding]:
        connector, is_required = candidate.connector, candidate.settings.require_connected
        gaps = connector.gaps(candidate.store, connector.stated(candidate.version))
        errors = new = [problem for gap in gaps for problem in gap.errors]
        if errors and not is_required:
            new = connector.newly_unreadable(candidate.version, candidate.parent_versions)
        for problem in errors:
            shown = problem._replace(severity=Severity.ERROR if problem in new else Severity.NOTE)
            yield Finding(FindingKind.SOURCE, shown, (problem.path, problem.message))
        for gap in (gap for gap in gaps if gap.size and is_required):
            rows = count(gap.size, "row")
            message = f"the source {gap.name} has {rows} to append, and require-connected is set"
            place = (gap.missing[0].path, gap.missing[0].line) if gap.missing else gap.place
            problem = Problem(message, "run: cave-git connect", code="not-connected").at(*place)
            yield Finding(FindingKind.UNCONNECTED, problem, (gap.name,))

    def standing(self, findings: list[Finding], tip: Candidate) -> Iterator[Finding]:
        return self.find(tip)


def _at_records(candidate: Candidate, found: Iterable[Finding]) -> list[Finding]:
    """Move each finding about a row that a source owns to the line of its record."""
    findings = list(found)
    ids = {finding.row for finding in findings if finding.row}
    places = candidate.connected.store.locate_in_sources(ids) if ids else {}
    return [_moved(one, places[one.row]) if one.row in places else one for one in findings]


def _moved(finding: Finding, place: tuple[str, int]) -> Finding:
    problem = finding.problem.at(*place, finding.problem.text)
    if finding.kind is FindingKind.SHAPE:
        there = f"mend it in {place[0]}, or else "
        cli_hint = problem.cli_hint and there + problem.cli_hint
        problem = problem._replace(hint=there + (problem.hint or ""), cli_hint=cli_hint)
    return finding._replace(problem=problem, row=None)
