"""Lists of rows as pages show them: each with its standing, its conditions and its sources."""

from collections.abc import Collection, Sequence

from cave_git.app.base import Data
from cave_git.app.results.rows import RowView, views
from cave_git.app.results.sources import SourcePlace, source_places
from cave_git.engine import lineage
from cave_git.engine.lineage import Standing
from cave_git.engine.resolution.resolver import Resolver
from cave_git.engine.review import compare
from cave_git.language import ids
from cave_git.language.provenance import source_address, source_span
from cave_git.store.store import Store
from cave_git.text.graph import Row


class Cited(Data):
    source: str
    lines: tuple[int, int] | None = None
    href: str | None = None


class Belief(Data):
    row: RowView
    standing: Standing
    overruled: bool  # current, but another source's answer wins
    conditions: list[RowView]  # its WHEN lines
    time: str  # when it was recorded
    sources: list[Cited]
    record: SourcePlace | None = None  # the line to edit, if a declared source owns the row


class Beliefs(Data):
    """The first few, and how many there are in all."""

    items: list[Belief]
    total: int


def first(store: Store, ids: Sequence[str], limit: int) -> Beliefs:
    rows = store.get(ids[:limit])
    return beliefs(store, [rows[id] for id in ids[:limit]], len(ids))


def beliefs(store: Store, rows: Collection[Row], total: int | None = None) -> Beliefs:
    standings = lineage.standings(store, rows)
    contests = Resolver(store).contests_of([row.claim for row in rows]) if rows else []
    overruled = {
        loser.row.id
        for winner, *losers in contests
        for loser in losers
        if compare.is_contradiction([winner.row, loser.row])
    }
    places = source_places(store, standings)
    items = [
        Belief(
            r,
            standings[r.id],
            r.id in overruled,
            [*r.conditions],
            ids.timestamp(r.id),
            _cited(r),
            places.get(r.id),
        )
        for r in views(store, rows)
    ]
    return Beliefs(items, len(rows) if total is None else total)


def _cited(row: RowView) -> list[Cited]:
    return [
        Cited(span.source, span.lines, source_address(context))
        for context in row.claim.sources
        if (span := source_span(context))
    ]
