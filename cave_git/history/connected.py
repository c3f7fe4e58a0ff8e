"""Lets a review see two versions with their declared sources connected."""

from collections.abc import Sequence

from cave_git.engine.review.items import BeliefChange, Item
from cave_git.errors import InputError, Problem
from cave_git.git import settings
from cave_git.git.merged_tree import MergedTree
from cave_git.git.repository import Repository, Version
from cave_git.language.sensitivity import Level
from cave_git.sources.declared import Stated
from cave_git.sources.pending import Connector, locator, pending_ids
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.text.snapshot import Snapshot

_UNREADABLE = Problem(
    "a source cannot be read here", "to see why, run: cave-git connect --check", code="bad-source"
)


def indexes(
    repository: Repository, scratch: Scratch, old: Version, new: Version, ceiling: Level
) -> tuple[Index, Index]:
    """Raises InputError if a source has become unreadable, as the review would miss its edits."""
    connector = Connector(repository, scratch)
    if problems := connector.newly_unreadable(new, [old]):
        if ceiling < Level.RESTRICTED:  # a message may quote a claim that is hidden
            problems = [_UNREADABLE.at(problem.path, problem.line) for problem in problems]
        prefix = f"{new.name}:" if new.commit else ""
        raise InputError(problem._replace(path=prefix + problem.path) for problem in problems)
    before = connector.connected(old, connector.stated(old))
    after = connector.connected(new, connector.stated(new), after=before)
    return _opened(scratch, before, connector.stated(old)), _opened(
        scratch, after, connector.stated(new)
    )


def merge_indexes(
    repository: Repository, scratch: Scratch, versions: Sequence[Version], merged: Snapshot
) -> list[Index]:
    """Connect our side, their side and their merge. `versions` are the base and the two sides."""
    connector, tree = Connector(repository, scratch), MergedTree(repository, *versions)
    sides = [connector.connected(side, connector.stated(side)) for side in versions[1:]]
    merge = Version("the merge", merged, tree.file(settings.FILE))
    stated = connector.stated_in(tree, merge.sources or sides[0].sources)
    merge = connector.connected(merge, stated, after=sides[0])
    opened = [_opened(scratch, side, connector.stated(side)) for side in sides]
    return [*opened, _opened(scratch, merge, stated)]


def _opened(scratch: Scratch, version: Version, sources: Sequence[Stated]) -> Index:
    index = scratch.past(version.files)
    index.source_locator = locator(version.files, sources)
    return index


def without_catching_up(items: Sequence[Item], before: Index) -> list[Item]:
    """Leave out the rows that only record what the old version's sources said already."""
    pending = pending_ids(before.snapshot)

    def catches_up(item: Item) -> bool:
        if not isinstance(item, BeliefChange) or item.moved.old is None:
            return False
        return item.moved.old.id in pending and item.moved.old.claim == item.moved.new.claim

    return [item for item in items if not catches_up(item)]
