"""Turns what git tells the hooks of a push into the ranges of commits that it would publish.

A ref that exists is checked from its old tip, without what the default branch has accepted. A new
ref is checked from where it leaves the commits that the remote has. A deletion brings no commit.
"""

import os
from collections.abc import Iterator, Sequence

from cave_git.errors import CaveError
from cave_git.gate.ranges import Range, is_null
from cave_git.git.repository import Repository

#: A clone knows the default branch as HEAD. After `git remote add`, only its name tells.
_DEFAULT_BRANCHES = [f"--remotes=*/{name}" for name in ("HEAD", "main", "master")]


def sent(repository: Repository, lines: Sequence[str]) -> Iterator[Range]:
    """Read the lines of pre-push: local ref, local commit, remote ref, remote commit."""
    updates = [(ref, old, new) for _, new, ref, old in _fields(lines, 4)]
    # The pre-commit framework reads the lines itself, and passes on the first ref.
    if not updates and (ref := os.environ.get("PRE_COMMIT_REMOTE_BRANCH")):
        new = os.environ.get("PRE_COMMIT_TO_REF") or os.environ["PRE_COMMIT_LOCAL_BRANCH"]
        updates = [(ref, os.environ.get("PRE_COMMIT_FROM_REF", ""), new)]
    for update in updates:
        yield from _range(repository, *update, known="--remotes", accepted=_DEFAULT_BRANCHES)


def received(repository: Repository, lines: Sequence[str]) -> Iterator[Range]:
    """Read the lines of pre-receive: old commit, new commit, ref."""
    default = [commit] if (commit := repository.commit("HEAD")) else []
    for old, new, ref in _fields(lines, 3):
        yield from _range(repository, ref, old, new, known="--all", accepted=default)


def _range(
    repository: Repository, ref: str, old: str, new: str, *, known: str, accepted: Sequence[str]
) -> Iterator[Range]:
    tip = None if is_null(new) else repository.commit(new)  # a tag may name a blob
    if tip is None:
        return
    if old and not is_null(old) and (base := repository.commit(old)):
        yield Range(base, tip, accepted, ref)
        return
    listing = repository.git.text("rev-list", "--boundary", tip, "--not", known, "--")
    if listing:
        boundary = (line[1:] for line in listing.split() if line.startswith("-"))
        yield Range(next(boundary, None), tip, [known], ref)


def _fields(lines: Sequence[str], count: int) -> Iterator[list[str]]:
    for line in filter(None, lines):
        fields = line.rsplit(" ", count - 1)  # a local ref is whatever was typed, spaces included
        if len(fields) != count:
            message = f"this is not a line that git gives the hook: {line}"
            hint = "to check commits by hand, run: cave-git gate A..B"
            raise CaveError(message, hint, code="bad-hook-input")
        yield fields
