"""Checks a clone's set-up and its scratch store. Changes nothing, and says how to mend each."""

import os
import shlex
import sqlite3
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from cave_git.errors import CaveError, InputError, Problem
from cave_git.git.knowledge import existing
from cave_git.git.repository import KNOWLEDGE, Repository, Version
from cave_git.setup import installation
from cave_git.store import audit
from cave_git.wording import count, shortened

_INIT = "run: cave-git init"


class Check(NamedTuple):
    name: str
    problems: list[Problem]
    remark: str | None = None


def examine(repository: Repository, *, thorough: bool = False) -> list[Check]:
    """`thorough` also compares the scratch store with a fresh build."""
    steps = installation.install(repository)
    version = repository.work_tree() if repository.has_work_tree else repository.head()

    def undone(part: str, unless: str | None = None) -> list[Problem]:
        found = (step.description for step in steps if step.part == part)
        return [
            Problem(f"yet to {step}", _INIT) for step in found if not (unless and unless in step)
        ]

    # Another installation than this one will do, so `cave.python` is tried, and not compared.
    driver = [*_interpreter(repository), *undone("driver", unless=" cave.*")]
    return [
        Check("knowledge", list(_knowledge(repository, version))),
        Check("driver", driver),
        Check("attributes", undone("attributes") or list(_overridden(repository))),
        Check("hooks", list(_switched_off(repository)) or undone("hooks")),
        _scratch(repository, version, thorough=thorough),
    ]


def _knowledge(repository: Repository, version: Version) -> Iterator[Problem]:
    try:
        _ = version.settings
    except InputError as error:
        yield from error.problems
    try:
        if repository.has_work_tree:
            existing(repository, version)
    except CaveError as error:
        yield Problem(error.message, error.hint)


def _interpreter(repository: Repository) -> Iterator[Problem]:
    """Start it as the driver and the hooks do."""
    python = repository.git.optional("config", "--local", "cave.python")
    if python is None:
        yield Problem("cave.python is not in the git config, so git cannot find cave-git", _INIT)
        return
    try:
        subprocess.run(
            [python, "-P", "-m", "cave_git", "--version"], capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        yield Problem(f"cave.python is {python}, which does not run cave-git", _INIT)


def _overridden(repository: Repository) -> Iterator[Problem]:
    if repository.has_work_tree:
        _, _, driver = repository.git.entries("check-attr", "merge", "--", KNOWLEDGE)
        if driver != "cave":
            hint = f"take the later merge attribute out of {repository.git_path('info/attributes')}"
            yield Problem(f"the merge attribute of {KNOWLEDGE} is {driver}, and not cave", hint)


def _switched_off(repository: Repository) -> Iterator[Problem]:
    folder = repository.git_path("hooks")
    if folder.exists() and not folder.is_dir():
        hint = "unset core.hooksPath, or point it at a folder; then " + _INIT
        yield Problem(f"core.hooksPath is {folder}, which switches hooks off", hint)


def _scratch(repository: Repository, version: Version, *, thorough: bool) -> Check:
    folder = repository.private
    discard = f"delete {shlex.quote(str(folder))}; it holds nothing but what can be rebuilt"

    def failed(*messages: str, hint: str = discard) -> Check:
        return Check("scratch", [Problem(message, hint) for message in messages])

    place = folder if folder.exists() else folder.parent
    if not (place.is_dir() and os.access(place, os.W_OK)):
        hint = "make it a folder that you can write to"
        return failed(f"{place} cannot be written, so every command reads all the text", hint=hint)
    store = max(folder.glob("*.db"), default=None)
    if store is None:
        return Check("scratch", [], "none yet; the next command builds it")
    if damage := audit.damage(store, thorough=thorough):
        return failed(f"the scratch store is damaged: {damage}")
    if not thorough:
        return Check("scratch", [])
    try:
        found = audit.differences(store, version.files)
    except InputError as error:
        return Check("scratch", error.problems, "no fresh build can be made of this text")
    except sqlite3.DatabaseError as error:
        return failed(f"the scratch store is damaged: {error}")
    if found is None:
        return Check("scratch", [], "not audited: it is of another release or a distant text")
    return (
        failed(*map(_described, found)) if found else Check("scratch", [], "equals a fresh build")
    )


def _described(difference: audit.Difference) -> str:
    table, is_extra, records, example = difference
    one, other = ("the scratch store", "a fresh build")[:: 1 if is_extra else -1]
    shown = shortened(repr(example), 160)
    return f"{one} has {count(records, 'record')} in {table} that {other} lacks, such as {shown}"
