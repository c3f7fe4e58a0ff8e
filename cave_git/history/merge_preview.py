"""Previews the merge of two commits, without writing to the repository."""

from collections.abc import Collection, Iterator, Sequence

from cave_git.engine.resolution import reasons
from cave_git.engine.review import compare
from cave_git.engine.review.items import (
    ATTENTION,
    BrokenSource,
    Dispute,
    Item,
    ItemKind,
    Review,
    Verdict,
)
from cave_git.engine.shapes import expects
from cave_git.errors import CaveError, InputError, Problem
from cave_git.git import changes
from cave_git.git.changes import Changes
from cave_git.git.repository import NOTHING, Repository, Version
from cave_git.history import name_review
from cave_git.history.review_parts import (
    View,
    assembled,
    index_of,
    invariant_verdicts,
    new_forks,
    rewrites,
    shown,
    shown_pairs,
    views_of,
)
from cave_git.language.sensitivity import Level
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.store.store import Store
from cave_git.text import merge
from cave_git.text.graph import Graph, Row
from cave_git.text.series import divergences
from cave_git.text.snapshot import Snapshot


def preview(
    repository: Repository,
    ours: Version,
    theirs: Version,
    *,
    ceiling: Level = Level.RESTRICTED,
    view: View | None = None,
) -> Review:
    """What merging two commits would bring about that is in neither alone."""
    try:
        base = repository.at(repository.merge_base(ours.name, theirs.name))
    except CaveError:
        base = NOTHING
    merged = _merged(repository, base, ours, theirs)

    def work(scratch: Scratch) -> Review:
        indexes = index_of(scratch, ours), index_of(scratch, theirs)
        union = scratch.past(merged)  # leaves out an id that has two contents
        apart, after = changes.between(*indexes), union.narrowed(ceiling=ceiling)
        judged, touched = [*indexes, union], apart.touched
        unreadable: list[Problem] = []
        if ours.sources or theirs.sources:
            from cave_git.history import connected  # slow to import

            versions = base, ours, theirs
            judged, unreadable = connected.merge(repository, scratch, versions, merged, ceiling)
            touched = [r for side in judged[:2] for r in changes.between(side, judged[2]).touched]
        conflicts = [(a, b) for a, b in apart.edited if not union.get([a.id])]
        for merge_index in {union, judged[2]} if conflicts else ():
            _fill_in(merge_index, indexes[0], [row for row, _ in conflicts])

        def items_up_to(level: Level) -> list[Item]:
            verdicts = _merge_verdicts((ours, theirs), judged, touched, level)
            sources = (BrokenSource(ItemKind.SOURCE, problem) for problem in unreadable)
            return [*_merge_items(indexes, union, apart, conflicts, level), *sources, *verdicts]

        items = items_up_to(ceiling)
        complete = shown(after, apart.touched) == shown(union, apart.touched)
        hides = any(store.narrowed(ceiling=ceiling).hides_rows() for store in (*indexes, union))
        every = items_up_to(Level.RESTRICTED) if hides else items
        return assembled(ours, theirs, items, ceiling, complete=complete)._replace(
            merge=True,
            views=views_of(view, after, items),
            hidden_attention=_for_a_person(every) > _for_a_person(items),
        )

    return repository.indexing(work, typed=True)


def _fill_in(union: Index, ours: Index, undecided: list[Row]) -> None:
    """One content of a conflict or the other will stay, so its absence must cause no finding."""
    rows = {row.id: row for row in undecided if not union.has(id=row.id)}
    union.insert(Graph(rows, ours.edges(parents=rows) | ours.edges(children=rows)))


def _merge_verdicts(
    versions: Sequence[Version], indexes: Sequence[Index], touched: Collection[Row], ceiling: Level
) -> list[Item]:
    """The violations of the merge, whose index comes last, that neither side has."""
    *sides, after = (index.narrowed(ceiling=ceiling) for index in indexes)
    violations = expects.check(after, expects.affected(touched)).violations
    for side in sides:
        violations = expects.not_in(side, violations)
    return [
        *(Verdict(ItemKind.VIOLATION, violation) for violation in violations),
        *invariant_verdicts(versions, sides, after, touched),
    ]


def _merge_items(
    indexes: tuple[Index, Index],
    union: Index,
    apart: Changes,
    conflicts: list[tuple[Row, Row]],
    ceiling: Level,
) -> list[Item]:
    sides = [index.narrowed(ceiling=ceiling) for index in indexes]
    after = union.narrowed(ceiling=ceiling)
    undecided = {row.id for row, _ in conflicts}
    lost = (
        rewrite
        for index, side in zip(indexes, sides, strict=True)
        for rewrite in rewrites(side, after, changes.between(index, union))
        if rewrite.old.id not in undecided
        and not (rewrite.under and rewrite.under[0].id in undecided)
    )
    touched = shown(after, apart.touched)
    return [
        *(Dispute(ItemKind.CONFLICT, pair) for pair in shown_pairs(sides[0], sides[1], conflicts)),
        *dict.fromkeys(lost),
        *_divergences(union, after, apart),
        *compare.disputes(sides, after, touched),
        *new_forks(sides, after, touched),
        *name_review.old_names(sides, after, touched),
    ]


def _for_a_person(items: list[Item]) -> int:
    return sum(item.kind in ATTENTION for item in items)


def _merged(repository: Repository, base: Version, ours: Version, theirs: Version) -> Snapshot:
    """The files as git would leave them. It calls the driver only where both sides differ."""
    files = Snapshot(ours.files)
    ours_changed = set(base.files.changed(ours.files))
    for path in set(base.files.changed(theirs.files)).intersection(files.changed(theirs.files)):
        if path in ours_changed:
            ancestor, one, other = (version.files.text(path) for version in (base, ours, theirs))
            result = merge.merge(ancestor, one, other, merge.Mode.UNION)
            if result.faults:
                places = {"ours": f"{ours.name}:{path}", "theirs": f"{theirs.name}:{path}"}
                raise InputError(p._replace(path=places[p.path]) for p in result.faults)
            if result.forks:  # conflict markers cannot be read, but the union of two files can
                files[f"{theirs.name}:{path}"] = theirs.files[path]
            else:
                files[path] = repository.file(result.text)
        elif path in theirs.files:
            files[path] = theirs.files[path]
        else:
            del files[path]
    return files


def _divergences(union: Store, visible: Store, apart: Changes) -> Iterator[Dispute]:
    """The series that both sides changed. Hidden rows count, so no older row passes as current."""
    ours, theirs = (
        list(union.rows(id=[row.id for row in rows], among="stated"))
        for rows in (apart.removed, apart.added)
    )
    current = union.latest(row.claim.key for row in ours)
    for divergence in divergences(ours, theirs, lambda _: current.values()):
        if shown(visible, divergence) == list(divergence):
            yield Dispute(
                ItemKind.DIVERGENCE,
                divergence[:2],
                divergence.current,
                reasons.later(divergence.current.claim),
            )
