"""The alias closure: names that believed `ALIAS` claims join, in either direction."""

from collections.abc import Iterable

from cave_git.language.lexical import is_literal
from cave_git.store.store import Store


def groups(store: Store) -> dict[str, frozenset[str]]:
    """For each name that has an alias, all the names of its entity."""
    links = store.columns("subject", "object", verb="ALIAS", relation=True, among="asserted")
    return closure(links)


def closure(links: Iterable[tuple[str, ...]]) -> dict[str, frozenset[str]]:
    """Group the names that these pairs link, however indirectly. A literal links nothing."""
    joined: dict[str, set[str]] = {}
    for names in links:
        if not any(map(is_literal, names)):
            small, large = sorted((joined.setdefault(name, {name}) for name in names), key=len)
            if small is not large:
                large |= small
                joined |= dict.fromkeys(small, large)
    distinct = {id(group): group for group in joined.values()}.values()
    return {name: group for group in map(frozenset, distinct) for name in group}
