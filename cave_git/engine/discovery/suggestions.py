"""Which pairs of entities to propose as aliases, how strongly, and as what claims."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple, TypeAlias

from cave_git import progress
from cave_git.engine.discovery import blocking, misspellings
from cave_git.engine.discovery.names import Name, Signal, likeness
from cave_git.engine.discovery.near_misses import SYSTEM
from cave_git.engine.query import aliases
from cave_git.engine.rules import effects
from cave_git.language.claim import Claim
from cave_git.language.lexical import is_entity, unquote
from cave_git.language.line import reads_back
from cave_git.language.sensitivity import UNLABELLED, Level
from cave_git.language.values import parse_value
from cave_git.language.verbs import ENTITY_RENAMED
from cave_git.store import queries
from cave_git.store.filters import names_in
from cave_git.store.store import Store
from cave_git.text.graph import Row

Pair: TypeAlias = tuple[str, str]  # in sorted order

THRESHOLD = 0.6
ACTOR = "suggest/alias"

_NAME = re.compile(r"[^\W\d][^\s:]*")  # a value that may name an entity, as an owner does
_BOOST = 0.1
_BOOSTS = 2  # at most


class Suggestion(NamedTuple):
    entity: str
    canonical: str  # the better established name
    score: float
    signals: list[Signal]
    level: Level = UNLABELLED  # of the most sensitive claim about either

    @property
    def claim(self) -> Claim:
        """The ALIAS claim to append. Its confidence is low enough for `check` to list it."""
        percent = min(max(int(self.score * 50 + 0.5 + 1e-9), 30), 50)
        claim = Claim(
            self.entity,
            "ALIAS",
            object=self.canonical,
            tags=(("suggested", None),),
            conf=percent / 100,
            comment="; ".join(signal.evidence for signal in self.signals),
        )
        return effects.raised(claim, self.level)


def suggest(
    whole: Store, *, threshold: float = THRESHOLD, ceiling: Level = Level.RESTRICTED
) -> list[Suggestion]:
    """Suggest aliases, best first. Hidden rows give no evidence, but their decisions count."""
    store = whole.narrowed(ceiling=ceiling)
    with progress.stage("comparing names"):
        mentions = _mentions(store)
        evidence = _evidence(store, mentions, threshold - _BOOSTS * _BOOST - 1e-9)
    pairs = undecided(whole, [pair for pair in evidence if not _is_scope(*pair)])
    names = {*chain(*pairs)}
    related, neighbours = _relations(store, names)
    levels = _levels(store, names) if ceiling > UNLABELLED else {}
    found = []
    for pair in set(pairs) - related:
        shared = sorted(neighbours[pair[0]] & neighbours[pair[1]])[:_BOOSTS]
        strongest = max(signal.score for signal in evidence[pair])
        score = round(min(strongest + _BOOST * len(shared), 1.0), 9)
        if score >= threshold:
            signals = evidence[pair] + [Signal("neighbour", _BOOST, text) for text in shared]
            level = max(levels.get(name, UNLABELLED) for name in pair)
            best, other = sorted(pair, key=lambda name: (-mentions[name], len(name), name))
            ways = (
                Suggestion(*ends, score, signals, level) for ends in ((other, best), (best, other))
            )
            # Some names can stand at one end only: as an object, `2FA` would be a number.
            found += [way for way in ways if reads_back(way.claim)][:1]
    return sorted(
        found, key=lambda s: (-s.score, s.signals[0].kind != "typo", s.entity, s.canonical)
    )


def write(store: Store, suggestions: Iterable[Suggestion]) -> list[Row]:
    """Append the suggestions, but for any that were decided since they were made."""
    claims = {_pair(s.entity, s.canonical): s.claim for s in suggestions}
    return store.append(claims[pair].stamped(ACTOR) for pair in undecided(store, claims))


def undecided(store: Store, pairs: Iterable[Pair]) -> list[Pair]:
    """The pairs that are not merged, and that nobody ever merged, renamed, parted or rejected."""
    history = store.columns("subject", "object", verb=("ALIAS", ENTITY_RENAMED), relation=True)
    decided = {_pair(*ends) for ends in history}
    groups = aliases.groups(store)
    return [
        pair for pair in pairs if pair not in decided and pair[1] not in groups.get(pair[0], ())
    ]


def _pair(one: str, other: str) -> Pair:
    return (one, other) if one < other else (other, one)


def _is_scope(one: str, other: str) -> bool:
    return other.startswith(one + "/")


def _mentions(store: Store) -> dict[str, int]:
    """The names that can be suggested, with the number of beliefs that name each."""
    counts = Counter(chain.from_iterable(store.columns("subject", "object", among="believed")))
    values = store.columns("value", relation=False, machinery=False, among="believed")
    counts.update(value for (value,) in values if value and _NAME.fullmatch(value))
    bookkeeping = {name for (name,) in store.columns("subject", attribute="ingest-digest")}
    return {
        name: count
        for name, count in counts.items()
        if name and is_entity(name) and not SYSTEM.fullmatch(name) and name not in bookkeeping
    }


def _evidence(store: Store, texts: Mapping[str, int], floor: float) -> dict[Pair, list[Signal]]:
    """The signals that make a pair a candidate, where they are at least this strong."""
    evidence: dict[Pair, list[Signal]] = {}
    names = [name for name in map(Name.of, texts) if name.letters]
    for one, other in blocking.candidates(names):
        if one is not other and (signal := likeness(one, other)) and signal.score >= floor:
            evidence[_pair(one.text, other.text)] = [signal]
    for rare, usual, signal in misspellings.find(texts):
        if not any(found.kind == "equal" for found in evidence.get(_pair(rare, usual), ())):
            evidence[_pair(rare, usual)] = [signal]
    for pair, signal in _shared_values(store):
        if all(name in texts for name in pair):
            evidence.setdefault(pair, []).append(signal)
    return evidence


def _shared_values(store: Store) -> Iterator[tuple[Pair, Signal]]:
    """Text that exactly two subjects have for one attribute. More would make it a category."""
    for one, other, attribute, value in queries.values_of_two(store):
        if parse_value(value).kind in ("atom", "text", "code") and len(unquote(value)) >= 4:
            yield (one, other), Signal("value", 0.8, f"only these have {attribute}: {value}")


def _relations(store: Store, names: set[str]) -> tuple[set[Pair], dict[str, set[str]]]:
    """The pairs that a belief relates, and for each name, what it could share with another."""
    related, neighbours = set(), defaultdict(set)
    for subject, verb, target, negated in store.columns(
        "subject", "verb", "object", "negated", naming=names, relation=True, among="believed"
    ):
        if subject in names and target in names:
            related.add(_pair(subject, target))
        if subject in names and not negated:
            neighbours[subject].add(f"both {verb} {target}")
        if target in names and not negated:
            neighbours[target].add(f"{subject} {verb} both")
    for subject, value in store.columns("subject", "value", subject=names, among="believed"):
        if value in names:
            related.add(_pair(subject, value))
    return related, neighbours


def _levels(store: Store, names: set[str]) -> dict[str, Level]:
    levels: dict[str, Level] = defaultdict(lambda: UNLABELLED)
    for row in store.rows(naming=names, among="believed", order=None):
        for name in names & names_in(row.claim):
            levels[name] = max(levels[name], store.level(row.id))
    return levels
