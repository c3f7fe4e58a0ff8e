"""The gate over commits that exist already. Each is checked, and the last says what stands."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

from cave_git import progress
from cave_git.errors import CaveError, Problem
from cave_git.gate.candidate import Candidate, Stage, valid_settings
from cave_git.gate.checks import CHECKS
from cave_git.gate.checks.base import Check
from cave_git.gate.checks.drift import NoNewDrift
from cave_git.gate.finding import Finding
from cave_git.git import objects, settings
from cave_git.git.repository import (
    KNOWLEDGE,
    NOTHING,
    PATHS,
    SEGMENTS,
    SYMLINK,
    Repository,
    Version,
    usable_invariants,
)
from cave_git.store.scratch import Scratch

#: What each check has found so far, oldest first, with the commit at fault.
_Blamed: TypeAlias = dict[Check, list[Finding]]
_At: TypeAlias = Callable[[str], Version]


class Range(NamedTuple):
    """The commits that `tip` has and `base` lacks, under the settings of `base`."""

    base: str | None  # None for the whole history, with each commit under its own settings
    tip: str
    accepted: Sequence[str] = ()  # more commits to leave out, as arguments of `git rev-list`
    ref: str | None = None  # where the tip is being pushed to


class Verdict(NamedTuple):
    commits: int
    findings: list[Finding]
    notes: list[Problem]


def parse(repository: Repository, revisions: str) -> Range:
    """Read `A..B`, `A...B` or `B`. An A of zeros is how hosts say that the branch is new."""
    *base, tip = (name or "HEAD" for name in re.split(r"\.\.\.?", revisions, maxsplit=1))
    start = repository.resolve(base[0]) if base and not is_null(base[0]) else None
    return Range(start, repository.resolve(tip))


def is_null(oid: str) -> bool:
    return len(oid) >= 40 and not oid.strip("0")


def check(repository: Repository, range: Range) -> Verdict:
    history = _history(repository, range)
    # A commit is mostly the next one's parent, and its text is big.
    at = lru_cache(maxsize=4)(repository.at_commit)
    found = [*_faults(repository, at, range, history), *_drift(repository, at, range, history)]
    notes = [one.problem for one in found if not one.fails]
    return Verdict(len(history), [one for one in found if one.fails], notes)


def _starts(history: dict[str, list[str]]) -> list[str]:
    """List the commits that a range grew from, the latest first."""
    parents = (parent for own in reversed(history.values()) for parent in own)
    return list(dict.fromkeys(parent for parent in parents if parent not in history))


def _drift(
    repository: Repository, at: _At, range: Range, history: dict[str, list[str]]
) -> list[Finding]:
    """Compare the tip with the commits that the range grew from."""
    if not history:
        return []
    starts = [at(commit) for commit in _starts(history)] or [NOTHING]
    limits = valid_settings(at(range.base)) if range.base else None
    version = at(range.tip)

    def find(scratch: Scratch) -> list[Finding]:
        tip = Candidate(repository, Stage.TIP, version, starts, limits, scratch)
        return [*tip.located(NoNewDrift().find(tip))]

    return repository.indexing(find)


def _faults(
    repository: Repository, at: _At, range: Range, history: dict[str, list[str]]
) -> list[Finding]:
    base = at(range.base) if range.base else NOTHING
    changes = _changes(repository, range, history, [base, at(range.tip)])
    if not (commits := list(changes)):
        return []
    limits = valid_settings(base) if range.base else None
    invariants = usable_invariants(base, at(range.tip)) if range.base else None

    def check_commit(commit: str, since: list[str], blamed: _Blamed, scratch: Scratch) -> _Blamed:
        parents = [at(parent) for parent in since] or [NOTHING]
        candidate = Candidate(
            repository, Stage.COMMIT, at(commit), parents, limits, scratch, invariants
        )
        return {check: _blame(check, earlier, candidate) for check, earlier in blamed.items()}

    def check_tip(blamed: _Blamed, scratch: Scratch) -> list[Finding]:
        tip = Candidate(
            repository,
            Stage.TIP,
            at(range.tip),
            [base],
            limits,
            scratch,
            invariants,
            _starts(history),
        )
        standing = (check.standing(blamed[check], tip) for check in CHECKS if check.applies(tip))
        located = tip.located(found for some in standing for found in some)
        return [found._replace(commit=found.commit or commits[-1]) for found in located]

    blamed: _Blamed = {check: [] for check in CHECKS}
    if _only_adds_segments(history, changes):
        # The tip then holds all that any commit did, so only a finding needs a commit to blame.
        start = next(iter(history.values()))
        if not any(repository.indexing(partial(check_commit, range.tip, start, blamed)).values()):
            return repository.indexing(partial(check_tip, blamed))
    with progress.stage("checking commits"):
        for done, commit in enumerate(commits):
            progress.advance(done, len(commits))
            blamed = repository.indexing(partial(check_commit, commit, history[commit], blamed))
    findings = repository.indexing(partial(check_tip, blamed))
    order = {commit: position for position, commit in enumerate(history)}
    return sorted(findings, key=lambda found: order[found.commit or ""])


def _blame(check: Check, earlier: list[Finding], commit: Candidate) -> list[Finding]:
    """Add one commit's findings. A fault stays with the first commit that had it, until mended."""
    found = commit.located(check.find(commit)) if check.applies(commit) else ()
    fresh = {finding.key: finding._replace(commit=commit.version.commit) for finding in found}
    kept = {old.key: old for old in earlier if old.key in fresh or not check.is_mended(old, commit)}
    return [*kept.values(), *(finding for key, finding in fresh.items() if key not in kept)]


