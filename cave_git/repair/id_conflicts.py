"""Ids that have more than one content, and the content that the gate will let each keep."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain
from typing import NamedTuple, TypeAlias

from cave_git.language.claim import Claim
from cave_git.language.vocabulary import Vocabulary
from cave_git.repair.lenient_reader import Stated, is_typed, salvage
from cave_git.repair.lost_rows import Damage, Past
from cave_git.text import blocks, markers
from cave_git.text.graph import Row
from cave_git.text.snapshot import Snapshot

_Contents: TypeAlias = defaultdict[str, list[Row]]


class Fork(NamedTuple):
    kept: Row
    others: list[Row]  # those that do not live on under another id yet
    typed: list[Row]  # the contents that no version has
    is_edit: bool  # the kept content was overwritten, and not copied


def forks(damage: Damage, past: Past, vocabulary: Vocabulary) -> list[Fork]:
    """In id order, with every row as the vocabulary spells it."""
    first: dict[str, Row] = {}
    ids = {
        row.id
        for row, _, _ in chain(damage.here(), damage.there())
        if (other := first.setdefault(row.id, row)) != row and not _agree(row, other, vocabulary)
    }
    if not ids:
        return []

    def contents(stated: Iterable[Stated]) -> _Contents:
        found: _Contents = defaultdict(list)
        for row in (row for row, _, _ in stated if row.id in ids):
            found[row.id].append(row.spelled(vocabulary))
        return found

    parents = [contents(_around(version, ids)) for version in past.parents]
    others = [contents(_around(version, ids)) for version in (past.merged, *past.earlier)]
    versions = [*parents, *others, contents(damage.there())]
    # Of a row that is not committed yet, the citations show what it said before an edit.
    seen = contents(sorted(damage.here(), key=lambda one: not one.is_citation))
    homes = [contents(s for s in file if not s.is_citation) for file in damage.files.values()]
    originals = {id: row.spelled(vocabulary) for id, row in past.originals(ids).items()}
    found = []
    for id in sorted(ids):
        held = [row for version in versions for row in version[id]]
        rows = list(dict.fromkeys([*held, *seen[id]]))
        allowed = [row for parent in parents for row in parent[id]] if len(parents) > 1 else rows
        kept = originals[id] if originals.get(id) in allowed else rows[0]
        rows.remove(kept)
        is_edit = any(id in home and kept not in home[id] for home in homes)
        found.append(Fork(kept, rows, [row for row in rows if row not in held], is_edit))
    sound = (row.spelled(vocabulary) for id, row in first.items() if id not in ids)
    return _pending(found, sound, past, parents)


def _pending(
    found: list[Fork], rows: Iterable[Row], past: Past, parents: list[_Contents]
) -> list[Fork]:
    """Without the contents that were appended before, so that repairing twice adds nothing."""
    copies: dict[Claim, set[str]] = {row.claim: set() for fork in found for row in fork.others}
    for row in rows:
        if row.claim in copies and not is_typed(row.id):
            copies[row.claim].add(row.id)
    had = [version.locate(set().union(*copies.values())).keys() for version in past.parents]

    def lives_on(row: Row) -> bool:
        old = (ids for ids, parent in zip(had, parents, strict=True) if row in parent[row.id])
        return any(id > row.id for id in copies[row.claim].difference(*old))

    return [
        fork._replace(others=[row for row in fork.others if row in fork.typed or not lives_on(row)])
        for fork in found
    ]


def _agree(one: Row, other: Row, vocabulary: Vocabulary) -> bool:
    return one.spelled(vocabulary) == other.spelled(vocabulary)


def _around(version: Snapshot, ids: Collection[str]) -> Iterable[Stated]:
    for path, file in version.items():
        for text, _ in markers.sides(file.text):
            yield from salvage(path, blocks.around(text, blocks.offsets(text, ids).values())).stated
