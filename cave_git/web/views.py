"""What each page shows, as values. The store is narrowed, so nothing hidden is counted."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from cave_git.engine import lineage
from cave_git.engine.lineage import Standing
from cave_git.engine.query import aliases
from cave_git.engine.resolution.resolver import Resolver
from cave_git.engine.review import compare
from cave_git.engine.review.series_changes import ChangeKind, classify
from cave_git.engine.search import ranking
from cave_git.engine.shapes import expects, health
from cave_git.engine.shapes.health import Health
from cave_git.errors import CaveError
from cave_git.history.blame import Commit
from cave_git.language.lexical import is_entity
from cave_git.store.store import Column, Store
from cave_git.text.graph import Row
from cave_git.text.series import is_bookkeeping


class NotFoundError(CaveError):
    """Said alike of what is hidden and of what does not exist."""


class Belief(NamedTuple):
    row: Row
    standing: Standing
    overruled: bool  # current, but another source's answer wins (§26)
    conditions: list[Row]  # its WHEN lines


class Beliefs(NamedTuple):
    """The first few, and how many there are in all."""

    items: list[Belief]
    total: int


class Named(NamedTuple):
    name: str
    members: int


class Names(NamedTuple):
    items: list[Named]
    total: int


class Overview(NamedTuple):
    health: Health
    contradictions: list[Beliefs]  # for each fact its rivals, the winner first
    contradicted: int
    types: Names
    topics: Names
    newest: Beliefs


class Relations(NamedTuple):
    verb: str  # in its newest spelling
    outward: bool
    inverse: str | None  # the verb as read from the other end
    beliefs: Beliefs


class Entity(NamedTuple):
    name: str
    aliases: list[str]
    types: list[str]
    topics: list[str]
    violations: list[expects.Violation]
    facts: Beliefs  # with no object
    relations: list[Relations]
    mentions: Beliefs  # whose value is its name
    recent: Beliefs  # superseded rows too


class Topic(NamedTuple):
    name: str
    members: Beliefs


class Brought(NamedTuple):
    """The commit that brought a row, without its message: that has no sensitivity label."""

    id: str
    author: str
    date: str


class TimelineEntry(NamedTuple):
    move: ChangeKind
    belief: Belief
    commit: Brought | None


class History(NamedTuple):
    """The last steps of a series, oldest first, and what other series say of the same fact."""

    key: str
    steps: list[TimelineEntry]
    total: int
    rivals: Beliefs


class Search(NamedTuple):
    words: str
    entity: str | None  # if the words are the name of one
    hits: Beliefs


def overview(store: Store, limit: int) -> Overview:
    contests = (tuple(c.row for c in ranked) for ranked in Resolver(store).contested())
    rivals = list(filter(compare.is_contradiction, contests))
    latest = store.rows(order="newest", limit=2 * limit)
    newest = [row for row in latest if not is_bookkeeping(row.claim)][:limit]
    report = health.check(store, limit=limit)
    return Overview(
        report,
        [_beliefs(store, rows) for rows in rivals[:limit]],
        len(rivals),
        _largest(store, "IS", "object", "subject", limit),
        _largest(store, "CONTAINS", "subject", "object", limit),
        _beliefs(store, newest, report.coverage.rows),
    )


def entity(store: Store, name: str, limit: int, *, widen: bool = False) -> Entity:
    """With `widen`, what is said under its aliases too."""
    known_as = aliases.groups(store).get(name, frozenset())
    names = {name, *(known_as if widen else ())}
    found = sorted(
        store.columns("verb", "attribute", "object", "subject", "id", "negated", naming=names),
        key=lambda columns: [column or "" for column in columns[:5]],
    )
    if not found:
        raise NotFoundError(f"No claim names {name}.")
    facts: list[str] = []
    mentions: list[str] = []
    types, topics = set(), set()
    relations = defaultdict(list)
    believed = store.ids(naming=names, among="believed")
    for verb, _, target, subject, id, negated in found:
        if id not in believed:
            continue
        is_subject = subject in names
        if target is None:
            (facts if is_subject else mentions).append(id)
            continue
        relations[not is_subject, verb].append(id)
        if is_subject and verb == "IS" and not negated:
            types.add(target)
        if target in names and verb == "CONTAINS" and not negated:
            topics.add(subject)
    vocabulary = store.vocabulary
    return Entity(
        name,
        sorted(known_as - {name}),
        sorted(types),
        sorted(topics),
        expects.check(store, [name]).violations,
        _first(store, facts, limit),
        [
            Relations(
                vocabulary.preferred(verb),
                not inward,
                (inverse := vocabulary.inverse(verb)) and vocabulary.preferred(inverse),
                _first(store, ids, limit),
            )
            for (inward, verb), ids in sorted(relations.items())
        ],
        _first(store, mentions, limit),
        _first(store, sorted((id for *_, id, _ in found), reverse=True), limit),
    )


def topic(store: Store, name: str, limit: int, *, widen: bool = False) -> Topic:
    names = aliases.groups(store).get(name, [name]) if widen else [name]
    members = store.ids(subject=names, verb="CONTAINS", relation=True, among="asserted")
    return Topic(name, _first(store, sorted(members), limit))


def history(
    store: Store, key: str, limit: int, blame: Callable[[list[Row]], dict[str, Commit]]
) -> History:
    rows = list(store.rows(key=key, order="newest", limit=limit + 1))[::-1]
    if not rows:
        raise NotFoundError("No row has this claim key.")
    moves = [classify(old, new) for old, new in zip([None, *rows], rows, strict=False)]
    commits = {id: Brought(c.id, c.author, c.date) for id, c in blame(rows).items()}
    brought = (commits.get(row.id) for row in rows)
    contests = Resolver(store).contests_of([rows[-1].claim])
    return History(
        key,
        list(map(TimelineEntry, moves, _beliefs(store, rows).items, brought))[-limit:],
        store.count(key=key),
        _beliefs(store, [c.row for ranked in contests for c in ranked if c.row.claim.key != key]),
    )


def found(store: Store, words: str, limit: int, *, history: bool = False) -> Search:
    name = words.strip()
    is_name = store.has(naming=name)
    hits, total = ranking.search(store, words, limit=limit, history=history)[:2]
    return Search(words, name if is_name else None, _beliefs(store, [h.row for h in hits], total))


def _largest(store: Store, verb: str, whole: Column, part: Column, limit: int) -> Names:
    pairs = set(store.columns(whole, part, verb=verb, relation=True, among="asserted"))
    sizes = Counter(name for name, _ in pairs)
    named = [Named(name, size) for name, size in sizes.items() if is_entity(name)]
    named.sort(key=lambda each: (-each.members, each.name))
    return Names(named[:limit], len(named))


def _first(store: Store, ids: Sequence[str], limit: int) -> Beliefs:
    rows = store.get(ids[:limit])
    return _beliefs(store, [rows[id] for id in ids[:limit]], len(ids))


def _beliefs(store: Store, rows: Collection[Row], total: int | None = None) -> Beliefs:
    standings = lineage.standings(store, rows)
    contests = Resolver(store).contests_of([row.claim for row in rows]) if rows else []
    overruled = {
        loser.row.id
        for winner, *losers in contests
        for loser in losers
        if compare.is_contradiction([winner.row, loser.row])
    }
    edges = sorted(edge for edge in store.edges(parents=standings) if edge.role == "WHEN")
    cited, conditions = store.get(edge.child for edge in edges), defaultdict(list)
    for edge in edges:
        conditions[edge.parent].append(cited[edge.child])
    items = [Belief(r, standings[r.id], r.id in overruled, conditions[r.id]) for r in rows]
    return Beliefs(items, len(rows) if total is None else total)