def _history(repository: Repository, range: Range) -> dict[str, list[str]]:
    """Map each commit of the range to its parents, which come before it."""
    left_out = ["--not", *filter(None, [range.base]), *range.accepted]
    order = ("--parents", "--topo-order", "--reverse")
    listing = repository.git.text("rev-list", *order, range.tip, *left_out, "--")
    history = {commit: parents for commit, *parents in map(str.split, listing.splitlines())}
    if cut := history.keys() & repository.shallow():
        message = f"this clone is shallow, and lacks the commits before {min(cut)[:8]}"
        hint = "run: git fetch --unshallow"
        raise CaveError(message, hint, code="shallow-clone")
    return history


def _only_adds_segments(history: dict[str, list[str]], changes: dict[str, list[str]]) -> bool:
    """Whether the range is one line of several commits, none of which changed a file of ours."""
    return (
        len(changes) > 1
        and all(len(parents) < 2 for parents in history.values())
        and all(
            change.startswith(f"A\t{SEGMENTS}/") for some in changes.values() for change in some
        )
    )


def _changes(
    repository: Repository, range: Range, history: Collection[str], ends: Sequence[Version]
) -> dict[str, list[str]]:
    """The commits that differ from any parent in a file of ours, or of a source of `ends`.

    Each has its changes as git lists them: a letter, a tab and a path.

    `git rev-list -- PATH` would not do: it passes over a merge that drops what one side added.
    """
    paths = [*PATHS, settings.FILE]
    if any(version.sources for version in ends):
        from cave_git.gate.connecting import pathspecs

        paths += pathspecs(repository, ends)
    if repository.git.text("ls-tree", range.tip, "--", KNOWLEDGE).startswith(SYMLINK):
        return {commit: ["M\t"] for commit in history}  # the text changes under another path
    options = ("--stdin", "-m", "-r", "--name-status", "--root", "--no-renames")
    differing = repository.git.run(
        "diff-tree", *options, "--", *paths, input=objects.lines(history)
    )
    changes: dict[str, list[str]] = {}
    for line in differing.decode(errors="replace").splitlines():
        if line in history:
            of_this_commit = changes.setdefault(line, [])
        else:
            of_this_commit.append(line)
    return changes
