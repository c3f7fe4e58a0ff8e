"""Notes a condition that has the key of a fact, which other CAVE tools would take for an update."""

from collections.abc import Iterator, Sequence

from cave_git.errors import Problem, note
from cave_git.store.queries import has_conditions
from cave_git.store.store import Store
from cave_git.text.graph import Row


def sharing_a_key(store: Store, rows: Sequence[Row]) -> Iterator[tuple[str, Problem]]:
    if not has_conditions(store):
        return
    keys = dict(store.columns("id", "key", id=[row.id for row in rows], condition=True))
    facts = {row.claim.key: row.claim for row in store.rows(key=keys.values(), among="believed")}
    for id, key in keys.items():
        if key in facts:
            message = f"this is only a condition, and what is believed stays: {facts[key].fact}"
            hint = "other CAVE tools take it for an update; a context of its own keeps it apart"
            yield id, note(message, hint, code="condition-shares-key")
