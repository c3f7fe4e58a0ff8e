"""Answers a CAVE-Q query, a page at a time."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from cave_git.engine.query import lookup, selecting, valid_time
from cave_git.engine.query.budget import Budget
from cave_git.engine.query.facts import TARGET, Bound, Fact, Finder, Names, Solution
from cave_git.engine.query.join import row_ids
from cave_git.engine.query.matching import Matcher
from cave_git.engine.query.plan import Plan
from cave_git.engine.query.selecting import Answer
from cave_git.engine.query.valid_time import Reading
from cave_git.engine.resolution.resolver import Resolver
from cave_git.errors import CaveError, Problem
from cave_git.language import ids, periods
from cave_git.language.query import Constraint, Part, Pattern, Query, Selection
from cave_git.store.deadline import enforcing
from cave_git.store.store import Store
from cave_git.text.graph import Row

_CURSOR = re.compile(rf"({ids.PATTERN})\.([0-9]{{1,12}})\.([0-9a-f]+)")


class Match(NamedTuple):
    bindings: dict[str, str]
    rows: list[Row]  # one for each pattern; a path has none, and nor has an answer to SELECT
    at: Reading | None = None  # the value of the only row, if it is a trajectory

    @property
    def row(self) -> Row | None:
        return self.rows[0] if len(self.rows) == 1 else None


class Page(NamedTuple):
    matches: list[Match]
    snapshot: str | None  # the newest row that the query could see
    next: str | None  # the cursor for the rest, if there are more matches
    notes: list[Problem]  # on comparisons that could not be made

    @property
    def more(self) -> bool:
        return self.next is not None


def query(
    store: Store,
    query: Query,
    *,
    history: bool = False,
    aliases: bool = False,
    resolve: bool = False,
    as_of: str | None = None,
    at: str | None = None,
    limit: int | None = None,
    cursor: str | None = None,
    timeout: float | None = None,
) -> Page:
    """Match current beliefs; with `history` every row; with `resolve` only the winners.

    `as_of` and `at` are as the user typed them. `timeout` is in seconds.
    """
    if history and resolve:
        message = "resolving picks among current beliefs, and the history holds every row"
        raise CaveError(message, "ask for one of them", cli_hint="use --resolve or --all, not both")
    if as_of is not None:
        store = store.narrowed(as_of=boundary(as_of, store))
    question = repr((query, history, aliases, resolve, as_of, at))
    store, skipped = _resumed(store, question, cursor) if cursor is not None else (store, 0)
    instant = None if at is None else valid_time.instant(at)
    if instant is not None:
        _refuse_standard_path(query)
    end = None if limit is None else skipped + limit

    with enforcing(store, timeout) as deadline:
        query = _with_own_verbs(store, query)
        names = Names.of(store, aliased=aliases)
        wins = Resolver(store, aliases=aliases).wins if resolve else None
        matcher = Matcher(store, names, history, wins)
        plan = planned(query, matcher, Budget(deadline=deadline))
        find = matcher if instant is None else partial(_holding, matcher, instant)
        found = first_answers(store, query, plan, find, None if end is None else end + 1)

    page, snapshot = found[skipped:end], store.newest()
    used = [[] if query.selection.columns else row_ids(answer.solutions[0]) for answer in page]
    rows = store.get({id for its in used for id in its})
    matches = [
        _match(answer.bindings, [rows[id] for id in its], instant)
        for answer, its in zip(page, used, strict=True)
    ]
    more = end is not None and len(found) > end
    cursor = f"{snapshot}.{end}.{_checksum(store, question)}" if more else None
    return Page(matches, snapshot, cursor, plan.whole.comparisons.notes())


def planned(query: Query, matcher: Matcher, budget: Budget | None = None) -> Plan:
    """Plan a query over a matcher's store. The two then note failed comparisons in one place."""
    vocabulary, size = matcher.store.vocabulary, cache(matcher.size)
    plan = Plan(query.premises, vocabulary, matcher.names, budget=budget, size=size)
    matcher.comparisons = plan.whole.comparisons
    return plan


