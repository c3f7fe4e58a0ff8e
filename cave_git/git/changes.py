"""Finds how two versions differ, by id. Layout and respelled verbs do not count."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cave_git.git.repository import Repository, Version
from cave_git.language import ids
from cave_git.language.anchors import without_anchors
from cave_git.store.index import Index
from cave_git.text import blocks
from cave_git.text.graph import Edge, Row

_ID = re.compile(rb";@[ \t]+(%b)" % ids.PATTERN.encode())


class Changes(NamedTuple):
    """Each list is in id order."""

    added: list[Row]
    removed: list[Row]
    edited: list[tuple[Row, Row]]
    added_edges: list[Edge]
    removed_edges: list[Edge]
    touched: list[Row]  # every row that may mean something else now, in either version

    def __bool__(self) -> bool:
        return bool(
            self.added or self.removed or self.edited or self.added_edges or self.removed_edges
        )


def between(old: Index, new: Index) -> Changes:
    """Compare two versions, looking only at the rows of the blocks that differ."""
    typed = old.stand_ins()
    stated = {*_stated_differently(old, new), *typed, *new.stand_ins()}
    before, after = old.get(stated), new.get(stated)
    old_edges, new_edges = old.edges(parents=before), new.edges(parents=after)
    if became := _later_ids(typed, before, after):
        before = {id: row for id, row in before.items() if id not in became}
        before |= {id: after[id] for id in became.values()}
        old_edges = {Edge(became.get(p, p), role, became.get(c, c)) for p, role, c in old_edges}
    differing = [(row, after[id]) for id, row in before.items() if after.get(id, row) != row]
    rehomed = {edge.child for edge in old_edges ^ new_edges if edge.parent < edge.child}
    added = [row for id, row in after.items() if id not in before]
    removed = [row for id, row in before.items() if id not in after]
    return Changes(
        added,
        removed,
        [(was, now) for was, now in differing if not _respelled(was, now, old, new)],
        sorted(new_edges - old_edges),
        sorted(old_edges - new_edges),
        [
            *added,
            *removed,
            *(row for pair in differing for row in pair),
            *(before[id] for id in rehomed & before.keys()),
        ],
    )


def _later_ids(
    typed: Iterable[str], before: dict[str, Row], after: dict[str, Row]
) -> dict[str, str]:
    """Pair each typed line of the old version with a new row that says the very same.

    So a line does not change by getting its id and its anchors, or another stand-in.
    """
    gone = [before[id] for id in typed if id not in after]
    arrived = defaultdict(list)
    for id in sorted(after.keys() - before.keys(), reverse=True) if gone else ():
        arrived[without_anchors(after[id].claim)].append(id)
    return {row.id: same.pop() for row in gone if (same := arrived[without_anchors(row.claim)])}


def _stated_differently(old: Index, new: Index) -> set[str]:
    """Collect the ids in the blocks that only one version has, whichever file holds them."""
    gone: set[bytes] = set()
    came: set[bytes] = set()
    for path in old.snapshot.changed(new.snapshot):
        _, removed, added = blocks.compare(old.text(path), new.text(path))
        for text, same, other in ((removed, gone, came), (added, came, gone)):
            for block in blocks.pieces(text, 0):
                if block in other:  # it only moved
                    other.remove(block)
                else:
                    same.add(block)
    return {id.decode() for block in gone | came for id in _ID.findall(block)}


def _respelled(was: Row, now: Row, *versions: Index) -> bool:
    """A row that gains a payload counts too: its provenance is only spelt out."""
    spellings = (version.vocabulary.agreed(was.claim, now.claim, was.id) for version in versions)
    return was.completed_by(now).payload == now.payload and (
        was.claim == now.claim or any(spellings)
    )


def endpoints(repository: Repository, *revisions: str) -> tuple[Version, Version]:
    """The two versions that `git diff` would compare: given none, A, A B, A..B or A...B."""
    if not revisions:
        return repository.head(), repository.work_tree()
    if len(revisions) > 1:
        return repository.at(revisions[0]), repository.at(revisions[1])
    old, *rest = re.split(r"(\.\.\.?)", revisions[0], maxsplit=1)
    if not rest:
        return repository.at(old), repository.work_tree()
    old, new = old or "HEAD", rest[1] or "HEAD"
    if rest[0] == "..":
        return repository.at(old), repository.at(new)
    return parting(repository, old, new), repository.at(new)


def parting(repository: Repository, old: str, new: str) -> Version:
    """Where two revisions parted. It goes by the name `old` only if it is that very commit."""
    base = repository.merge_base(old, new)
    short = [name[:8] if re.fullmatch("[0-9a-f]{40,}", name) else name for name in (old, new)]
    name = old if base == repository.resolve(old) else "the merge base of {} and {}".format(*short)
    return repository.at(base)._replace(name=name)


def compare(repository: Repository, old: Version, new: Version) -> Changes:
    return repository.indexing(
        lambda scratch: between(
            scratch.past(old.files), scratch.at(new.files, keep=not new.commit)
        ),
        typed=True,
    )
