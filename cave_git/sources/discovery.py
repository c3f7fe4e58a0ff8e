"""Finds files in the formats that need no map, and writes entries for those that have none."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from cave_git.git import globs
from cave_git.git.repository import Repository, Version, is_knowledge
from cave_git.git.settings import SourceEntry, SourceFormat
from cave_git.git.tree import Tree
from cave_git.sources import owners
from cave_git.sources.declared import Reader
from cave_git.sources.formats import codeowners
from cave_git.sources.importing import slug

_COMPOSE = re.compile(r"(?:docker-)?compose(?:\.override)?\.ya?ml")
_BY_NAME: dict[str, SourceFormat] = {
    "catalog-info.yaml": "backstage",
    "catalog-info.yml": "backstage",
    "catalog.cave": "cave",
}
#: Files in these folders describe someone else's system, or none.
_NOT_OURS = re.compile(
    r"(?:^|/)(?:\.devcontainer|node_modules|vendor|third[_-]party|testdata|_*fixtures_*"
    r"|tests?|examples?|samples?|templates?|skeleton)/"
)


def discover(repository: Repository, version: Version) -> tuple[list[SourceEntry], list[str]]:
    """Give new entries for the known files that no source reads, and the files passed over."""
    declared = version.settings.source
    read = {path for source in Reader(repository).read(version, declared) for path in source.paths}
    claimed = [globs.pattern(posixpath.normpath(glob)) for one in declared for glob in one.files]
    known = [
        path
        for path in Tree(repository, version).matching("**")
        if _is_known(path) and path not in read and not any(g.fullmatch(path) for g in claimed)
    ]
    ours = [path for path in known if not _NOT_OURS.search(path)]
    found = [*_compose(ours), *_by_name(ours, known)]
    if not any(entry.format == "codeowners" for entry in declared):
        found += _codeowners(repository, ours)
    names = {entry.name for entry in declared}
    return [_uniquely_named(entry, names) for entry in found], sorted({*known} - {*ours})


def with_entries(data: bytes, entries: list[SourceEntry]) -> bytes:
    """Append entries to a settings file, in its own line endings."""
    tables = []
    for entry in entries:
        keys = {
            "name": entry.name,
            "files": entry.files,
            "format": entry.format,
            "host": entry.host,
        }
        lines = (f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in keys.items() if v)
        tables.append("[[source]]\n" + "".join(lines))
    gap = "" if not data.strip() else "\n" if data.endswith(b"\n") else "\n\n"
    added = gap + "\n".join(tables)
    return data + (added.replace("\n", "\r\n") if b"\r\n" in data else added).encode()


def _is_known(path: str) -> bool:
    name = posixpath.basename(path)
    is_codeowners = any(path in paths for paths in codeowners.PATHS.values())
    return (name in _BY_NAME or is_codeowners or bool(_COMPOSE.fullmatch(name))) and (
        not is_knowledge(path)
    )


def _compose(paths: list[str]) -> Iterator[SourceEntry]:
    """Each folder holds its own application, whose `db` need not be another's."""
    by_folder = defaultdict(list)
    for path in sorted(paths, key=lambda path: (".override." in path, path.count("/"), path)):
        if _COMPOSE.fullmatch(posixpath.basename(path)):
            by_folder[posixpath.dirname(path)].append(globs.escaped(path))
    for folder, files in by_folder.items():
        name = "compose" if len(by_folder) == 1 else slug(f"compose-{folder}")[:90]
        yield SourceEntry(name, tuple(files), "compose")


def _by_name(ours: list[str], known: list[str]) -> Iterator[SourceEntry]:
    """Prefer a glob, which also finds future files, unless it matches one that was passed over."""
    others = set(known) - set(ours)
    by_format: dict[SourceFormat, list[str]] = defaultdict(list)
    for name, format in _BY_NAME.items():
        own = [path for path in ours if posixpath.basename(path) == name]
        if any(posixpath.basename(path) == name for path in others):
            by_format[format] += map(globs.escaped, own)
        elif own:
            by_format[format].append(f"**/{name}")
    for format, files in by_format.items():
        if files:
            yield SourceEntry(format, tuple(files), format)


def _codeowners(repository: Repository, paths: list[str]) -> list[SourceEntry]:
    host = owners.remote_host(repository)
    found = [path for path in paths if posixpath.basename(path) == "CODEOWNERS"]
    if host and not set(found) & set(codeowners.PATHS[host]):
        host = None  # a mirror on the other host
    files = (codeowners.first(found, host),) if found else ()
    return [SourceEntry("codeowners", files, "codeowners", host=host)] if files else []


def _uniquely_named(entry: SourceEntry, taken: set[str]) -> SourceEntry:
    name, number = entry.name, 1
    while name in taken:
        number += 1
        name = f"{entry.name}-{number}"
    taken.add(name)
    return replace(entry, name=name)
