"""Reviews what changed in belief from one version to another."""

from collections.abc import Iterator

from cave_git.engine.review import compare
from cave_git.engine.review.items import (
    Drifted,
    Item,
    ItemKind,
    Review,
    Setting,
)
from cave_git.engine.review.series_changes import series_changes
from cave_git.errors import InputError
from cave_git.git import changes, other_files, settings, typed_notice
from cave_git.git.repository import Repository, Version
from cave_git.history import name_review
from cave_git.history.review_parts import (
    View,
    assembled,
    has_invariants,
    index_of,
    invariant_verdicts,
    new_forks,
    rewrites,
    shown,
    shown_pairs,
    views_of,
)
from cave_git.language.sensitivity import Level
from cave_git.store import queries
from cave_git.store.filters import names_in
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.store.store import Store
from cave_git.text.graph import Row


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
            return assembled(old, new, list(_settings(old, new)), ceiling, complete=True)
        if not has_sources:
            return compared(scratch.past(old.files), index_of(scratch, new))
        from cave_git.history import connected  # slow to import

        index_of(scratch, new)  # raises if its text cannot be read
        before, after = connected.indexes(repository, scratch, old, new, ceiling)
        found = compared(before, after)
        return found._replace(items=connected.without_catching_up(found.items, before))

    def compared(*indexes: Index) -> Review:
        changed = changes.between(*indexes)
        before, after = (index.narrowed(ceiling=ceiling) for index in indexes)
        typed_notice.give(after)
        added, removed = shown(after, changed.added), shown(before, changed.removed)
        edges = after.edges(parents=(edge.parent for edge in changed.added_edges))
        moved = series_changes(before, after, added, edges.intersection(changed.added_edges))
        edited = shown_pairs(before, after, changed.edited)
        touched = shown(after, changed.touched) + removed
        anchored = other_files.anchored(after, added)
        beliefs = name_review.with_names(before, after, added, compare.changes(after, moved))
        if anchored:
            from cave_git.history import confirmed_review  # most changes cite no file

            beliefs = confirmed_review.joined(after, list(beliefs))
        items: list[Item] = [
            *rewrites(before, after, changed),
            *_settings(old, new),
            *beliefs,
            *compare.verdicts(before, after, changed.touched),
            *invariant_verdicts((old, new), [before], after, changed.touched),
            *compare.disputes([before], after, touched),
            *new_forks([before], after, touched),
            *drifted(before, after, anchored),
        ]
        found = assembled(
            old, new, items, ceiling, complete=(added, removed, edited) == changed[:3]
        )
        return found._replace(
            views=views_of(view, after, items), newcomers=_newcomers(before, added)
        )

    def drifted(before: Store, after: Store, added: list[Row]) -> Iterator[Drifted]:
        if added or other_files.are_cited(after, paths):
            from cave_git.evidence.touched import touched

            for found in touched(repository, new, after, [(old, before)], paths, added):
                yield Drifted(ItemKind.DRIFT, *found)

    return repository.indexing(work, typed=True)


def _newcomers(old: Store, added: list[Row]) -> frozenset[str]:
    names = {name for row in added for name in names_in(row.claim)}
    return frozenset(names - queries.stored_names(old, names))


def _settings(old: Version, new: Version) -> Iterator[Setting]:
    """Compare settings by their effect, so that a comment or a spelt-out default is no change."""
    if has_invariants([old, new]):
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


def _setting_values(version: Version) -> dict[str, str]:
    try:
        return version.settings.scalars()
    except InputError:
        return {}
