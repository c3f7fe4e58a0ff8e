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
    try:
        yield
    except CaveError as error:
        column = error.column or column or len(line.text) - len(line.text.lstrip(" \t")) + 1
        raise InputError([error.problem().at("query", *line, column)]) from None


def checked(scope: Scope, outer: Collection[str]) -> tuple[Part, ...]:
    """Check which variables each member can see, and give the members as parts."""
    leaves = [member for member in scope.members if isinstance(member, Leaf)]
    patterns = [leaf for leaf in leaves if isinstance(leaf.premise, Pattern)]
    known = {*outer, *variables(slot for leaf in patterns for slot in leaf.premise.slots)}
    optional: dict[str, int] = {}  # the member that first binds each further variable
    parts: list[Part | None] = [None] * len(scope.members)
    for keyword in ("OPTIONAL", "UNLESS"):
        for n, member in enumerate(scope.members):
            if isinstance(member, Scope) and member.keyword == keyword:
                parts[n] = group = Group(member.keyword, checked(member, known))
                known.update(variables(group.slots))
                optional = dict.fromkeys(variables(group.slots), n) | optional
    required = set(outer)
    for n, member in enumerate(scope.members):
        if isinstance(member, Leaf):
            with placed(member.line, member.column):
                parts[n] = part = member.premise = _settled(member.premise, known)
                known.update(variables(part.slots))
                if isinstance(part, Pattern):
                    _refuse_optional(part, {v for v, at in optional.items() if at < n} - required)
                    required.update(variables(part.slots))
    _refuse_loose_paths(leaves, outer)
    return tuple(filter(None, parts))


def _settled(premise: Premise, known: Collection[str]) -> Premise:
    """IN and MATCHES are verbs like any other, unless something else binds their variable."""
    if isinstance(premise, Pattern):
        return premise
    unknown = [name for name in variables(premise.slots) if name not in known]
    if not unknown or premise.as_pattern:
        return premise.as_pattern if unknown and premise.as_pattern else premise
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
