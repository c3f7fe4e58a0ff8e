"""Finds what is not committed yet, and what the gate would say if all of it were staged."""

from typing import NamedTuple

from cave_git.errors import InputError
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


def status(repository: Repository) -> Status:
    parents = repository.parents()
    version = repository.work_tree()
    if not parents[0].files:  # otherwise a missing file is a finding
        existing(repository, version)
    files = Snapshot(version.files)
    for path in files.keys() & files.changed(parents[0].files):
        files[path] = _as_staged(repository, files[path])
    version = version._replace(files=files)
    try:
        uncommitted = changes.compare(repository, parents[0], version)
    except InputError:
        uncommitted = None
    try:
        unstaged = files.changed(repository.staged().files)
    except UnmergedError:
        unstaged = sorted(files)
    _, findings = check_version(repository, version, parents)
    return Status(uncommitted, unstaged, findings)


def _as_staged(repository: Repository, file: File) -> File:
    """Our `eol=lf` attribute has git convert line endings when it stages a file."""
    return repository.file(file.data.replace(b"\r\n", b"\n")) if b"\r" in file.data else file
