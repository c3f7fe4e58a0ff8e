"""Judges one version of the knowledge against its parents. It changes nothing."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from cave_git.engine.shapes import expects
from cave_git.errors import InputError, Problem
from cave_git.git import changes
from cave_git.git.changes import Changes
from cave_git.git.original_rows import first_committed
from cave_git.git.repository import KNOWLEDGE, Repository, Version
from cave_git.git.settings import Settings
from cave_git.language import ids
from cave_git.language.periods import DAY
from cave_git.language.sensitivity import level_of
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.text import reader, writer
from cave_git.text.graph import Row


class Kind(StrEnum):
    SETTINGS = "settings"
    SYNTAX = "syntax"
    LAYOUT = "layout"
    REMOVED = "removed"
    EDITED = "edited"
    SHAPE = "shape"
    FUTURE = "future"
    SENSITIVITY = "sensitivity"
    UNDERIVED = "underived"
    DIVERGENCE = "divergence"


class Finding(NamedTuple):
    kind: Kind
    problem: Problem
    about: tuple[str, ...] = ()  # a row's id, an edge, a violation's identity, or a line's text
    row: str | None = None  # the id of the row at the problem's line, unless that row is gone
    was: Row | None = None  # a lost or edited row, as the parent has it
    commit: str | None = None  # the one at fault, where commits are judged

    @property
    def key(self) -> tuple[str, ...]:
        """The same for the same fault, wherever its line has moved."""
        return self.kind, *self.about


class _Parent(NamedTuple):
    version: Version
    store: Index
    changes: Changes


def judge(repository: Repository, version: Version, parents: Sequence[Version]) -> list[Finding]:
    """The findings on a commit that is about to be made, under its own settings."""
    settings, findings = settings_of(version)
    is_stricter = settings.require_derived and not settings_of(parents[0])[0].require_derived
    if not is_stricter and not any(version.files.changed(parent.files) for parent in parents):
        return findings

    def work(scratch: Scratch) -> list[Finding]:
        olds = [(parent, scratch.past(parent.files)) for parent in parents]
        new, found = read(scratch, version, parents)
        if new is None:
            return found
        return found + compare(repository, version, new, olds, settings) + underived(new, settings)

    return findings + repository.indexing(work)


def settings_of(version: Version) -> tuple[Settings, list[Finding]]:
    try:
        return version.settings, []
    except InputError as error:
        return Settings(), [Finding(Kind.SETTINGS, p, (p.message,)) for p in error.problems]


def read(
    scratch: Scratch, version: Version, parents: Sequence[Version]
) -> tuple[Index | None, list[Finding]]:
    """The version's index, if its text can be read, and what is wrong with that text."""
    try:
        index = scratch.at(version.files, keep=True)
    except InputError as error:
        return None, [Finding(Kind.SYNTAX, p, (p.message, p.text or "")) for p in error.problems]
    return index, list(_layout(index, parents))


def compare(
    repository: Repository,
    version: Version,
    new: Index,
    olds: Sequence[tuple[Version, Index]],
    settings: Settings,
) -> list[Finding]:
    """The findings on what the rows of `new` lose and bring, against every parent."""
    parents = [_Parent(parent, old, changes.between(old, new)) for parent, old in olds]
    lost: dict[tuple[str, ...], Finding] = {}
    for parent in parents:
        since = f" --from {parent.version.name}" if version.commit else ""
        hint = f"run: cave-git repair{since}"
        for finding in (
            *_removed(new, parent, hint),
            *_edited(repository, new, parent, parents, hint),
        ):
            lost.setdefault(finding.key, finding)
    found = [*lost.values(), *_violations(new, parents), *_new_rows(version, parents, settings)]
    return located(found, new)


def underived(index: Index, settings: Settings) -> list[Finding]:
    if not settings.require_derived:
        return []
    from cave_git.gate.derived_check import problems

    found = [
        Finding(Kind.UNDERIVED, problem.at(KNOWLEDGE, 1, problem.text), (problem.message,), id)
        for problem, id in problems(index)
    ]
    return located(found, index)


def located(findings: Sequence[Finding], index: Index) -> list[Finding]:
    """Each finding about a row, at the line where this index's text has that row."""
    places = index.snapshot.locate({finding.row for finding in findings if finding.row})
    return [
        finding._replace(problem=finding.problem.at(*place, finding.problem.text))
        if (place := places.get(finding.row or ""))
        else finding
        for finding in findings
    ]


