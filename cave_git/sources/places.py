"""Finds the file and the line to edit, for rows that a declared source owns."""

from collections.abc import Collection

from cave_git.git.repository import Repository, Version
from cave_git.sources.stamps import STAMP, source_names
from cave_git.store.store import Store


def locate(
    repository: Repository, version: Version, store: Store, ids: Collection[str]
) -> dict[str, tuple[str, int]]:
    """Give the place of each row's record in a version. Rows of no source are left out."""
    entries = version.sources if ids else ()
    stamps = [STAMP + entry.name for entry in entries]
    rows = list(store.rows(id=ids, context=stamps)) if stamps else []
    if not rows:
        return {}
    # Reading sources is slow to import, and most rows come from none.
    from cave_git.sources.declared import Reader

    names = {name for row in rows for name in source_names(row.claim)}
    sources = Reader(repository).read(version, [one for one in entries if one.name in names])
    own = [row.id for row in rows]
    return {id: place for source in sources for id, place in source.places(store, own).items()}
