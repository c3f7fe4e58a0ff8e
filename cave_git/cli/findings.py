"""The gate's findings as text and as annotations for GitHub Actions."""

from collections import Counter
from collections.abc import Iterable, Iterator

from cave_git.app.gate import Finding
from cave_git.cli import output

_SHOWN = 20  # of each kind; deleting the file makes a finding of every row
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def show(findings: Iterable[Finding], *, err: bool = True) -> None:
    for finding in _first_of_each_kind(findings, err=err):
        output.problems([finding.problem()._replace(message=_message(finding))], err=err)


def annotate(findings: Iterable[Finding]) -> None:
    """One workflow command each. Escaping keeps a claim from starting a command of its own."""
    for finding in _first_of_each_kind(findings, err=False):
        related = map(str, finding.problem().related)
        lines = filter(None, [_message(finding), finding.text, *related, finding.hint])
        place = f"file={finding.path.translate(_IN_PROPERTY)},line={finding.line or 1}"
        message = "\n".join(lines).translate(_IN_MESSAGE)
        output.say(f"::error {place},title=cave-git gate ({finding.kind})::{message}")


def _message(finding: Finding) -> str:
    at_fault = f"commit {finding.commit[:8]}: " if finding.commit else ""
    return at_fault + finding.message


def _first_of_each_kind(findings: Iterable[Finding], *, err: bool) -> Iterator[Finding]:
    """Then says how many were left out."""
    seen: Counter[str] = Counter()
    for finding in findings:
        seen[finding.kind] += 1
        if seen[finding.kind] <= _SHOWN:
            yield finding
    for kind, number in seen.items():
        if number > _SHOWN:
            output.say(f"… and {number - _SHOWN:,} more of kind {kind}; --json lists all", err=err)
