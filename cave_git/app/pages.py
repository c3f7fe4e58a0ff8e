"""What each page of `serve` shows. The store is narrowed, so nothing hidden is counted."""

from collections import Counter, defaultdict

from cave_git.app.base import Data, Request, Result
from cave_git.app.check import Check, CheckResult, violations
from cave_git.app.log import commits
from cave_git.app.results.beliefs import Belief, Beliefs, beliefs, first
from cave_git.app.results.shapes import Violation
from cave_git.app.source import Source
from cave_git.app.why import Lineage, Why
from cave_git.engine.query import aliases, lookup
from cave_git.engine.resolution.resolver import Resolver
from cave_git.engine.review import compare
from cave_git.engine.review.series_changes import ChangeKind, classify
from cave_git.engine.search import ranking
from cave_git.engine.shapes import expects
from cave_git.errors import CaveError, NotFoundError
from cave_git.language import ids
from cave_git.language.lexical import is_entity
from cave_git.language.periods import DAY
from cave_git.store.filters import Where
from cave_git.store.store import Column, Store
from cave_git.text.series import is_bookkeeping

_DEPTH = 8  # levels of lineage
_REMEMBERED = 8  # overviews


class Named(Data):
    name: str
    members: int


class Names(Data):
    items: list[Named]
    total: int


class Health(Data):
    report: CheckResult  # with its stale and review lists cut at the limit
    stale_total: int
    review_total: int


class Overview(Data):
    health: Health
    contradictions: list[Beliefs]  # for each fact its rivals, the winner first
    contradicted: int
    types: Names
    topics: Names
    newest: Beliefs


class Relations(Data):
    verb: str  # in its newest spelling
    outward: bool
    beliefs: Beliefs
    inverse: str | None = None  # the verb as read from the other end


class Entity(Data):
    name: str
    aliases: list[str]
    types: list[str]
    topics: list[str]
    violations: list[Violation]
    facts: Beliefs  # with no object
    relations: list[Relations]
    mentions: Beliefs  # whose value is its name
    recent: Beliefs  # superseded rows too


class Topic(Data):
    name: str
    members: Beliefs


class Brought(Data):
    """The commit that brought a row, without its message: that has no sensitivity label."""

    id: str
    author: str
    date: str


class TimelineEntry(Data):
    move: ChangeKind
    belief: Belief
    commit: Brought | None = None


class History(Data):
    """The last steps of a series, oldest first, and what other series say of the same fact."""

    key: str
    steps: list[TimelineEntry]
    total: int
    rivals: Beliefs


class Hits(Data):
    words: str
    hits: Beliefs
    entity: str | None = None  # if the words are the name of one


class PageResult(Result):
    """An answer of serve under /api/: one view, or an error. /api/review answers as diff.json."""

    format = "cave-git.serve"

    overview: Overview | None = None
    entity: Entity | None = None
    topic: Topic | None = None
    history: History | None = None
    lineage: Lineage | None = None
    search: Hits | None = None
    error: str | None = None


class Page(Request, kw_only=True):
    """The base of the requests for a page."""

    limit: int  # rows of each list

    def read(self, source: Source, store: Store) -> Data:
        raise NotImplementedError

    def run(self, source: Source) -> Data:
        return source.read(lambda store: self.read(source, store))


