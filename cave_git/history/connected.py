"""Lets a review see two versions with their declared sources connected."""

from collections.abc import Sequence
from typing import NamedTuple

from cave_git.engine.review.items import BeliefChange, Item
from cave_git.errors import CaveError, InputError, Problem
from cave_git.git import settings
from cave_git.git.merged_tree import CONFLICT, MergedTree
from cave_git.git.repository import Repository, Version
from cave_git.git.settings import SourceEntry
from cave_git.language.sensitivity import Level
from cave_git.sources.declared import Stated
from cave_git.sources.pending import Connector, locator, pending_ids
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.text.snapshot import Snapshot

_UNREADABLE = Problem(
    "a source cannot be read here",
    "to see why, connect the sources",
    cli_hint="to see why, run: cave-git connect --check",
    code="bad-source",
)


class Merge(NamedTuple):
    indexes: list[Index]  # of our side, their side and the merge
    unreadable: list[Problem]  # why sources that each side can read cannot be read once merged


def indexes(
    repository: Repository, scratch: Scratch, old: Version, new: Version, ceiling: Level
) -> tuple[Index, Index]:
    """Raises InputError if a source has become unreadable, as the review would miss its edits."""
    connector = Connector(repository, scratch, [old, new])
    if problems := _quotable(connector.newly_unreadable(new, [old]), ceiling):
        prefix = f"{new.name}:" if new.commit else ""
        raise InputError(problem._replace(path=prefix + problem.path) for problem in problems)
    former, stated = connector.stated(old), connector.stated(new)
    before = connector.connected(old, former)
    after = connector.connected(new, stated, after=before)
    return _opened(scratch, before, former), _opened(scratch, after, stated, former)


def merge(
    repository: Repository,
    scratch: Scratch,
    versions: tuple[Version, Version, Version],
    merged: Snapshot,
    ceiling: Level,
) -> Merge:
    """Connect two sides and their merge. `versions` are the base, our side and their side."""
    _, ours, theirs = versions
    connector, tree = Connector(repository, scratch, versions), MergedTree(repository, *versions)
    version = Version("the merge", merged)
    stated = connector.stated_in(tree, _merged_entries(tree, ours, theirs))
    unreadable = connector.newly_unreadable(version, [ours, theirs], stated)
    our_sources, their_sources = connector.stated(ours), connector.stated(theirs)
    ours, theirs = (
        connector.connected(ours, our_sources),
        connector.connected(theirs, their_sources),
    )
    opened = [
        _opened(scratch, ours, our_sources),
        _opened(scratch, theirs, their_sources),
        _opened(scratch, connector.connected(version, stated, after=ours), stated, our_sources),
    ]
    return Merge(opened, _quotable(unreadable, ceiling))


def _merged_entries(tree: MergedTree, ours: Version, theirs: Version) -> Sequence[SourceEntry]:
    """If the settings conflict, as when each side appends an entry, both sides' entries count."""
    try:
        return ours._replace(settings_file=tree.file(settings.FILE)).sources
    except CaveError:
        return list({entry.name: entry for entry in (*theirs.sources, *ours.sources)}.values())


def _quotable(problems: list[Problem], ceiling: Level) -> list[Problem]:
    """Under a ceiling only the place is told, since a message may quote a hidden claim."""
    return [
        problem
        if ceiling is Level.RESTRICTED or problem.code == CONFLICT
        else _UNREADABLE.at(problem.path, problem.line)
        for problem in problems
    ]


def _opened(
    scratch: Scratch, version: Version, sources: Sequence[Stated], former: Sequence[Stated] = ()
) -> Index:
    index = scratch.past(version.files)
    index.surroundings.source_locator = locator(version.files, sources, former)
    return index


def without_catching_up(items: Sequence[Item], before: Index) -> list[Item]:
    """Leave out the rows that only record what the old version's sources said already."""
    pending = pending_ids(before.snapshot)

    def catches_up(item: Item) -> bool:
        if not isinstance(item, BeliefChange) or item.moved.old is None:
            return False
        return item.moved.old.id in pending and item.moved.old.claim == item.moved.new.claim

    return [item for item in items if not catches_up(item)]
