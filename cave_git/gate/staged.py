"""The gate over a commit that is about to be made, under that commit's own settings."""

import os
from collections.abc import Sequence

from cave_git.errors import Problem, Severity, note
from cave_git.gate.candidate import Candidate, Stage
from cave_git.gate.checks import CHECKS
from cave_git.gate.finding import Finding, FindingKind
from cave_git.git.pathspecs import pasteable
from cave_git.git.repository import SEGMENTS, Repository, Version, is_knowledge
from cave_git.store.scratch import Scratch


def check(repository: Repository) -> tuple[list[Problem], list[Finding]]:
    """Check what is staged. Returns the notes, and the findings that refuse the commit."""
    notes, findings = check_version(repository, repository.staged(), repository.parents())
    untracked = _untracked_segments(repository)
    if untracked and _is_commit_all(repository):
        refusals = (problem._replace(severity=Severity.ERROR) for problem in untracked)
        return notes, [Finding(FindingKind.UNTRACKED, problem) for problem in refusals] + findings
    return untracked + notes, findings


def check_version(
    repository: Repository, version: Version, parents: Sequence[Version]
) -> tuple[list[Problem], list[Finding]]:
    def work(scratch: Scratch) -> list[Finding]:
        candidate = Candidate(repository, Stage.STAGED, version, parents, None, scratch)
        checks = (check for check in CHECKS if check.applies(candidate))
        return [*candidate.located(found for check in checks for found in check.find(candidate))]

    found = repository.indexing(work)
    return [one.problem for one in found if not one.fails], [one for one in found if one.fails]


def _is_commit_all(repository: Repository) -> bool:
    """Whether `git commit -a` runs us. `--patch` uses the same index, and leaves changes out."""
    is_index_lock = os.environ.get("GIT_INDEX_FILE", "").endswith("index.lock")
    return is_index_lock and repository.git.optional("diff", "--quiet") is not None


def _untracked_segments(repository: Repository) -> list[Problem]:
    """`git commit -a` leaves a new segment out."""
    if not (repository.root / SEGMENTS).is_dir():
        return []
    message = "git does not track this file, so its rows are not in the commit"
    hint = f"run: git add {pasteable(repository, [SEGMENTS])}"
    untracked = repository.git.entries("ls-files", "--others", "--", SEGMENTS)
    paths = list(filter(is_knowledge, untracked))
    if paths and repository.git.optional("check-ignore", "--", paths[0]):
        hint = f"git ignores it; run: cave-git init, and then {hint}"
    return [note(message, hint, code="untracked-segment").at(path, 0) for path in paths]
