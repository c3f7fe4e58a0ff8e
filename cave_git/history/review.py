"""Reviews one version against another, or the merge of two. Neither writes to the repository."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from cave_git.batching import batches
from cave_git.engine import judgements
from cave_git.engine.resolution import reasons
from cave_git.engine.review import compare
from cave_git.engine.review.items import (
    ATTENTION,
    BrokenSource,
    Dispute,
    Drifted,
    Item,
    ItemKind,
    Review,
    Rewrite,
    Setting,
    Side,
    Verdict,
    loosens,
    rows_of,
)
from cave_git.engine.review.masking import masked
from cave_git.engine.review.series_changes import series_changes
from cave_git.engine.shapes import expects
from cave_git.errors import CaveError, InputError, Problem
from cave_git.git import changes, other_files, settings, typed_notice
from cave_git.git.changes import Changes
from cave_git.git.repository import NOTHING, Repository, Version, usable_invariants
from cave_git.history import name_review
from cave_git.language.sensitivity import Level
from cave_git.store import queries
from cave_git.store.filters import names_in
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.store.store import Store
from cave_git.text import merge
from cave_git.text.graph import Graph, Row
from cave_git.text.series import divergences
from cave_git.text.snapshot import Snapshot

#: Gives rows as the caller will show them, by id, while their store is open.
View: TypeAlias = Callable[[Store, Iterable[Row]], Mapping[str, Any]]


def review(
    repository: Repository,
    old: Version,
    new: Version,
    *,
    ceiling: Level = Level.RESTRICTED,
    view: View | None = None,
) -> Review:
    """What changed in belief from `old` to `new`, as far as rows up to the ceiling show it.

    Each version is taken as it would be with its declared sources connected.
    """
    has_sources = bool(old.sources or new.sources)
    paths = other_files.changed(repository, old, new)

    def work(scratch: Scratch) -> Review:
        if not (
            has_sources or old.files.changed(new.files) or other_files.matter(scratch, new, paths)
        ):
            return _review(old, new, list(_settings(old, new)), ceiling, complete=True)
        if not has_sources:
            return compared(scratch.past(old.files), _index(scratch, new))
        from cave_git.history import connected  # slow to import

        _index(scratch, new)  # raises if its text cannot be read
        before, after = connected.indexes(repository, scratch, old, new, ceiling)
        found = compared(before, after)
        return found._replace(items=connected.without_catching_up(found.items, before))

    def compared(*indexes: Index) -> Review:
        changed = changes.between(*indexes)
        before, after = (index.narrowed(ceiling=ceiling) for index in indexes)
        typed_notice.give(after)
        added, removed = _shown(after, changed.added), _shown(before, changed.removed)
        edges = after.edges(parents=(edge.parent for edge in changed.added_edges))
        moved = series_changes(before, after, added, edges.intersection(changed.added_edges))
        edited = _shown_pairs(before, after, changed.edited)
        touched = _shown(after, changed.touched) + removed
        items: list[Item] = [
            *_rewrites(before, after, changed),
            *_settings(old, new),
            *name_review.with_names(before, after, added, compare.changes(after, moved)),
            *compare.verdicts(before, after, changed.touched),
            *_invariant_verdicts((old, new), [before], after, changed.touched),
            *compare.disputes([before], after, touched),
            *_forks([before], after, touched),
            *drifted(before, after, other_files.anchored(after, added)),
        ]
        found = _review(old, new, items, ceiling, complete=(added, removed, edited) == changed[:3])
        return found._replace(views=_views(view, after, items), newcomers=_newcomers(before, added))

    def drifted(before: Store, after: Store, added: list[Row]) -> Iterator[Drifted]:
        if added or other_files.are_cited(after, paths):
            from cave_git.evidence.touched import touched

            for found in touched(repository, new, after, [(old, before)], paths, added):
                yield Drifted(ItemKind.DRIFT, *found)

    return repository.indexing(work, typed=True)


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
        indexes = _index(scratch, ours), _index(scratch, theirs)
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
        complete = _shown(after, apart.touched) == _shown(union, apart.touched)
        hides = any(store.narrowed(ceiling=ceiling).hides_rows() for store in (*indexes, union))
        every = items_up_to(Level.RESTRICTED) if hides else items
        return _review(ours, theirs, items, ceiling, complete=complete)._replace(
            merge=True,
            views=_views(view, after, items),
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
        *_invariant_verdicts(versions, sides, after, touched),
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
    rewrites = (
        rewrite
        for index, side in zip(indexes, sides, strict=True)
        for rewrite in _rewrites(side, after, changes.between(index, union))
        if rewrite.old.id not in undecided
        and not (rewrite.under and rewrite.under[0].id in undecided)
    )
    touched = _shown(after, apart.touched)
    return [
        *(Dispute(ItemKind.CONFLICT, pair) for pair in _shown_pairs(sides[0], sides[1], conflicts)),
        *dict.fromkeys(rewrites),
        *_divergences(union, after, apart),
        *compare.disputes(sides, after, touched),
        *_forks(sides, after, touched),
        *name_review.old_names(sides, after, touched),
    ]


def _newcomers(old: Store, added: list[Row]) -> frozenset[str]:
    names = {name for row in added for name in names_in(row.claim)}
    return frozenset(names - queries.stored_names(old, names))


def _for_a_person(items: list[Item]) -> int:
    return sum(item.kind in ATTENTION for item in items)


def _views(view: View | None, store: Store, items: list[Item]) -> Mapping[str, Any]:
    return view(store, (row for item in items for row in rows_of(item, cited=True))) if view else {}


def _review(
    old: Version, new: Version, items: list[Item], ceiling: Level, *, complete: bool
) -> Review:
    order = {kind: n for n, kind in enumerate(ItemKind)}
    items = sorted(map(masked, items), key=lambda item: (not loosens(item), order[item.kind]))
    return Review(Side(old.name, old.commit), Side(new.name, new.commit), items, ceiling, complete)


def _index(scratch: Scratch, version: Version) -> Index:
    """Index a version. A problem in a commit gets a path such as `main:knowledge.cave`."""
    try:
        return scratch.at(version.files, keep=not version.commit)
    except InputError as error:
        prefix = f"{version.name}:" if version.commit else ""
        raise InputError(p._replace(path=prefix + p.path) for p in error.problems) from None


def _shown(store: Store, rows: Iterable[Row]) -> list[Row]:
    """Those of the rows that the store has, and shows."""
    shown: list[Row] = []
    for batch in batches(rows):
        ids = store.ids(id=[row.id for row in batch])
        shown += (row for row in batch if row.id in ids)
    return shown


def _shown_pairs(old: Store, new: Store, pairs: list[tuple[Row, Row]]) -> list[tuple[Row, Row]]:
    """One content of an id gives the other away, so both are shown or neither is."""
    shown = set(_shown(new, _shown(old, [was for was, _ in pairs])))
    return [pair for pair in pairs if pair[0] in shown]


def _rewrites(old: Store, new: Store, changed: Changes) -> Iterator[Rewrite]:
    yield from (Rewrite(ItemKind.REMOVED, row) for row in _shown(old, changed.removed))
    gone = {row.id for row in changed.removed}
    edges = [edge for edge in changed.removed_edges if gone.isdisjoint(edge)]
    ends = old.get(id for edge in edges for id in (edge.parent, edge.child))
    for parent, role, child in edges:
        if parent in ends and child in ends:
            yield Rewrite(ItemKind.REMOVED, ends[child], under=(ends[parent], role))
    yield from (Rewrite(ItemKind.EDITED, *pair) for pair in _shown_pairs(old, new, changed.edited))


def _settings(old: Version, new: Version) -> Iterator[Setting]:
    """Compare settings by their effect, so that a comment or a spelt-out default is no change."""
    if _has_invariants([old, new]):
        from cave_git.history import invariant_review

        yield from invariant_review.changes(old, new)
    before, after = _setting_values(old), _setting_values(new)
    if before and after:
        for name, value in before.items():
            if after[name] != value:
                yield Setting(ItemKind.SETTING, name, value, after[name])
    elif len({file and file.digest for file in (old.settings_file, new.settings_file)}) > 1:
        states = ("valid" if values else "invalid" for values in (before, after))
        yield Setting(ItemKind.SETTING, settings.FILE, *states)


def _has_invariants(versions: Sequence[Version]) -> bool:
    """Only a team that has some pays for importing the code that checks them."""
    return bool(usable_invariants(*versions))


def _invariant_verdicts(
    versions: Sequence[Version], olds: Sequence[Store], new: Store, touched: Collection[Row]
) -> Iterator[Item]:
    if _has_invariants(versions):
        from cave_git.history import invariant_review

        yield from invariant_review.verdicts(versions, olds, new, touched)


def _setting_values(version: Version) -> dict[str, str]:
    try:
        return version.settings.scalars()
    except InputError:
        return {}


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


def _forks(olds: Sequence[Store], new: Store, rows: Collection[Row]) -> Iterator[Dispute]:
    """The new supersession forks. Each lists the superseded claim and then its rival successors."""
    found = judgements.forks(new, changed=rows)
    known = {(f.row, *f.successors) for old in olds if found for f in judgements.forks(old)}
    for fork in found:
        if (rivals := (fork.row, *fork.successors)) not in known:
            yield Dispute(ItemKind.FORK, rivals)


def _divergences(union: Store, visible: Store, apart: Changes) -> Iterator[Dispute]:
    """The series that both sides changed. Hidden rows count, so no older row passes as current."""
    ours, theirs = (
        list(union.rows(id=[row.id for row in rows], among="stated"))
        for rows in (apart.removed, apart.added)
    )
    current = union.latest(row.claim.key for row in ours)
    for divergence in divergences(ours, theirs, lambda _: current.values()):
        if _shown(visible, divergence) == list(divergence):
            yield Dispute(
                ItemKind.DIVERGENCE,
                divergence[:2],
                divergence.current,
                reasons.later(divergence.current.claim),
            )
