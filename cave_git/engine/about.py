"""What is believed about one entity. Its name is a value here, never part of a pattern."""

from cave_git.engine import aliases as alias
from cave_git.engine.resolution import Resolver
from cave_git.store.store import Store
from cave_git.store.tables import IN_LIST, listed
from cave_git.text.graph import Row


def names(store: Store, entity: str, *, aliases: bool = False) -> frozenset[str]:
    return (alias.groups(store) if aliases else {}).get(entity, frozenset([entity]))


def about(store: Store, entity: str, *, aliases: bool = False, resolve: bool = False) -> list[Row]:
    """The current beliefs with the entity at either end, oldest first. Negations are beliefs."""
    ends = [listed(names(store, entity, aliases=aliases))] * 2
    rows = store.rows(f"(c.subject {IN_LIST} OR c.object {IN_LIST}) AND {store.believed()}", ends)
    return list(Resolver(store, aliases=aliases).winners(rows) if resolve else rows)
