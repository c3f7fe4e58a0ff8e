"""Checks which variables each part of a query can see.

The required patterns of a scope bind first, wherever they stand. Each OPTIONAL then adds its
variables. UNLESS sees them all and adds none.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from cave_git.errors import CaveError, InputError
from cave_git.language.query.model import Group, Part, Pattern, Premise, variables


class Line(NamedTuple):
    number: int
    text: str


@dataclass
class Leaf:
    """A premise, and where it is written."""

    premise: Premise
    line: Line
    column: int


@dataclass
class Scope:
    """The whole query, or a group in it, as far as it has been read."""

    keyword: Literal["UNLESS", "OPTIONAL"] | None
    line: Line
    column: int = 0
    in_brackets: bool = True
    bound: set[str] = field(default_factory=set)
    members: list["Leaf | Scope"] = field(default_factory=list)


@contextmanager
def placed(line: Line, column: int = 0) -> Iterator[None]:
    """Place an error on a line of the query: at its own column, or at this one."""
    try:
        yield
    except CaveError as error:
        column = error.column or column or len(line.text) - len(line.text.lstrip(" \t")) + 1
        raise InputError([error.problem().at("query", *line, column)]) from None


def checked(scope: Scope, outer: Collection[str]) -> tuple[Part, ...]:
    """Check which variables each member can see, and give the members as parts."""
    members = list(enumerate(scope.members))
    leaves = {n: member for n, member in members if isinstance(member, Leaf)}
    patterns = [leaf.premise for leaf in leaves.values() if isinstance(leaf.premise, Pattern)]
    known = {*outer, *variables(slot for pattern in patterns for slot in pattern.slots)}
    parts: dict[int, Part] = {}
    first_optional: dict[str, int] = {}  # for each variable of an OPTIONAL, the first that has it
    for keyword in ("OPTIONAL", "UNLESS"):
        for n, member in members:
            if isinstance(member, Scope) and member.keyword == keyword:
                parts[n] = Group(member.keyword, checked(member, known))
                for name in variables(parts[n].slots):
                    known.add(name)
                    first_optional.setdefault(name, n)
    required = set(outer)
    for n, leaf in leaves.items():
        with placed(leaf.line, leaf.column):
            parts[n] = leaf.premise = premise = _test_or_pattern(leaf.premise, known)
            known.update(variables(premise.slots))
            if isinstance(premise, Pattern):
                optional = {name for name, first in first_optional.items() if first < n}
                _refuse_optional(premise, optional - required)
                required.update(variables(premise.slots))
    _refuse_loose_paths(list(leaves.values()), outer)
    return tuple(parts[n] for n in sorted(parts))


def _test_or_pattern(premise: Premise, known: Collection[str]) -> Premise:
    """Read IN and MATCHES as verbs like any other, unless something else binds their variable."""
    unknown = [name for name in variables(premise.slots) if name not in known]
    if isinstance(premise, Pattern) or not unknown:
        return premise
    if premise.as_pattern:
        return premise.as_pattern
    message, hint = f"no pattern binds ?{unknown[0]}", "add one, such as ?s IS service"
    raise CaveError(message, hint, code="unbound-variable")


def _refuse_optional(pattern: Pattern, optional: set[str]) -> None:
    for name in optional.intersection(variables(pattern.slots)):
        message = f"?{name} is optional, and this pattern needs it"
        hint = "put the pattern inside the group: OPTIONAL (one, other)"
        raise CaveError(message, hint, code="optional-variable")


def _refuse_loose_paths(leaves: list[Leaf], outer: Collection[str]) -> None:
    """With no hop, every name leads to itself. So one end of `VERB*` must come from elsewhere."""
    known, waiting = set(outer), leaves
    while waiting:
        loose = []
        for leaf in waiting:
            if isinstance(leaf.premise, Pattern) and leaf.premise.is_loose(known):
                loose.append(leaf)
            elif isinstance(leaf.premise, Pattern):
                known.update(variables(leaf.premise.slots))
        if len(loose) == len(waiting):
            with placed(loose[0].line, loose[0].column):
                message = "VERB* with two unknown ends would match every name"
                hint = "name one end, bind it with another pattern, or use VERB+"
                raise CaveError(message, hint, code="loose-path")
        waiting = loose
