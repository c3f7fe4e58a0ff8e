"""Finds the ids that have several contents, and the content that the gate will let each keep."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain
from typing import NamedTuple, TypeAlias

from cave_git.language.claim import Claim
from cave_git.language.vocabulary import Vocabulary
from cave_git.repair.lenient_reader import Occurrence, is_typed, read_leniently
from cave_git.repair.lost_rows import Losses, Past
from cave_git.text import blocks, markers
from cave_git.text.graph import Row
from cave_git.text.snapshot import Snapshot

_Contents: TypeAlias = defaultdict[str, list[Row]]


class IdConflict(NamedTuple):
    kept: Row
    others: list[Row]  # those that do not live on under another id yet
    typed: list[Row]  # the contents that no version has
    is_edit: bool  # the kept content was overwritten, and not copied


def find_conflicts(losses: Losses, past: Past, vocabulary: Vocabulary) -> list[IdConflict]:
    """List the conflicts in id order, with every row as the vocabulary spells it."""
    first: dict[str, Row] = {}
    ids = {
        row.id
        for row, _, _ in chain(losses.in_work_tree(), losses.in_past())
        if (other := first.setdefault(row.id, row)) != row and not _agree(row, other, vocabulary)
    }
    if not ids:
        return []

    def contents(stated: Iterable[Occurrence]) -> _Contents:
        found: _Contents = defaultdict(list)
        for row in (row for row, _, _ in stated if row.id in ids):
            found[row.id].append(row.spelled(vocabulary))
        return found

    parents = [contents(_occurrences_near(version, ids)) for version in past.parents]
    others = [contents(_occurrences_near(version, ids)) for version in (past.merged, *past.earlier)]
    versions = [*parents, *others, contents(losses.in_past())]
    # Of a row that is not committed yet, the citations show what it said before an edit.
    seen = contents(sorted(losses.in_work_tree(), key=lambda one: not one.is_citation))
    homes = [contents(s for s in file if not s.is_citation) for file in losses.files.values()]
    originals = {id: row.spelled(vocabulary) for id, row in past.originals(ids).items()}
    found = []
    for id in sorted(ids):
        held = [row for version in versions for row in version[id]]
        rows = list(dict.fromkeys([*held, *seen[id]]))
        allowed = [row for parent in parents for row in parent[id]] if len(parents) > 1 else rows
        kept = originals[id] if originals.get(id) in allowed else rows[0]
        kept = next((row for row in rows if row.payload and kept.completed_by(row) == row), kept)
        copies = {row for row in rows if row.completed_by(kept) == kept}
        rows = [row for row in rows if row not in copies]
        is_edit = any(id in home and copies.isdisjoint(home[id]) for home in homes)
        found.append(IdConflict(kept, rows, [row for row in rows if row not in held], is_edit))
    sound = (row.spelled(vocabulary) for id, row in first.items() if id not in ids)
    return _without_appended(found, sound, past, parents)


def _without_appended(
    found: list[IdConflict], rows: Iterable[Row], past: Past, parents: list[_Contents]
) -> list[IdConflict]:
    """Leave out the contents that were appended before, so that repairing twice adds nothing."""
    copies: dict[Claim, set[str]] = {row.claim: set() for one in found for row in one.others}
    for row in rows:
        if row.claim in copies and not is_typed(row.id):
            copies[row.claim].add(row.id)
    had = [version.locate(set().union(*copies.values())).keys() for version in past.parents]

    def lives_on(row: Row) -> bool:
        old = (ids for ids, parent in zip(had, parents, strict=True) if row in parent[row.id])
        return any(id > row.id for id in copies[row.claim].difference(*old))

    return [
        one._replace(others=[row for row in one.others if row in one.typed or not lives_on(row)])
        for one in found
    ]


def _agree(one: Row, other: Row, vocabulary: Vocabulary) -> bool:
    return one.spelled(vocabulary) == other.spelled(vocabulary)


def _occurrences_near(version: Snapshot, ids: Collection[str]) -> Iterable[Occurrence]:
    for path, file in version.items():
        for text, _ in markers.sides(file.text):
            part = blocks.around(text, blocks.offsets(text, ids).values())
            yield from read_leniently(path, part).stated
