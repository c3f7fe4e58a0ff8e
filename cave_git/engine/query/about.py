"""What is believed about an entity. Its name is a value here, never part of a pattern."""

from collections.abc import Iterator

from cave_git.engine.query import aliases as alias
from cave_git.engine.resolution.resolver import Resolver
from cave_git.language.lexical import is_entity
from cave_git.store.store import Store
from cave_git.store.tables import IN_LIST, listed
from cave_git.text.graph import Row


def about(store: Store, *entities: str, aliases: bool = False, resolve: bool = False) -> list[Row]:
    """The current beliefs with one of the entities at either end, negations too, oldest first."""
    groups = alias.groups(store) if aliases else {}
    ends = [listed(name for entity in entities for name in groups.get(entity, [entity]))] * 2
    rows = store.rows(f"(c.subject {IN_LIST} OR c.object {IN_LIST}) AND {store.believed()}", ends)
    return list(Resolver(store, aliases=aliases).winners(rows) if resolve else rows)


def neighbours(
    store: Store, entity: str, depth: int = 1, *, aliases: bool = False, resolve: bool = False
) -> Iterator[Row]:
    """The asserted relations within `depth` steps either way, nearest first."""
    seen: set[str] = set()
    visited: set[str] = set()
    frontier = {entity}
    for _ in range(depth):
        visited |= frontier
        rows = about(store, *frontier, aliases=aliases, resolve=resolve)
        links = [r for r in rows if r.claim.object and not r.claim.negated and r.id not in seen]
        yield from links
        seen.update(row.id for row in links)
        ends = {end for row in links for end in (row.claim.subject, row.claim.object) if end}
        frontier = set(filter(is_entity, ends)) - visited
