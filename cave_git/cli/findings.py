"""The gate's findings as JSON."""

from collections.abc import Iterable

from cave_git.cli import output
from cave_git.git.gate import Finding


def as_json(findings: Iterable[Finding]) -> list[dict[str, object]]:
    return [{"kind": finding.kind, **output.problem_json(finding.problem)} for finding in findings]
