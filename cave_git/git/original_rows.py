"""Finds what rows said when first committed. It bisects, so a long history costs few reads."""

from collections.abc import Collection, Iterator

from cave_git.git.repository import Repository
from cave_git.text import blocks, reader
from cave_git.text.graph import Row


def first_committed(repository: Repository, commit: str, ids: Collection[str]) -> dict[str, Row]:
    """Give each of these rows that `commit` holds, as it was in the commit that added it."""
    held = _rows(repository, commit, ids)
    if not held:
        return {}
    listing = repository.git.text("rev-list", "--first-parent", "--parents", "--reverse", commit)
    ancestors = [entry.split() for entry in listing.split("\n")]

    def bisect(low: int, high: int, rows: dict[str, Row]) -> Iterator[dict[str, Row]]:
        """Find where rows were added that `ancestors[high]` has, and no commit before `low`."""
        if low == high:
            yield rows
            for merged in ancestors[high][2:]:
                yield first_committed(repository, merged, rows)
        elif rows:
            middle = (low + high) // 2
            earlier = _rows(repository, ancestors[middle][0], rows)
            later = {id: row for id, row in rows.items() if id not in earlier}
            yield from bisect(low, middle, earlier)
            yield from bisect(middle + 1, high, later)

    found = bisect(0, len(ancestors) - 1, held)
    return {id: row for rows in found for id, row in rows.items()}


def _rows(repository: Repository, commit: str, ids: Collection[str]) -> dict[str, Row]:
    found: dict[str, Row] = {}
    for file in repository.at(commit).files.values() if ids else ():
        part = blocks.around(file.text, blocks.offsets(file.text, ids).values())
        found |= reader.read("", part).graph.rows
    return {id: found[id] for id in ids if id in found}
