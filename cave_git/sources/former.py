"""Tells which sources a repository has ever declared, from the history of its settings.

`sync` and merges can bring rows that carry the stamp of another repository's source. Those look
like the rows of a source whose entry was deleted, and must not be retracted as such.
"""

from contextlib import suppress

from cave_git.git import objects, settings
from cave_git.git.repository import Repository, UnmergedError, Version


def names(repository: Repository, version: Version) -> set[str]:
    """Name the sources of each commit that leads to a version, and of the index."""
    versions = [version] if version.commit else repository.parents()
    tips = [one.commit for one in versions if one.commit]
    if not version.commit:
        with suppress(UnmergedError):
            versions.append(repository.staged())
    command = "rev-list", "--objects", "--full-history", *tips, "--", settings.FILE
    lines = repository.git.text(*command).split("\n") if tips else []
    with objects.reading(repository.git) as read:
        for oid, _, path in (line.partition(" ") for line in lines):
            if path == settings.FILE:
                versions.append(version._replace(settings_file=repository.file(read(oid))))
    return {entry.name for one in versions for entry in one.sources}
