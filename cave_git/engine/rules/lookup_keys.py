"""Keys under which patterns and claims find each other, so that no rule looks at every other.

A claim that fits a pattern has the pattern's key among its own. The reverse need not hold.
"""

from collections.abc import Hashable
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from cave_git.engine.query.facts import Names
from cave_git.language.claim import Claim
from cave_git.language.comparison import value_key
from cave_git.language.query import Pattern, is_term


class Key(NamedTuple):
    """None stands for any."""

    verb: str | None
    attribute: str | None
    target: Hashable


def of_pattern(pattern: Pattern, names: Names) -> Key:
    """A target that has aliases is left open, since a claim may use any of them."""
    is_fixed = is_term(pattern.target) and pattern.target not in names.groups
    verb = pattern.verb if is_term(pattern.verb) else None
    return Key(verb, pattern.attribute, value_key(pattern.target) if is_fixed else None)


def of_claim(claim: Claim) -> set[Key]:
    return _keys(claim.verb, claim.attribute, claim.object or claim.value)


@lru_cache(maxsize=4096)
def _keys(verb: str, attribute: str | None, target: str | None) -> set[Key]:
    choices = (verb, None), (attribute, None), (value_key(target), None)
    return set(map(Key._make, product(*choices)))
