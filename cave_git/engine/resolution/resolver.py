"""Picks one winner for each fact among the beliefs that answer it.

A fact is a claim key without its sources and its negation. Its series lie side by side in the
index of keys, so resolving a row costs a few index seeks, however large the store is.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import product
from typing import NamedTuple

from cave_git.engine.query.facts import Names
from cave_git.engine.resolution import source_policy
from cave_git.engine.resolution.source_policy import Candidate
from cave_git.language.claim import Claim
from cave_git.store import queries
from cave_git.store.filters import Where, names_in
from cave_git.store.store import Store
from cave_git.text.graph import Row

_ENTITY, _RELATION = "e:", "r:e:"  # how a key marks an entity as subject, and as object
_MANY = 1_000  # claims, beyond which one pass over their subjects' rows beats a search for each


class _Question(NamedTuple):
    """The parts of a claim key that rival claims share, spelt with every alias."""

    subjects: frozenset[str]
    verb: str
    payloads: frozenset[str]


class Resolver:
    """Resolves the rows that a store shows now. It caches, so make another after inserting.

    Where a hidden row wins with another answer, the fact has no winner to show.
    """

    def __init__(self, store: Store, *, aliases: bool = False) -> None:
        self._store = store
        self._names = Names.of(store, aliased=aliases)
        self._decided: dict[_Question, set[str]] = {}
        self._marked: dict[tuple[frozenset[str], str], frozenset[str]] = {}
        self._of_groups: dict[tuple[str, frozenset[str], str], dict[_Question, list[str]]] = {}
        self.policy = source_policy.read(store)
        whole = store.unrestricted()
        self._whole = None if whole is store else Resolver(whole, aliases=aliases)

    def winners(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Those of the rows that are believed and win their fact, in the order given."""
        return (row for row in rows if self.wins(row.id, row.claim.key))

    def contested(self, about: Collection[str] = ()) -> list[list[Candidate]]:
        """The ranked candidates of each fact that has several, or of those about these names."""
        names = self._names.spellings(about)
        contested = self._contested(
            queries.keys_with_rivals(self._store, names, self._names.groups)
        )
        return [
            ranked
            for ranked in contested
            if not names or any(names & names_in(candidate.row.claim) for candidate in ranked)
        ]

    def contests_of(self, claims: Collection[Claim]) -> list[list[Candidate]]:
        """As `contested`, for the facts that these claims speak of, believed or not."""
        keys: Iterable[str] = (claim.key for claim in claims)
        if len(claims) > _MANY:
            subjects = self._names.spellings({claim.subject for claim in claims})
            keys = queries.keys_with_rivals(self._store, (), self._names.groups, subjects)
        contested = self._contested(keys)
        disputed = self._names.spellings({ranked[0].row.claim.subject for ranked in contested})
        facts = {self._fact(claim) for claim in claims if claim.subject in disputed}
        return [ranked for ranked in contested if self._fact(ranked[0].row.claim) in facts]

    def _contested(self, keys: Iterable[str]) -> list[list[Candidate]]:
        candidates = map(self._candidates, set(map(self._question, keys)))
        contests = (ranked for ids in candidates if len(ids) > 1 for ranked in self._contests(ids))
        contested = (
            ranked
            for ranked in contests
            if len(ranked) > 1 and self._really_wins(ranked[0].row.id, ranked[0].row.claim.key)
        )
        return sorted(contested, key=lambda ranked: ranked[0].row.claim.body())

    def _fact(self, claim: Claim) -> tuple[_Question, tuple[str, ...]]:
        return self._question(claim.key), claim.scope

    def wins(self, id: str, key: str) -> bool:
        return self._wins_here(id, key) and self._really_wins(id, key)

    def _really_wins(self, id: str, key: str) -> bool:
        """Whether the row's answer is the one that wins when hidden rows count too."""
        whole = self._whole
        if whole is None or whole.wins(id, key):
            return True
        claim = self._store.get([id])[id].claim
        winners = (ranked[0].row.claim for ranked in whole.contests_of([claim]))
        return all((won.negated, won.value) == (claim.negated, claim.value) for won in winners)

    def _wins_here(self, id: str, key: str) -> bool:
        question = self._question(key)
        if question not in self._decided:
            ids = self._candidates(question)
            if len(ids) < 2:  # the usual case, which is not worth remembering
                return id in ids
            self._decided[question] = {ranked[0].row.id for ranked in self._contests(ids)}
        return id in self._decided[question]

    def _question(self, key: str) -> _Question:
        subject, verb, _, payload, _ = json.loads(key)
        return _Question(self._widened(subject, _ENTITY), verb, self._widened(payload, _RELATION))

    def _widened(self, part: str, mark: str) -> frozenset[str]:
        names = self._names.groups.get(part.removeprefix(mark)) if part.startswith(mark) else None
        if names is None:
            return frozenset([part])
        if (names, mark) not in self._marked:
            self._marked[names, mark] = frozenset(mark + name for name in names)
        return self._marked[names, mark]

    def _candidates(self, question: _Question) -> list[str]:
        """The ids of the beliefs that answer the question, in any scope and either polarity."""
        subjects, verb, payloads = question
        if len(subjects) > 1:
            return self._of_group(_ENTITY, subjects, verb).get(question, [])
        if len(payloads) > 1:
            return self._of_group(_RELATION, payloads, verb).get(question, [])
        return queries.beliefs_under(self._store, product(subjects, [verb], (0, 1), payloads))

    def _of_group(self, mark: str, parts: frozenset[str], verb: str) -> dict[_Question, list[str]]:
        """Read the beliefs about a group of aliases once, and not once for each question."""
        if (mark, parts, verb) not in self._of_groups:
            names = [part.removeprefix(mark) for part in parts]
            where = Where(subject=names) if mark == _ENTITY else Where(object=names)
            where |= Where(verb=verb, among="believed")
            found = self._of_groups[mark, parts, verb] = defaultdict(list)
            for id, key in self._store.columns("id", "key", **where):
                found[self._question(key)].append(id)
        return self._of_groups[mark, parts, verb]

    def _contests(self, ids: list[str]) -> Iterator[list[Candidate]]:
        by_scope = defaultdict(list)
        for row in self._store.get(ids).values():
            by_scope[row.claim.scope].append(row)
        return map(self.policy.ranked, by_scope.values())
