"""Renaming an entity, or merging two."""

from functools import partial

from cave_git.app.append import Append
from cave_git.app.source import Source
from cave_git.engine.append import Appended
from cave_git.errors import CaveError
from cave_git.history import renaming
from cave_git.sources import places
from cave_git.store.store import Store


class Rename(Append):
    """The result's notes list what is left to edit: rules, invariants and declared sources."""

    old: str
    new: str
    merge: bool = False  # whether `new` may have beliefs already
    check: bool = False

    def insert(self, source: Source, store: Store) -> Appended:
        if source.visible(store).hides_rows():
            message = f"a rename moves every belief, and those above {source.ceiling} are hidden"
            raise CaveError(message, "run it from the command line", code="rename-under-ceiling")
        declared = []
        if source.has_revisions:
            version = source.version()
            declared = [entry.name for entry in version.sources]
            store.surroundings.source_locator = partial(places.locate, source.repository, version)
        return renaming.rename(
            store, self.old, self.new, sources=declared, merge=self.merge, check=self.check
        )
