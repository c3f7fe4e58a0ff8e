"""A stored row as results show it. Every row of a result is made here."""

from collections.abc import Collection, Iterable

from cave_git.store.store import Store
from cave_git.text.graph import Row
from cave_git.text.intake import Origin


class RowView:
    """In JSON it is a `Record`, which is made only then, since a result may hold a million."""

    __slots__ = ("claim", "id", "origin", "row")

    def __init__(self, row: Row, origin: Origin | None = None) -> None:
        self.row, self.id, self.claim = row, row.id, row.claim
        self.origin = origin  # a SQLite store keeps one; the text does not

    @property
    def is_derived(self) -> bool:
        return any(run.startswith("rule/") for run in self.row.provenance.runs)


def views_by_id(store: Store, rows: Iterable[Row]) -> dict[str, RowView]:
    by_id = {row.id: row for row in rows}
    origins = store.origins(by_id)
    return {id: RowView(row, origins.get(id)) for id, row in by_id.items()}


def views(store: Store, rows: Collection[Row]) -> list[RowView]:
    by_id = views_by_id(store, rows)
    return [by_id[row.id] for row in rows]
