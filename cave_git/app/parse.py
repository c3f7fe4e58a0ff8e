"""Checking CAVE text without a store."""

from collections.abc import Sequence

from cave_git.app.base import Data, Request, Result
from cave_git.app.results.problems import Diagnostic, diagnostics
from cave_git.app.results.records import ParsedClaim
from cave_git.errors import Severity
from cave_git.language.ids import Minter
from cave_git.language.vocabulary import Vocabulary
from cave_git.text import writer
from cave_git.text.intake import Input, Intake


class Statement(Data):
    path: str
    line: int
    key: str
    canonical: str
    claim: ParsedClaim


class Edge(Data):
    parent: int
    role: str
    child: int


class ParseResult(Result):
    """The output of parse --json. Edges refer to claims by position."""

    format = "cave-git.parse"
    not_in_json = ("text",)

    claims: list[Statement]
    edges: list[Edge]
    problems: list[Diagnostic]
    text: bytes | None  # canonical, unless the input is refused

    @property
    def failed(self) -> bool:
        return self.text is None


class Parse(Request):
    inputs: Sequence[Input]
    refuse_from: Severity | None = Severity.WARNING
    prelude: bool = True

    def run(self) -> ParseResult:
        intake = Intake(Vocabulary(prelude=self.prelude), Minter())
        for path, data in self.inputs:
            intake.take(path, data)
        graph, least = intake.graph, self.refuse_from
        problems = sorted(intake.problems, key=lambda problem: (problem.path, problem.line))
        refused = least is not None and any(problem.severity >= least for problem in problems)
        claims = [
            Statement(*intake.places[id], c.key, str(c), ParsedClaim.of(c, intake.origins[id].raw))
            for id, c, _ in graph.rows.values()
        ]
        at = {id: position for position, id in enumerate(graph.rows)}
        edges = [Edge(at[parent], role, at[child]) for parent, role, child in sorted(graph.edges)]
        text = None if refused else writer.write_plain(graph)
        return ParseResult(claims, edges, diagnostics(problems), text)
