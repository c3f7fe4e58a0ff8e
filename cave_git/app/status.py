"""Showing what is not committed yet, and what the gate would say of it."""

from cave_git.app.base import Request, Result
from cave_git.app.gate import Finding, findings
from cave_git.app.results.rows import RowView
from cave_git.app.source import Source
from cave_git.gate.status import status
from cave_git.git.pathspecs import pasteable
from cave_git.setup import installation


class StatusResult(Result):
    """The output of status --json."""

    format = "cave-git.status"
    not_in_json = ("readable", "to_stage", "is_set_up")

    added: list[RowView]
    unstaged: list[str]
    findings: list[Finding]
    readable: bool  # if not, the findings say why
    to_stage: str  # the unstaged files, as arguments of git add
    is_set_up: bool

    @property
    def failed(self) -> bool:
        return bool(self.findings)


class Status(Request):
    def run(self, source: Source) -> StatusResult:
        repository = source.repository
        changes, unstaged, found = status(repository)
        unstaged = sorted({*unstaged, *installation.unstaged(repository)})
        return StatusResult(
            list(map(RowView, changes.added if changes else [])),
            unstaged,
            findings(found),
            changes is not None,
            pasteable(repository, unstaged),
            not installation.install(repository),
        )
