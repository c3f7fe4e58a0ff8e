"""Chooses the sources by which a version is judged. Only a repository with some imports this."""

from collections.abc import Sequence
from dataclasses import replace

from cave_git.git import globs
from cave_git.git.repository import Repository, Version
from cave_git.git.settings import SourceEntry
from cave_git.sources.declared import Reader, Stated, globs_of
from cave_git.sources.pending import Connector


def judged(connector: Connector, version: Version, base: Sequence[SourceEntry]) -> list[Stated]:
    """Read a version's sources, and also the files that the base of its range declares.

    So a branch cannot hide a file by dropping its entry. It can delete or rename the file.
    """
    own = {entry.name: entry for entry in version.sources}
    sources = {source.entry.name: source for source in connector.stated(version)}
    wider = [_widened(own.get(entry.name), entry) for entry in base if own.get(entry.name) != entry]
    for source in connector.stated(version, wider) if wider else ():
        if source.is_readable:
            sources[source.entry.name] = source
    return list(sources.values())


def differ(connector: Connector, version: Version, parents: Sequence[Version]) -> bool:
    """Whether the version's sources state anything other than each parent's do."""
    now = connector.stated(version)
    return any(connector.stated(parent) != now for parent in parents)


def pathspecs(repository: Repository, versions: Sequence[Version]) -> list[str]:
    """Name, for git, the files that these versions' sources match or read by way of others."""
    reader, found = Reader(repository), set[str]()
    for source in (one for version in versions for one in reader.read(version, version.sources)):
        named = globs_of(source.entry) if source.readings else []
        unnamed = source.paths
        for glob in named:
            matches = globs.pattern(glob).fullmatch
            unnamed = {path for path in unnamed if not matches(path)}
        found |= {*named, *map(globs.escaped, unnamed)}
    return [f":(top,glob){glob}" for glob in sorted(found)]


def _widened(own: SourceEntry | None, base: SourceEntry) -> SourceEntry:
    if own is None:
        return base
    return replace(own, files=tuple(dict.fromkeys([*own.files, *base.files])))
