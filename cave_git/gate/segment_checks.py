"""What git passes over in silence when the knowledge is in several files."""

from collections.abc import Iterator, Sequence

from cave_git.errors import Problem, Severity
from cave_git.gate.verdict import Finding, Kind, settings_of
from cave_git.git import changes
from cave_git.git.pathspecs import pasteable
from cave_git.git.repository import SEGMENTS, Repository, Version, is_knowledge, merging_heads
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.text.series import divergences


def untracked(repository: Repository) -> list[Problem]:
    """`git commit -a` leaves a new segment out."""
    if not (repository.root / SEGMENTS).is_dir():
        return []
    message = "git does not track this file, so its rows are not in the commit"
    note = Problem(message, f"run: git add {pasteable(repository, [SEGMENTS])}", Severity.NOTE)
    paths = repository.git.entries("ls-files", "--others", "--", SEGMENTS)
    return [note.at(path, 0) for path in paths if is_knowledge(path)]


def diverged(
    repository: Repository, version: Version, parents: Sequence[Version]
) -> tuple[list[Problem], list[Finding]]:
    """The beliefs that the two sides of a merge moved in different files, where no driver looks.

    They are notes, or findings if `on-divergence` says so. Only git's own commit of a merge
    is stopped, so that a person who has seen them can make it.
    """
    is_automatic = merging_heads() and not (repository.git_dir / "MERGE_HEAD").exists()
    if not is_automatic or len(version.files) < 2:
        return [], []

    def work(scratch: Scratch) -> list[Problem]:
        ours, *others, merged = (scratch.past(each.files) for each in (*parents, version))
        return [problem for theirs in others for problem in _between(ours, theirs, merged)]

    notes = repository.indexing(work)
    if settings_of(version)[0].on_divergence != "conflict":
        return notes, []
    hint = 'on-divergence is "conflict": append the decision with cave-git add, and commit'
    problems = (note._replace(hint=hint, severity=Severity.ERROR) for note in notes)
    return [], [Finding(Kind.DIVERGENCE, problem) for problem in problems]


def _between(ours: Index, theirs: Index, merged: Index) -> Iterator[Problem]:
    apart = changes.between(ours, theirs)
    mine, others = (
        merged.get(r.id for r in rows).values() for rows in (apart.removed, apart.added)
    )
    found = divergences(mine, others, lambda _: merged.latest(r.claim.key for r in mine).values())
    places = merged.snapshot.locate({row.id for divergence in found for row in divergence})
    for a, b, current in found:
        if places[a.id][0] != places[b.id][0]:
            sides = {"ours:   ": a, "theirs: ": b, "current:": current}
            lines = (f"\n  {side} {row.claim.body()}" for side, row in sides.items())
            note = Problem("both sides changed one belief" + "".join(lines), None, Severity.NOTE)
            yield note.at(*places[current.id])