def _layout(new: Index, parents: Sequence[Version]) -> Iterator[Finding]:
    """Each file is judged by itself."""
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


def _removed(new: Index, parent: _Parent, hint: str) -> Iterator[Finding]:
    name, lost = parent.version.name, parent.changes
    gone = {row.id for row in lost.removed}
    were = parent.store.snapshot.locate(gone)
    problem = Problem(f"a row of {name} is gone; history only grows", hint)
    for row in lost.removed:
        place = were.get(row.id, (KNOWLEDGE, 1))
        yield Finding(Kind.REMOVED, problem.at(*place, row.claim.body()), (row.id,), was=row)
    edges = [edge for edge in lost.removed_edges if gone.isdisjoint(edge)]
    children = new.get(edge.child for edge in edges)
    for edge in edges:
        message = f"the {edge.role} line that {name} has under this row is gone"
        text = children[edge.child].claim.body(edge.role)
        yield Finding(Kind.REMOVED, _unplaced(message, hint, text), edge, edge.parent)


def _edited(
    repository: Repository, new: Index, parent: _Parent, parents: list[_Parent], hint: str
) -> Iterator[Finding]:
    """An edit is how an id with two contents gets back to one, and so some must pass.

    In a merge: the id keeps another parent's content, and this parent's lives on under a new id.
    Otherwise: the row goes back to what it was when it was first committed.
    """
    edited, commit = parent.changes.edited, parent.version.commit
    if not edited or not commit:
        return
    changed = [now.id for _, now in edited]
    if len(parents) > 1:
        again = {row.claim for row in parent.changes.added}
        kept = {row for other in parents for row in other.store.get(changed).values()}
        allowed = {now for was, now in edited if now in kept and was.claim in again}
    else:
        originals = first_committed(repository, commit, changed).values()
        allowed = {row.spelled(new.vocabulary) for row in originals}
    for was, now in edited:
        if now not in allowed:
            before, after = (" ".join(row.claim.lines()) for row in (was, now))
            message = f"a row was edited; in {parent.version.name} it is: {before}"
            problem = _unplaced(message, hint, after)
            yield Finding(Kind.EDITED, problem, (now.id,), now.id, was)


def _violations(new: Index, parents: list[_Parent]) -> Iterator[Finding]:
    first = parents[0].changes
    violations = expects.check(new, expects.affected(first.touched)).violations
    for parent in parents:
        violations = expects.not_in(parent.store, violations)
    for violation, id in zip(violations, expects.culprits(violations, first.added), strict=True):
        yield Finding(Kind.SHAPE, violation.problem().at(KNOWLEDGE, 1), violation.identity, id)


def _new_rows(version: Version, parents: list[_Parent], settings: Settings) -> Iterator[Finding]:
    rows = parents[0].changes.added
    for parent in parents[1:]:
        absent = {row.id for row in parent.changes.added}
        rows = [row for row in rows if row.id in absent]
    newest = (ids.milliseconds(id) for parent in parents if (id := parent.store.newest()))
    horizon = max([ids.now(), *newest]) + DAY
    ceiling = settings.max_sensitivity
    rewrite = (
        "no later commit can undo this; stop at this one with git rebase -i, delete the row,"
        " and run: git commit --all --amend --no-verify"
    )
    for row in rows:
        if ids.milliseconds(row.id) > horizon:
            message = f"the id is dated {ids.timestamp(row.id)}, which would outrank all until then"
            hint = f"set the clock right, delete the ;@ line above and {reader.RUN_FMT}"
            problem = _unplaced(message, rewrite if version.commit else hint)
            yield Finding(Kind.FUTURE, problem, (row.id,), row.id)
        if (level := level_of(row.claim.tags)) > ceiling:
            message = f"the row is {level}, and max-sensitivity is {ceiling}"
            hint = "delete it and its ;@ line before it becomes history"
            problem = _unplaced(message, rewrite if version.commit else hint)
            yield Finding(Kind.SENSITIVITY, problem, (row.id,), row.id)


def _unplaced(message: str, hint: str, text: str | None = None) -> Problem:
    """A problem whose line `located` has yet to find."""
    return Problem(message, hint).at(KNOWLEDGE, 1, text)
