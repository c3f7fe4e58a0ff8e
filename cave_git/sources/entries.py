"""Checks the `[[source]]` entries of `.cave.toml`, beyond the types of their values."""

import re
from collections.abc import Iterator, Sequence

from cave_git.errors import CaveError, Problem
from cave_git.git import settings
from cave_git.git.settings import SourceEntry
from cave_git.git.tree import inside

#: The formats that give claims without a map.
NEED_NO_MAP = ("compose", "backstage", "codeowners", "cave")

_FOR_MAPS = ("map", "key", "records", "text", "delimiter", "decimal", "table", "sql")


def problems(entry: SourceEntry, entries: Sequence[SourceEntry]) -> list[Problem]:
    return [
        Problem(message, hint, code="bad-source-entry").at(settings.FILE, entry.place(key).line)
        for key, message, hint in _faults(entry, entries)
    ]


def _faults(entry: SourceEntry, entries: Sequence[SourceEntry]) -> Iterator[tuple[str, str, str]]:
    name = entry.name
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        yield "name", f"{name!r} cannot name a source", "use letters, digits, - and _"
    if sum(other.name == name for other in entries) > 1:
        yield "name", f"two sources are named {name}", "give each its own name"
    if not entry.files:
        yield "files", f"the source {name} names no files", 'write files = ["PATH"]'
    if entry.format in NEED_NO_MAP:
        for key in (key for key in _FOR_MAPS if getattr(entry, key)):
            yield key, f"the format {entry.format} takes no {key}", "delete this line"
    elif entry.map is None:
        hint = f'add map = "PATH", or a format that needs none: {", ".join(NEED_NO_MAP)}'
        yield "", f"the source {name} has no map", hint
    if entry.host and entry.format != "codeowners":
        yield "host", "only the format codeowners takes a host", "delete this line"
    for key, path in [*(("files", glob) for glob in entry.files), ("map", entry.map or "")]:
        try:
            inside(path)
        except CaveError as error:
            yield key, error.message, error.hint or ""
