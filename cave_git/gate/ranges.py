"""The gate over commits that exist already: each is judged, and the last says what still stands."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from cave_git import progress
from cave_git.engine.shapes import expects
from cave_git.errors import CaveError
from cave_git.gate import verdict
from cave_git.gate.verdict import Finding, Kind
from cave_git.git import settings
from cave_git.git.repository import NOTHING, PATHS, Repository, Version
from cave_git.git.settings import Settings
from cave_git.store.index import Index
from cave_git.store.scratch import Scratch
from cave_git.text.graph import Edge

#: Faults of a text, not of a change. Only those that the last commit has are reported.
_OF_THE_TEXT = (Kind.SETTINGS, Kind.SYNTAX, Kind.LAYOUT)


class Range(NamedTuple):
    """The commits that `tip` has and `base` lacks, under the settings of `base`."""

    base: str | None  # None for the whole history, with each commit under its own settings
    tip: str
    accepted: Sequence[str] = ()  # more commits to leave out, as arguments of `git rev-list`
    ref: str | None = None  # where the tip is being pushed to


class Verdict(NamedTuple):
    commits: int
    findings: list[Finding]


def parse(repository: Repository, revisions: str) -> Range:
    """`A..B`, `A...B` or `B`. An A of zeros is how hosts say that the branch is new."""
    *base, tip = (name or "HEAD" for name in re.split(r"\.\.\.?", revisions, maxsplit=1))
    start = repository.resolve(base[0]) if base and not is_null(base[0]) else None
    return Range(start, repository.resolve(tip))


def is_null(oid: str) -> bool:
    return len(oid) >= 40 and not oid.strip("0")


def judge(repository: Repository, range: Range) -> Verdict:
    @lru_cache(maxsize=4)  # a commit is mostly the next one's parent, and its text is big
    def at(commit: str) -> Version:
        return repository.at(commit)._replace(name=commit[:8])

    history = _history(repository, range)
    commits = _touching(repository, range, history)
    if not commits:
        return Verdict(len(history), [])
    base = at(range.base) if range.base else NOTHING
    limits, unreadable = verdict.settings_of(base)
    given = limits if range.base and not unreadable else None
    blamed: dict[tuple[str, ...], Finding] = {}
    with progress.stage("judging commits"):
        for done, commit in enumerate(commits):
            progress.advance(done, len(commits))
            version, parents = at(commit), [*map(at, history[commit])] or [NOTHING]
            found = repository.indexing(partial(_judge_one, repository, version, parents, given))
            blamed = _carried(blamed, found, version, parents)
    tip = at(range.tip)

    def conclude(scratch: Scratch) -> list[Finding]:
        index, faults = verdict.read(scratch, tip, [base])
        own, invalid = verdict.settings_of(tip)
        faults += invalid
        found = [f._replace(commit=blamed[f.key].commit) for f in faults if f.key in blamed]
        changes = [f for f in blamed.values() if f.kind not in _OF_THE_TEXT]
        if index and changes:
            found += _standing(changes, scratch.past(base.files), index, history)
        if index:  # work in progress need not be derived at every step
            stale = verdict.underived(index, given or own)
            found += [finding._replace(commit=commits[-1]) for finding in stale]
        return sorted(found, key=_by_commit(history))

    return Verdict(len(history), repository.indexing(conclude))


def _history(repository: Repository, range: Range) -> dict[str, list[str]]:
    """Each commit's parents. A commit comes after them."""
    left_out = ["--not", *filter(None, [range.base]), *range.accepted]
    order = ("--parents", "--topo-order", "--reverse")
    listing = repository.git.text("rev-list", *order, range.tip, *left_out, "--")
    history = {commit: parents for commit, *parents in map(str.split, listing.splitlines())}
    if cut := history.keys() & repository.shallow():
        raise CaveError(
            f"this clone is shallow, and lacks the commits before {min(cut)[:8]}",
            "run: git fetch --unshallow",
        )
    return history


def _touching(repository: Repository, range: Range, history: dict[str, list[str]]) -> list[str]:
    """The commits that differ from any parent in a file of ours.

    `git rev-list -- PATH` would not do: it passes over a merge that drops what one side added.
    """
    paths = (*PATHS, settings.FILE)
    if repository.git.text("ls-tree", range.tip, "--", PATHS[0]).startswith("120000"):
        return list(history)  # a symlink: the text changes under another path
    options = ("--stdin", "-m", "-r", "-s", "--root", "--no-renames")
    listing = "".join(f"{commit}\n" for commit in history).encode()
    differing = repository.git.run("diff-tree", *options, "--", *paths, input=listing)
    return list(dict.fromkeys(differing.decode().split()))


def _judge_one(
    repository: Repository,
    version: Version,
    parents: list[Version],
    given: Settings | None,
    scratch: Scratch,
) -> list[Finding]:
    """A text that does not parse is still compared, or its faults would hide a lost row."""
    own, found = verdict.settings_of(version)
    olds = [(parent, scratch.past(parent.files)) for parent in parents]
    index, faults = verdict.read(scratch, version, parents)
    new = index or scratch.private(version.files, lenient=True)
    return [*found, *faults, *verdict.compare(repository, version, new, olds, given or own)]


def _carried(
    blamed: dict[tuple[str, ...], Finding],
    found: list[Finding],
    version: Version,
    parents: list[Version],
) -> dict[tuple[str, ...], Finding]:
    """A fault stays with the first commit that had it, unless its file was mended in between."""
    fresh = {finding.key: finding._replace(commit=version.commit) for finding in found}
    rewritten = {settings.FILE, *version.files.changed(parents[0].files)}
    return fresh | {
        key: finding
        for key, finding in blamed.items()
        if key in fresh or finding.kind not in _OF_THE_TEXT or finding.problem.path not in rewritten
    }


def _standing(
    findings: list[Finding], old: Index, new: Index, history: dict[str, list[str]]
) -> list[Finding]:
    """The findings that the tip leaves unmended. What the base had already is no finding."""
    findings = sorted(findings, key=_by_commit(history))
    ids = {f.about[0] for f in findings if f.kind != Kind.SHAPE}
    before, now, edges = old.get(ids), new.get(ids), new.edges(parents=ids)
    originals = {f.was.id: f.was.spelled(new.vocabulary) for f in reversed(findings) if f.was}
    entities = {f.about[0] for f in findings if f.kind == Kind.SHAPE}
    violated = {v.identity for v in expects.not_in(old, expects.check(new, entities).violations)}

    def stands(finding: Finding) -> bool:
        if finding.kind == Kind.SHAPE:
            return finding.about in violated
        if finding.kind in (Kind.FUTURE, Kind.SENSITIVITY):
            return finding.row not in before
        if finding.was is None:
            return Edge(*finding.about) not in edges
        was = originals[finding.was.id]
        if was.id in now and len(history[finding.commit or ""]) > 1:
            # Where two contents of an id met, one of them lives on under another id.
            series = new.rows(key=was.claim.key)
            return all(row.claim != was.claim for row in series)
        return now.get(was.id) != was

    return verdict.located([*filter(stands, findings)], new)


def _by_commit(history: dict[str, list[str]]) -> Callable[[Finding], int]:
    order = {commit: n for n, commit in enumerate(history)}
    return lambda finding: order[finding.commit or ""]
