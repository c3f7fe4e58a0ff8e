"""Turns a constraint into a test of solutions. A variable that has no value passes no test."""

import fnmatch
import operator
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

from cave_git.engine.query.facts import Names, Solution
from cave_git.language.comparison import Comparisons, compare, equality_key
from cave_git.language.lexical import unquote
from cave_git.language.query import Constraint, variable


def test(
    constraint: Constraint, position: Callable[[str], int], names: Names, comparisons: Comparisons
) -> Callable[[Solution], bool]:
    """`position` says where a solution holds a variable."""

    def getter(slot: str) -> Callable[[Solution], Any]:
        name = variable(slot)
        return operator.itemgetter(position(name)) if name else lambda _: slot

    left, right, comparison = getter(constraint.left), getter(constraint.right), constraint.operator
    if comparison.endswith(("IN", "MATCHES")):
        passes = _listed(constraint, names) if constraint.choices else _matched(constraint, names)
        wanted = not comparison.startswith("NOT")
        return lambda solution: (text := left(solution)) is not None and passes(text) == wanted

    def holds(solution: Solution) -> bool:
        one, other = left(solution), right(solution)
        return one is not None and other is not None and comparisons.holds(one, comparison, other)

    return holds


def _listed(constraint: Constraint, names: Names) -> Callable[[str], bool]:
    alike = defaultdict(list)
    for choice in names.spellings(constraint.choices):
        alike[equality_key(choice)].append(choice)

    @cache
    def is_listed(text: str) -> bool:
        return any(compare(text, "=", choice) for choice in alike.get(equality_key(text), ()))

    return is_listed


def _matched(constraint: Constraint, names: Names) -> Callable[[str], bool]:
    """An entity matches a glob if any of its names does."""
    glob = re.compile(fnmatch.translate(unquote(constraint.right)))
    aliases = names.spellings(filter(glob.match, names.groups))
    return lambda text: text in aliases or glob.match(unquote(text)) is not None
