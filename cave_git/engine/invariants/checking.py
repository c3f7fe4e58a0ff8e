"""Runs invariants as queries, over a whole store or only where a change can matter."""

from collections.abc import Collection, Hashable, Iterable, Sequence

from cave_git.engine.invariants.affected import Change, Seeds
from cave_git.engine.invariants.evidence import Evidence
from cave_git.engine.invariants.violation import Violation
from cave_git.engine.query import selecting
from cave_git.engine.query.answers import first_answers, planned
from cave_git.engine.query.facts import Names
from cave_git.engine.query.matching import Matcher
from cave_git.engine.query.selecting import Answer
from cave_git.errors import CaveError, Problem
from cave_git.language.comparison import sort_key, value_key
from cave_git.language.invariant import Invariant
from cave_git.store.store import Store
from cave_git.text.graph import Row


def violations(
    store: Store, invariants: Iterable[Invariant], notes: list[Problem] | None = None
) -> list[Violation]:
    """List every violation. An invariant that cannot be run gives one that says so.

    `notes` is extended with the comparisons that could not be made.
    """
    return [found for invariant in invariants for found in _check(invariant, store, notes=notes)]


def brought(
    olds: Sequence[Store], new: Store, invariants: Iterable[Invariant], touched: Collection[Row]
) -> list[Violation]:
    """List the violations of `new` that none of `olds` has, at a cost that follows the change.

    `touched` holds the rows in which `new` and the first of `olds` differ, hidden ones too.
    With the two sides exchanged, it lists the violations that went.
    """
    change = Change([olds[0].unrestricted(), new.unrestricted()], touched)
    return [found for invariant in invariants for found in _check(invariant, new, olds, change)]


def _check(
    invariant: Invariant,
    store: Store,
    olds: Sequence[Store] = (),
    change: Change | None = None,
    notes: list[Problem] | None = None,
) -> list[Violation]:
    declared = invariant.name, invariant.level, invariant.place
    try:
        seeds = change.seeds(invariant.query) if change else None
        if seeds == {}:
            return []
        run = _Run(invariant, store)
        found = run.answers(seeds)
        if notes is not None:
            notes += (n.at(*invariant.place) for n in run.matcher.comparisons.notes(invariant.name))
        if found and (whole := store.unrestricted()) is not store:
            real = _Run(invariant, whole).answers(seeds)
            found = {key: answer for key, answer in found.items() if key in real}
        for old in dict.fromkeys(view for one in olds for view in (one, one.unrestricted())):
            had = _Run(invariant, old).answers(seeds) if found else {}
            found = {key: answer for key, answer in found.items() if key not in had}
    except CaveError as error:
        message = f"the invariant cannot be checked: {error.message}; {error.hint}"
        return [Violation(*declared, None, message, {})]
    if not found:
        return []
    evidence = Evidence(run.matcher, run.plan, invariant.query, change.touched if change else ())
    return [
        Violation(*declared, key, invariant.describe(answer.bindings), answer.bindings, *causes)
        for (key, answer), causes in zip(found.items(), evidence.of(found.values()), strict=True)
    ]


class _Run:
    def __init__(self, invariant: Invariant, store: Store) -> None:
        self._query = query = invariant.query
        self._store = store
        self.matcher = Matcher(store, Names())
        self.plan = planned(query, self.matcher)
        measures = {column.name for column in query.selection.aggregates}
        self._naming = [name for name in query.variables if name not in measures]

    def answers(self, seeds: Seeds | None) -> dict[Hashable, Answer]:
        """Key the answers by their plain variables, so that a count may move and stay the same."""
        store, query, plan = self._store, self._query, self.plan
        found = first_answers(store, query, plan, self.matcher) if seeds is None else []
        for name, values in (seeds or {}).items():
            solutions = sorted(plan.with_values(self.matcher, name, values))
            found += selecting.answers(store, query, plan.whole, solutions)
        if not query.selection.order:
            found.sort(key=lambda answer: [sort_key(text) for text in answer.bindings.values()])
        distinct: dict[Hashable, Answer] = {}
        for answer in found:
            key = tuple(value_key(answer.bindings.get(name)) for name in self._naming)
            if (first := distinct.setdefault(key, answer)) is not answer:
                first.solutions.extend(answer.solutions)  # another source for the same fact
        return distinct
