"""The alias closure: names that believed `ALIAS` claims join, in either direction."""

from collections.abc import Iterable

from cave_git.language.lexical import is_literal
from cave_git.store.store import Store


def groups(store: Store) -> dict[str, frozenset[str]]:
    """Map each name that has an alias to all its entity's names. A rejected claim joins none."""
    found = store.columns("id", "subject", "object", verb="ALIAS", relation=True, among="asserted")
    links = {id: (subject, target) for id, subject, target in found}
    if not links:
        return {}
    from cave_git.engine import judgements  # most queries need none

    rejected = judgements.rejected(store, links)
    return closure(link for id, link in links.items() if id not in rejected)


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
