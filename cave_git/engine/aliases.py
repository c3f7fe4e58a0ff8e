"""The alias closure (§13.6): names that believed `ALIAS` claims join, in either direction."""

from cave_git.language.lexical import is_literal
from cave_git.store.store import Store


def groups(store: Store) -> dict[str, frozenset[str]]:
    """For each name that has an alias, all the names of its entity."""
    joined: dict[str, set[str]] = {}
    where = f"c.verb = 'ALIAS' AND +c.object IS NOT NULL AND {store.asserted()}"
    for names in store.select("c.subject, c.object", where):
        if not any(map(is_literal, names)):
            small, large = sorted((joined.setdefault(name, {name}) for name in names), key=len)
            if small is not large:
                large |= small
                joined |= dict.fromkeys(small, large)
    distinct = {id(group): group for group in joined.values()}.values()
    return {name: group for group in map(frozenset, distinct) for name in group}
