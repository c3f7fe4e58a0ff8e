"""Reads typed text as `import` does, with ids that count from 1."""

from itertools import count
from textwrap import dedent

from cave_git.errors import Severity
from cave_git.language.vocabulary import Vocabulary
from cave_git.text.intake import Intake
from tests.support import uid


class Typed:
    def __init__(self, text, *, actor=None, prelude=True):
        data = text if isinstance(text, bytes) else dedent(text).removeprefix("\n").encode()
        self.intake = Intake(Vocabulary(prelude=prelude), map(uid, count(1)).__next__, actor)
        self.intake.take("in", data)
        self.problems = sorted(self.intake.problems, key=lambda problem: problem.line)
        self.claims = [row.claim for row in self.intake.graph.rows.values()]
        self.lines = list(map(str, self.claims))
        position = {id: n for n, id in enumerate(self.intake.graph.rows)}
        self.edges = [
            (position[a], role, position[b]) for a, role, b in sorted(self.intake.graph.edges)
        ]
        self.faults = [(p.line, p.severity) for p in self.problems if p.severity > Severity.NOTE]


def valid(text, **options):
    typed = Typed(text, **options)
    assert not typed.faults, typed.problems
    return typed


def claim(line):
    (only,) = valid(line).claims
    return only
