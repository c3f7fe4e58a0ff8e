"""Holds new rows against the shapes and the invariants, as the gate will."""

from collections.abc import Collection, Mapping

from cave_git.engine.shapes import expects
from cave_git.errors import Problem, refuse
from cave_git.store.store import Store
from cave_git.text.graph import Graph, Row
from cave_git.text.intake import Origin


def insert(
    store: Store,
    graph: Graph,
    origins: Mapping[str, Origin] | None = None,
    places: Mapping[str, tuple[str, int]] | None = None,
    *,
    check: bool,
) -> list[Problem]:
    """Insert rows. With `check`, raise if they bring a violation, and return any mere warnings."""
    newest = store.newest()
    store.insert(graph, origins)
    found = brought(store, graph.rows.values(), newest, places) if check else []
    refuse(found)
    return found


def brought(
    store: Store,
    rows: Collection[Row],
    newest_before: str | None,
    places: Mapping[str, tuple[str, int]] | None = None,
) -> list[Problem]:
    """List the violations that were not there before these rows, which the store now holds."""
    before, places = store.narrowed(as_of=newest_before or ""), places or {}
    unmet = expects.not_in(before, expects.check(store, expects.affected(rows)).violations)
    found = [
        violation.problem().at(*places.get(id, ("", 0)))
        for violation, id in zip(unmet, expects.culprits(unmet, rows), strict=True)
    ]
    if declared := store.surroundings.invariants():
        from cave_git.engine import invariants  # only a team that has some pays for the import

        found += invariants.problems(
            store, invariants.brought([before], store, declared, rows), places
        )
    return found
