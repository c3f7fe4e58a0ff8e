"""What rows said when they were first committed. Bisects, so a long history costs few reads."""

from collections.abc import Collection, Iterator

from cave_git.git.repository import Repository
from cave_git.text import blocks, reader
from cave_git.text.graph import Row


def first_committed(repository: Repository, commit: str, ids: Collection[str]) -> dict[str, Row]:
    """Those of the rows that `commit` holds, as they stood in the ancestor that brought them."""
    held = _rows(repository, commit, ids)
    if not held:
        return {}
    listing = repository.git.text("rev-list", "--first-parent", "--parents", "--reverse", commit)
    line = [entry.split() for entry in listing.split("\n")]

    def arrivals(low: int, high: int, rows: dict[str, Row]) -> Iterator[dict[str, Row]]:
        """`rows` are as `line[high]` has them, and are absent just before `low`."""
        if low == high:
            yield rows
            for merged in line[high][2:]:
                yield first_committed(repository, merged, rows)
        elif rows:
            middle = (low + high) // 2
            earlier = _rows(repository, line[middle][0], rows)
            yield from arrivals(low, middle, earlier)
            yield from arrivals(middle + 1, high, {i: rows[i] for i in rows.keys() - earlier})

    return {id: row for rows in arrivals(0, len(line) - 1, held) for id, row in rows.items()}


def _rows(repository: Repository, commit: str, ids: Collection[str]) -> dict[str, Row]:
    found: dict[str, Row] = {}
    for file in repository.at(commit).files.values() if ids else ():
        part = blocks.around(file.text, blocks.offsets(file.text, ids).values())
        found |= reader.read("", part).graph.rows
    return {id: found[id] for id in ids if id in found}
