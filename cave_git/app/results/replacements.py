"""The beliefs that a write replaced."""

from collections.abc import Collection

from cave_git.app.base import Data
from cave_git.app.results.rows import RowView
from cave_git.engine.review import series_changes
from cave_git.language.credentials import masked_claim
from cave_git.store.store import Store
from cave_git.text.graph import Row


class Replacement(Data):
    """A row that was believed until this write. A credential in it is masked."""

    was: RowView
    by: str  # the id of the new row

    @classmethod
    def of(cls, old: Row, by: str) -> "Replacement":
        return cls(RowView(old._replace(claim=masked_claim(old.claim))), by)


def replacements(visible: Store, rows: Collection[Row]) -> tuple[Replacement, ...]:
    found = series_changes.replaced(visible, rows)
    return tuple(Replacement.of(old, by) for by, old in found.items())
