"""The one write path: every change to the work tree's text goes through `edit`."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from cave_git import files, notices, progress
from cave_git.errors import CaveError
from cave_git.git import segments
from cave_git.git.pathspecs import pasteable
from cave_git.git.repository import KNOWLEDGE, SEGMENTS, Repository, Version
from cave_git.store.scratch import Scratch
from cave_git.store.store import Store
from cave_git.text import blocks
from cave_git.text.graph import Row

T = TypeVar("T")

LOCK_WAIT = 60  # seconds
_ATTEMPTS = 3


class _ChangedMeanwhileError(Exception):
    pass


class TypedLinesError(Exception):
    """A write would have succeeded, but these rows need real ids first."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows


def append(repository: Repository, work: Callable[[Store], T], *, dry_run: bool = False) -> T:
    """Write the rows that `work` inserts to the text: all of them or, if it raises, none.

    Nothing is written beside typed lines, so no row can ever cite the stand-in for an id.
    """

    def indexed(version: Version) -> tuple[T, dict[str, bytes]]:
        change = partial(appended, repository, version, work, dry_run=dry_run)
        return repository.indexing(change, typed=True)

    return edit(repository, indexed, dry_run=dry_run)


def appended(
    repository: Repository,
    version: Version,
    work: Callable[[Store], T],
    scratch: Scratch,
    *,
    path: str | None = None,
    dry_run: bool,
) -> tuple[T, dict[str, bytes]]:
    """Do the work of `append`, and give the new text of `path`, or of the file for new rows."""
    index = scratch.at(existing(repository, version).files, keep=True, write=True)
    index.surroundings.forbids_secrets = version.settings.forbid_secrets
    index.surroundings.invariants = version.invariants
    result = work(index)
    if not index.added:
        return result, {}
    if index.surroundings.forbids_secrets:  # also for a write that asked for no notes
        from cave_git.engine import notes  # a reader does not pay for them

        notes.on(index, index.added.rows.values(), subjects=notes.ANY_WRITE)
    if typed := index.stand_ins():
        if dry_run:
            return result, {}
        raise TypedLinesError(list(index.rows(id=typed)))
    path = path or segments.target(repository, version)
    text, spliced = index.appended(path)
    if spliced and not dry_run:
        index.keep(path, repository.file(text), spliced)
    return result, {path: text}


def edit(
    repository: Repository,
    change: Callable[[Version], tuple[T, Mapping[str, bytes | None]]],
    *,
    dry_run: bool = False,
) -> T:
    """Under the lock, replace files with the texts that `change` makes from the work tree.

    None deletes a file. Files change in the order given, so name the one that gains a row before
    the one that loses it. Git and editors take no lock: if one changes a file meanwhile, `change`
    is asked again. If one file cannot be written, those before it are put back.
    """
    if dry_run:
        return change(repository.work_tree())[0]
    from cave_git.git import active_hooks  # readers import this module too, and never need it

    with _locked(repository):
        for folder in ((repository.root / KNOWLEDGE).resolve().parent, repository.root / SEGMENTS):
            files.sweep(folder, "*.cave")
        for _ in range(_ATTEMPTS):
            version = repository.work_tree()
            result, texts = change(version)
            with suppress(_ChangedMeanwhileError):
                _replace_all(repository, version, texts)
                if texts and (notice := active_hooks.why_inactive(repository)):
                    notices.give(notice)
                return result
    raise CaveError(
        f"{KNOWLEDGE} keeps changing, so nothing was written",
        "wait for git or your editor to finish, and try again",
        code="keeps-changing",
    )


@progress.stage("writing the text")
def _replace_all(
    repository: Repository, version: Version, texts: Mapping[str, bytes | None]
) -> None:
    root = repository.root
    absent = [path for path in texts if path in version.files and not (root / path).exists()]
    if absent and (left_out := repository.work_tree().files.keys() & absent):
        path = min(left_out)
        hint = f"run: git sparse-checkout add {path.partition('/')[0]}"
        raise CaveError(f"{path} is left out of this sparse checkout", hint, code="sparse-checkout")
    old = {path: version.files[path].data if path in version.files else None for path in texts}
    had_folder = (root / SEGMENTS).exists()
    written = []
    try:
        for path, text in texts.items():
            _replace(root / path, old[path], text)
            written.append(path)
    except (OSError, _ChangedMeanwhileError):
        # Going backwards, and stopping at a failure, passes only states that hold every row.
        with suppress(OSError, _ChangedMeanwhileError):
            for path in reversed(written):
                _replace(root / path, texts[path], old[path])
            if not had_folder:
                (root / SEGMENTS).rmdir()
        raise


def _replace(target: Path, old: bytes | None, new: bytes | None) -> None:
    def check() -> None:
        found = files.current(target)
        if (found and blocks.normalised(found)) != (old and blocks.normalised(old)):
            raise _ChangedMeanwhileError

    if new is None:
        check()
        files.remove(target)
        return
    target.parent.mkdir(exist_ok=True)
    with files.replacing(target, new):
        check()


def existing(repository: Repository, version: Version) -> Version:
    """The work tree's version, unless its knowledge.cave is missing."""
    if KNOWLEDGE not in version.files:
        committed = KNOWLEDGE in repository.head().files
        restore = f"git checkout HEAD -- {pasteable(repository, [KNOWLEDGE])}"
        mend = restore if committed else "cave-git init"
        raise CaveError(
            f"{KNOWLEDGE}: no such file in this repository", f"run: {mend}", code="missing-file"
        )
    return version


@contextmanager
def _locked(repository: Repository) -> Iterator[None]:
    """An operating-system lock, so that a killed writer leaves nothing to clean up."""
    from filelock import FileLock, Timeout  # slow to import, and only writers need it

    holder = repository.private / "lock-holder"
    try:
        with progress.stage("waiting for the write lock"):
            held = FileLock(repository.private / "lock").acquire(LOCK_WAIT, poll_interval=0.02)
        with held:
            command = " ".join(["cave-git", *sys.argv[1:2]])
            holder.write_text(f"process {os.getpid()} ({command})", "utf-8", "replace")
            yield
    except Timeout:
        raise CaveError(
            f"{holder.read_text('utf-8', 'replace')} still holds the write lock"
            f" after {LOCK_WAIT} seconds",
            "wait for it to finish, or stop it",
            code="locked",
        ) from None
