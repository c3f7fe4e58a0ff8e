"""What is believed about an entity. Its name is a value here, never part of a pattern."""

from collections.abc import Iterator

from cave_git.engine.query.facts import Names
from cave_git.engine.resolution.resolver import Resolver
from cave_git.language.lexical import is_entity
from cave_git.store.filters import far_end, names_in
from cave_git.store.store import Store
from cave_git.text.graph import Row


def about(store: Store, *entities: str, aliases: bool = False, resolve: bool = False) -> list[Row]:
    """The beliefs with one of the entities as subject, object or value, oldest first."""
    names = Names.of(store, aliased=aliases).spellings(entities)
    rows = store.rows(naming=names, among="believed")
    return list(Resolver(store, aliases=aliases).winners(rows) if resolve else rows)


def neighbours(
    store: Store, entity: str, depth: int = 1, *, aliases: bool = False, resolve: bool = False
) -> Iterator[Row]:
    """The asserted claims that link two names, within `depth` steps either way, nearest first."""
    seen: set[str] = set()
    visited: set[str] = set()
    frontier = {entity}
    for _ in range(depth):
        visited |= frontier
        ends: set[str] = set()
        for row in about(store, *frontier, aliases=aliases, resolve=resolve):
            claim = row.claim
            if far_end(claim.object, claim.value) and not claim.negated and row.id not in seen:
                seen.add(row.id)
                ends |= names_in(claim)
                yield row
        frontier = set(filter(is_entity, ends)) - visited
