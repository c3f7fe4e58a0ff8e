"""Finds what is not committed yet, and what the gate would say if all of it were staged."""

from contextlib import suppress
from typing import NamedTuple

from cave_git.engine.notes import clock
from cave_git.errors import InputError, Problem
from cave_git.gate.finding import Finding
from cave_git.gate.staged import check_version
from cave_git.git import changes
from cave_git.git.changes import Changes
from cave_git.git.repository import Repository, UnmergedError
from cave_git.git.write_path import existing
from cave_git.text.snapshot import File, Snapshot


class Status(NamedTuple):
    changes: Changes | None  # None if the text cannot be read; the findings say why
    unstaged: list[str]
    findings: list[Finding]
    notes: list[Problem]


def status(repository: Repository) -> Status:
    parents = repository.parents()
    version = repository.work_tree()
    if not parents[0].files:  # otherwise a missing file is a finding
        existing(repository, version)
    files = Snapshot(version.files)
    for path in files.keys() & files.changed(parents[0].files):
        files[path] = _as_staged(repository, files[path])
    version = version._replace(files=files)
    uncommitted = newest = None
    with suppress(InputError):
        uncommitted = changes.compare(repository, parents[0], version)
        newest = repository.indexing(lambda scratch: scratch.at(files, keep=True).newest())
    try:
        unstaged = files.changed(repository.staged().files)
    except UnmergedError:
        unstaged = sorted(files)
    notes, findings = check_version(repository, version, parents)
    warnings = [note for note in notes if note.code == "invariant"]
    return Status(uncommitted, unstaged, findings, [*warnings, *clock.notes_on_newest(newest)])


def _as_staged(repository: Repository, file: File) -> File:
    """Our `eol=lf` attribute has git convert line endings when it stages a file."""
    return repository.file(file.data.replace(b"\r\n", b"\n")) if b"\r" in file.data else file