class OverviewPage(Page):
    memory: dict[object, Overview]  # it reads every row, so it is kept while those are the same

    def read(self, source: Source, store: Store) -> Overview:
        state = (store.fingerprint(), ids.now() // DAY, self.limit)
        if state not in self.memory:
            self.memory[state] = self._work_out(store)
        if len(self.memory) > _REMEMBERED:
            del self.memory[next(iter(self.memory))]
        return self.memory[state]

    def _work_out(self, store: Store) -> Overview:
        contests = (tuple(c.row for c in ranked) for ranked in Resolver(store).contested())
        rivals, limit = list(filter(compare.is_contradiction, contests)), self.limit
        latest = store.rows(order="newest", limit=2 * limit)
        newest = [row for row in latest if not is_bookkeeping(row.claim)][:limit]
        report = Check(limit=limit).examine(store)
        return Overview(
            Health(report, report.stale_total, report.review_total),
            [beliefs(store, rows) for rows in rivals[:limit]],
            len(rivals),
            _largest(store, "IS", "object", "subject", limit),
            _largest(store, "CONTAINS", "subject", "object", limit),
            beliefs(store, newest, report.coverage.rows),
        )


class EntityPage(Page):
    name: str
    aliases: bool = False  # also show what is said under its other names

    def read(self, source: Source, store: Store) -> Entity:
        known_as = aliases.groups(store).get(self.name, frozenset())
        names = {self.name, *(known_as if self.aliases else ())}
        found = sorted(
            store.columns("verb", "attribute", "object", "subject", "id", "negated", naming=names),
            key=lambda columns: [column or "" for column in columns[:5]],
        )
        if not found:
            raise NotFoundError(f"No claim names {self.name}.")
        facts: list[str] = []
        mentions: list[str] = []
        types, topics, relations = set(), set(), defaultdict(list)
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
        return Entity(
            self.name,
            sorted(known_as - {self.name}),
            sorted(types),
            sorted(topics),
            violations(store, expects.check(store, [self.name]).violations),
            first(store, facts, self.limit),
            [self._group(store, *key, ids) for key, ids in sorted(relations.items())],
            first(store, mentions, self.limit),
            first(store, sorted((id for *_, id, _ in found), reverse=True), self.limit),
        )

    def _group(self, store: Store, inward: bool, verb: str, ids: list[str]) -> Relations:
        spelt, inverse = store.vocabulary.preferred, store.vocabulary.inverse(verb)
        listed = first(store, ids, self.limit)
        return Relations(spelt(verb), not inward, listed, inverse and spelt(inverse))


class TopicPage(Page):
    name: str
    aliases: bool = False

    def read(self, source: Source, store: Store) -> Topic:
        names = aliases.groups(store).get(self.name, [self.name]) if self.aliases else [self.name]
        members = store.ids(subject=names, verb="CONTAINS", relation=True, among="asserted")
        return Topic(self.name, first(store, sorted(members), self.limit))


class HistoryPage(Page):
    key: str

    def read(self, source: Source, store: Store) -> History:
        where = Where(key=self.key, condition=not store.has(key=self.key, among="stated"))
        rows = list(store.rows(order="newest", limit=self.limit + 1, **where))[::-1]
        if not rows:
            raise NotFoundError("No row has this claim key.")
        moves = map(classify, [None, *rows], rows)
        found = commits(source, store, rows)
        brought = {
            id: Brought(commit.id, commit.author, commit.date) for id, commit in found.items()
        }
        steps = [
            TimelineEntry(move, belief, brought.get(belief.row.id))
            for move, belief in zip(moves, beliefs(store, rows).items, strict=True)
        ]
        contests = Resolver(store).contests_of([rows[-1].claim])
        rivals = [c.row for ranked in contests for c in ranked if c.row.claim.key != self.key]
        total = store.count(**where)
        return History(self.key, steps[-self.limit :], total, beliefs(store, rivals))


class LineagePage(Page):
    id: str

    def read(self, source: Source, store: Store) -> Lineage:
        try:
            row = lookup.by_id(store, self.id)
        except CaveError as error:
            raise NotFoundError(error.message) from None
        return Why(self.id, _DEPTH, 4 * self.limit).trace(store, row)


class SearchPage(Page):
    words: str
    history: bool = False

    def read(self, source: Source, store: Store) -> Hits:
        hits, total = ranking.search(store, self.words, limit=self.limit, history=self.history)
        found, name = beliefs(store, [hit.row for hit in hits], total), self.words.strip()
        return Hits(self.words, found, name if store.has(naming=name) else None)


def _largest(store: Store, verb: str, whole: Column, part: Column, limit: int) -> Names:
    pairs = set(store.columns(whole, part, verb=verb, relation=True, among="asserted"))
    sizes = Counter(name for name, _ in pairs)
    named = [Named(name, size) for name, size in sizes.items() if is_entity(name)]
    named.sort(key=lambda each: (-each.members, each.name))
    return Names(named[:limit], len(named))
