"""Judges a commit that is about to be made against its parents. It changes nothing."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from cave_git.engine import shapes
from cave_git.errors import InputError, Problem
from cave_git.git import changes
from cave_git.git.changes import Changes
from cave_git.git.repository import KNOWLEDGE, PATHS, Repository, Version
from cave_git.git.settings import Settings
from cave_git.language import ids
from cave_git.language.periods import DAY
from cave_git.language.sensitivity import level_of
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.text import blocks, reader, writer
from cave_git.text.graph import Row

_REPAIR = "run: cave-git repair"


class Kind(StrEnum):
    SETTINGS = "settings"
    SYNTAX = "syntax"
    LAYOUT = "layout"
    REMOVED = "removed"
    EDITED = "edited"
    SHAPE = "shape"
    FUTURE = "future"
    SENSITIVITY = "sensitivity"


class Finding(NamedTuple):
    kind: Kind
    problem: Problem
    about: tuple[str, ...] = ()  # a row's id, an edge, or a violation's identity


class _Parent(NamedTuple):
    version: Version
    store: Index
    changes: Changes


def judge(
    repository: Repository,
    version: Version,
    parents: Sequence[Version],
    settings: Settings | None = None,
) -> list[Finding]:
    """The version's own settings apply, unless others are given."""
    findings = []
    try:
        limits = settings or version.settings
    except InputError as error:
        findings, limits = [Finding(Kind.SETTINGS, p) for p in error.problems], Settings()
    if not any(version.files.changed(parent.files) for parent in parents):
        return findings
    return findings + repository.indexing(
        lambda scratch: list(_judge(repository, scratch, version, parents, limits))
    )


def _judge(
    repository: Repository,
    scratch: Scratch,
    version: Version,
    versions: Sequence[Version],
    settings: Settings,
) -> Iterator[Finding]:
    olds = [scratch.past(parent.files) for parent in versions]
    try:
        new = scratch.at(version.files, keep=not version.commit)
        yield from _layout(new, versions)
    except InputError as error:
        yield from (Finding(Kind.SYNTAX, problem) for problem in error.problems)
        return
    parents = [
        _Parent(v, old, changes.between(old, new)) for v, old in zip(versions, olds, strict=True)
    ]
    losses = (f for parent in parents for f in _losses(repository, new, parent, parents))
    yield from {(finding.kind, finding.about): finding for finding in losses}.values()
    yield from _violations(new, parents)
    yield from _new_rows(new, parents, settings)


def _layout(new: Index, parents: Sequence[Version]) -> Iterator[Finding]:
    files = new.snapshot
    for path in sorted({path for p in parents for path in files.changed(p.files)} & files.keys()):
        file = files[path]
        if file.data != file.text:
            message, line = "the file has a byte-order mark or CRLF line endings", 1
        elif not new.is_canonical(path):
            line = writer.first_difference(file.text, reader.read(path, file.text).graph) or 1
            message = "the file is not in the canonical layout from here on"
        else:
            continue
        yield Finding(Kind.LAYOUT, Problem(message, reader.RUN_FMT).at(path, line), (path,))


def _losses(
    repository: Repository, new: Index, parent: _Parent, parents: list[_Parent]
) -> Iterator[Finding]:
    name, lost = parent.version.name, parent.changes
    gone = {row.id for row in lost.removed}
    edges = [edge for edge in lost.removed_edges if gone.isdisjoint(edge)]
    were = parent.store.snapshot.locate([*gone, *(edge.parent for edge in edges)])
    for row in lost.removed:
        problem = Problem(f"a row of {name} is gone; history only grows", _REPAIR)
        place = were.get(row.id, (KNOWLEDGE, 1))
        yield Finding(Kind.REMOVED, problem.at(*place, row.claim.body()), (row.id,))
    for edge in edges:
        message = f"the {edge.role} line that {name} has under this row is gone"
        child = new.get([edge.child])[edge.child].claim.body(edge.role)
        place = were.get(edge.parent, (KNOWLEDGE, 1))
        yield Finding(Kind.REMOVED, Problem(message, _REPAIR).at(*place, child), edge)
    edited = [pair for pair in lost.edited if not _is_mended(repository, *pair, parent, parents)]
    places = new.snapshot.locate([row.id for row, _ in edited])
    for was, now in edited:
        problem = Problem(f"a row was edited; in {name} it is: {was.claim}", _REPAIR)
        place = places.get(now.id, (KNOWLEDGE, 1))
        yield Finding(Kind.EDITED, problem.at(*place, now.claim.body()), (now.id,))


def _is_mended(
    repository: Repository, was: Row, now: Row, parent: _Parent, parents: list[_Parent]
) -> bool:
    """An edit is how an id with two contents gets back to one, and so some must pass.

    In a merge: the id keeps another parent's content, and this parent's lives on under a new id.
    Otherwise: the row goes back to what it was when it was first committed.
    """
    if len(parents) > 1:
        kept = any(other.store.get([now.id]).get(now.id) == now for other in parents)
        return kept and any(row.claim == was.claim for row in parent.changes.added)
    return first_committed(repository, parent.version, now.id) == now


def first_committed(repository: Repository, version: Version, id: str) -> Row | None:
    """A row as it stood in the oldest ancestor that has it."""
    if version.commit is None:
        return None
    commits = repository.git.text("log", "--format=%H", f"-S{id}", version.commit, "--", *PATHS)
    for file in repository.at(commits.split()[-1]).files.values() if commits else ():
        block = blocks.around(file.text, blocks.offsets(file.text, [id]).values())
        if row := reader.read("", block).graph.rows.get(id):
            return row
    return None


def _violations(new: Index, parents: list[_Parent]) -> Iterator[Finding]:
    first = parents[0].changes
    violations = shapes.check(new, shapes.affected(first.touched)).violations
    for parent in parents:
        violations = shapes.not_in(parent.store, violations)
    places = new.snapshot.locate(shapes.culprits(violations, first.added))
    problems = shapes.located(violations, first.added, places)
    for violation, problem in zip(violations, problems, strict=True):
        yield Finding(Kind.SHAPE, problem, violation.identity)


def _new_rows(new: Index, parents: list[_Parent], settings: Settings) -> Iterator[Finding]:
    rows = parents[0].changes.added
    for parent in parents[1:]:
        absent = {row.id for row in parent.changes.added}
        rows = [row for row in rows if row.id in absent]
    newest = (ids.milliseconds(id) for parent in parents if (id := parent.store.newest()))
    horizon = max([ids.now(), *newest]) + DAY
    ceiling = settings.max_sensitivity
    found = []
    for row in rows:
        if ids.milliseconds(row.id) > horizon:
            message = f"the id is dated {ids.timestamp(row.id)}, which would outrank all until then"
            hint = f"set the clock right, delete the ;@ line above and {reader.RUN_FMT}"
            found.append((Kind.FUTURE, Problem(message, hint), row))
        if (level := level_of(row.claim.tags)) > ceiling:
            message = f"the row is {level}, and max-sensitivity is {ceiling}"
            hint = "delete it and its ;@ line before it becomes history, then run: git add"
            found.append((Kind.SENSITIVITY, Problem(message, hint), row))
    places = new.snapshot.locate([row.id for _, _, row in found])
    for kind, problem, row in found:
        yield Finding(kind, problem.at(*places.get(row.id, (KNOWLEDGE, 1))), (row.id,))
