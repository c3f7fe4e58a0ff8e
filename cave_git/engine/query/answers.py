"""Answers a CAVE-Q query, a page at a time."""

import hashlib
import heapq
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from cave_git.engine.query import lookup, valid_time
from cave_git.engine.query.facts import TARGET, Bound, Fact, Finder, Names
from cave_git.engine.query.join import Join, Solution, row_ids
from cave_git.engine.query.matching import Matcher
from cave_git.engine.query.valid_time import Reading
from cave_git.engine.resolution.resolver import Resolver
from cave_git.errors import CaveError
from cave_git.language import ids, periods
from cave_git.language.query import Pattern, Query
from cave_git.store.store import Store
from cave_git.text.graph import Row

_CURSOR = re.compile(rf"({ids.PATTERN})\.([0-9]{{1,12}})\.([0-9a-f]+)")


class Match(NamedTuple):
    bindings: dict[str, str]
    rows: list[Row]  # one for each pattern; a path along VERB+ has none
    at: Reading | None = None  # the value of the only row, if it is a trajectory

    @property
    def row(self) -> Row | None:
        return self.rows[0] if len(self.rows) == 1 else None


class Page(NamedTuple):
    matches: list[Match]
    snapshot: str | None  # the newest row that the query could see
    next: str | None  # the cursor for the rest, if there are more matches
    unit_clashes: list[tuple[str, str]]  # an example of each pair of units that a constraint met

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
) -> Page:
    """Match current beliefs; with `history` every row; with `resolve` only the winners.

    `as_of` and `at` are as the user typed them.
    """
    if history and resolve:
        message = "resolving picks among current beliefs, and the history holds every row"
        raise CaveError(message, "ask for one of them", cli_hint="use --resolve or --all, not both")
    if as_of is not None:
        store = store.narrowed(as_of=boundary(as_of, store))
    question = repr((query, history, aliases, resolve, as_of, at))
    store, skipped = _resumed(store, question, cursor) if cursor is not None else (store, 0)
    instant = None if at is None else valid_time.instant(at)

    join = Join(query.premises, store.vocabulary, Names.of(store, aliased=aliases))
    wins = Resolver(store, aliases=aliases).wins if resolve else None
    matcher = Matcher(store, join.names, history, wins, join.comparisons)
    if instant is not None and any(pattern.transitive for pattern in join.patterns):
        message = "VERB+ joins names, not rows, so it has no valid time"
        raise CaveError(message, "leave out the time", cli_hint="leave out --at", code="timed-path")
    find = matcher if instant is None else partial(_holding, matcher, instant)
    end = None if limit is None else skipped + limit
    solutions = _first(join, find, None if end is None else end + 1)

    page, snapshot = solutions[skipped:end], store.newest()
    rows = store.get({id for solution in page for id in row_ids(solution)})
    matches = [_match(join.bindings(s), [rows[id] for id in row_ids(s)], instant) for s in page]
    more = end is not None and len(solutions) > end
    cursor = f"{snapshot}.{end}.{_checksum(store, question)}" if more else None
    return Page(matches, snapshot, cursor, join.comparisons.failed)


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


def _first(join: Join, find: Finder, count: int | None) -> list[Solution]:
    solutions = join.solutions(find)
    if len(join.patterns) == 1:  # in order already
        return list(islice(solutions, count))
    return sorted(solutions) if count is None else heapq.nsmallest(count, solutions)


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