def first_answers(
    store: Store, query: Query, plan: Plan, find: Finder, count: int | None = None
) -> list[Answer]:
    """Give the answers in order, up to a count and to the query's own LIMIT."""
    selection = query.selection
    count = min((most for most in (count, selection.limit) if most is not None), default=None)
    streams = count is not None and not selection.order and not selection.aggregates
    if streams:
        found: Iterable[Solution] = plan.in_order(find)
    else:
        found = plan.solutions(find) if selection.columns else sorted(plan.solutions(find))
    return list(islice(selecting.answers(store, query, plan.whole, found, streams=streams), count))


def boundary(text: str, store: Store | None = None) -> str:
    """What `Store.narrowed` takes, to see all that was recorded up to a time or an id.

    Given the store, it also takes the start or the end of a row's id.
    """
    if ids.is_id(text.lower()):
        return text.lower()
    if period := periods.moment(text):
        return ids.floor(period.end)
    if store and lookup.looks_like_id(text) and not re.match(r"[0-9]{4}-[0-9]{1,2}\b", text):
        return lookup.by_id(store, text).id
    hint = "write 2026-01-15, 2026-01-15T10:30:00Z or an id"
    cli_hint = f"{hint}; for a commit, use --rev"
    raise CaveError(f"{text} is neither a time nor an id", hint, cli_hint=cli_hint, code="bad-time")


def _refuse_standard_path(query: Query) -> None:
    """A lone `VERB+` is standard CAVE-Q, in which it has no valid time, so every tool refuses."""
    path, *others = query.premises
    is_standard = not others and query.selection == Selection()
    if (
        is_standard
        and isinstance(path, Pattern)
        and path.transitive
        and not (path.either or path.reflexive)
    ):
        hint = f"write ({path.verb})+ to follow the hops that hold then, or leave out"
        raise CaveError(
            "in standard CAVE-Q, VERB+ has no valid time",
            f"{hint} the time",
            cli_hint=f"{hint} --at",
            code="timed-path",
        )


def _with_own_verbs(store: Store, query: Query) -> Query:
    """Read `?x MATCHES "a"` as a pattern if claims say just that, with MATCHES as their verb."""

    def read(part: Part) -> Part:
        pattern = part.as_pattern if isinstance(part, Constraint) else None
        return pattern if pattern and store.has(verb=pattern.verb, object=pattern.target) else part

    return query._replace(premises=tuple(map(read, query.premises)))


def _holding(matcher: Matcher, instant: int, pattern: Pattern, bound: Bound) -> Iterator[Fact]:
    """A Finder for the facts that hold at an instant, each trajectory at its value then."""
    for *fact, array in matcher(pattern, bound, "contexts"):
        contexts = tuple(json.loads(array))
        if valid_time.holds(contexts, instant):
            if reading := valid_time.reading(fact[TARGET], contexts, instant):
                fact[TARGET] = reading.text
            yield tuple(fact)


def _match(bindings: dict[str, str], rows: list[Row], instant: int | None) -> Match:
    if instant is None or len(rows) != 1:
        return Match(bindings, rows)
    claim = rows[0].claim
    return Match(bindings, rows, valid_time.reading(claim.value, claim.contexts, instant))


def _resumed(store: Store, question: str, cursor: str) -> tuple[Store, int]:
    """The store as the first page saw it, and the number of matches that pages have had."""
    parts = _CURSOR.fullmatch(cursor)
    if parts is None:
        raise CaveError(f"{cursor} is not a cursor", "pass the one that came with the last page")
    store = store.narrowed(as_of=parts[1])
    if parts[3] != _checksum(store, question):
        raise CaveError(
            "the cursor is from another query, or a merge or checkout has changed its rows",
            "start again from the first page",
            cli_hint="start again without --cursor",
        )
    return store, int(parts[2])


def _checksum(store: Store, question: str) -> str:
    """Tie a cursor to its query and row count, since a merge adds older rows and shifts pages."""
    return hashlib.sha256(f"{question} {store.count()}".encode(errors="replace")).hexdigest()[:8]
