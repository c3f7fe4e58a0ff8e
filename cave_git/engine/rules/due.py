"""Finds which of some conclusions no longer follow, without running the rules over the store.

A conclusion stands if the rows that it cites do. If one of those has moved, its rule is asked about
that one conclusion, because `derive` leaves alone what still follows in another way.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Set
from functools import cached_property
from typing import TYPE_CHECKING

from cave_git.engine.query.facts import CONF, WIDTH, Names
from cave_git.engine.query.join import Join, row_ids
from cave_git.engine.query.matching import Matcher
from cave_git.errors import CaveError
from cave_git.language.lexical import is_entity
from cave_git.language.query import variable
from cave_git.store.store import Store
from cave_git.text.graph import Row

if TYPE_CHECKING:
    from cave_git.engine.rules.declarations import Declared
    from cave_git.language.bodies import Rule

#: Gives those of some rows that are judged rejected or superseded.
Rejected = Callable[[Collection[str]], Set[str]]

_PATH = re.compile(r"[A-Z)][+*]")  # the hops of a path are not cited
_ASKED_SINGLY = 200  # for more conclusions than this, it is quicker to run their rule once
_ROUNDING = 0.000_050_1  # a derived confidence is a whole number of hundredths of a percent


def rule_of(row: Row) -> str | None:
    """The name of the rule that stamped a row, if one did."""
    stamps = (context for context in row.claim.contexts if context.startswith("src:rule/"))
    return next((stamp.removeprefix("src:") for stamp in stamps), None)


def due(store: Store, ids: Collection[str], rejected: Rejected) -> set[str]:
    """Those of the rows that are believed conclusions, and that `derive` would change."""
    support = _Support(store, rejected)
    support.follow(ids)
    asked: set[str] = set()
    while doubted := (unfounded := support.unfounded()) - asked:
        asked |= doubted
        support.ask_rules(doubted)
    return unfounded.intersection(ids)


class _Support:
    """The ways in which conclusions follow from other rows, as far as they are known."""

    def __init__(self, store: Store, rejected: Rejected) -> None:
        self._store = store
        self._rejected = rejected
        self._conclusions: dict[str, Row] = {}
        self._ways: dict[str, list[list[str]]] = defaultdict(list)
        self._seen: set[str] = set()
        self._moved: set[str] = set()  # no longer believed, or rejected

    def follow(self, ids: Collection[str]) -> None:
        """Read these rows and, of those that are conclusions, all that they rest on."""
        store = self._store
        while ids := set(ids) - self._seen:
            self._seen.update(ids)
            believed = {row.id: row for row in store.rows(id=ids, among="believed", order=None)}
            self._moved |= (ids - believed.keys()) | self._rejected(believed)
            conclusions = {id: row for id, row in believed.items() if rule_of(row)}
            edges = store.edges(parents=conclusions)
            rules = store.columns("id", "value", id={e.child for e in edges if e.role == "VIA"})
            with_paths = {id for id, text in rules if _PATH.search(text or "")}
            cited = defaultdict(list)
            for edge in edges:
                cited[edge.parent].append(edge.child)
            for id, rows in cited.items():
                self._conclusions[id] = conclusions[id]
                if with_paths.isdisjoint(rows):
                    self._ways[id].append(rows)
            ids = {edge.child for edge in edges}

    def unfounded(self) -> set[str]:
        """The conclusions that no known way leads to. Those that only support each other count."""
        left, before = set(self._conclusions), None
        while len(left) != before:
            before = len(left)
            for id in sorted(left):
                if any(left.isdisjoint(w) and self._moved.isdisjoint(w) for w in self._ways[id]):
                    left.remove(id)
        return left

    def ask_rules(self, ids: Collection[str]) -> None:
        """Find every way in which the rules give these conclusions now."""
        by_rule = defaultdict(list)
        for id in ids:
            by_rule[rule_of(self._conclusions[id])].append(self._conclusions[id])
        found: set[str] = set()
        for rule in self._rules:
            for id, way in _ways(self._store, rule, by_rule[rule.name]):
                self._ways[id].append(way)
                found.update(way)
        self.follow(found)

    @cached_property
    def _rules(self) -> list["Declared[Rule]"]:
        from cave_git.engine.rules.rulebook import Rulebook  # loads the grammar, which is slow

        return Rulebook(self._store).rules


def _ways(store: Store, rule: "Declared[Rule]", rows: list[Row]) -> Iterator[tuple[str, list[str]]]:
    """For each solution that gives one of the rows as it stands, its id and the rows used."""
    from cave_git.language import template

    vocabulary, wanted = store.vocabulary, {row.claim.key: row for row in rows}
    conclusion = rule.body.conclusion.stamped(rule.name, always=True)
    name = variable(vocabulary.canonical(conclusion).subject)
    subjects = {row.claim.subject for row in rows}
    is_narrow = name and len(subjects) <= _ASKED_SINGLY and all(map(is_entity, subjects))
    givens = [{name: subject} for subject in subjects] if name and is_narrow else [{}]
    for terms in givens if rows else ():
        try:
            join = Join([p.given(terms) for p in rule.body.premises], vocabulary, Names())
            for solution in join.solutions(Matcher(store, join.names)):
                claim = template.instantiate(
                    conclusion, terms | join.bindings(solution), vocabulary
                )
                conf, row = (
                    math.prod(solution[CONF::WIDTH], start=claim.conf),
                    wanted.get(claim.key),
                )
                if (
                    row
                    and row.claim.value == claim.value
                    and abs(row.claim.conf - conf) <= _ROUNDING
                ):
                    yield row.id, [rule.row.id, *row_ids(solution)]
        except CaveError:  # `derive` reports a rule that can no longer be run
            continue
