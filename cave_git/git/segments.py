"""Which file takes new rows, so that branches merge even where no merge driver runs.

Git merges two branches by itself when no path holds different new content on each. So a segment
gets a random name, and is appended to only for as long as git has never seen it.
"""

import re
from functools import partial

from cave_git import files
from cave_git.git import settings
from cave_git.git.repository import KNOWLEDGE, SEGMENTS, Repository, Version
from cave_git.git.setup import Step
from cave_git.language import ids

_SEGMENT = re.compile(rf"{re.escape(SEGMENTS)}/{ids.PATTERN}\.cave")


def target(repository: Repository, version: Version) -> str:
    """The path in the work tree that new rows go to."""
    if version.settings.layout == "single":
        return KNOWLEDGE
    untracked = repository.git.entries("ls-files", "--others", "--", SEGMENTS)
    path = max(filter(_SEGMENT.fullmatch, version.files.keys() & untracked), default=None)
    # After a reset or a stash, a segment is untracked here and may live on in another branch.
    if path and not repository.holds(version.files[path].digest):
        return path
    return f"{SEGMENTS}/{ids.Minter()()}.cave"


def switch(repository: Repository, layout: str) -> list[Step]:
    """The step, if one is needed, that sends new rows to this layout. Old rows stay in place."""
    version = repository.work_tree()
    if version.settings.layout == layout:
        return []
    data = version.settings_file.data if version.settings_file else b""
    write = partial(files.replace, repository.root / settings.FILE)
    text = settings.changed(data, "layout", layout)
    return [Step(f'set layout = "{layout}" in {settings.FILE}', partial(write, text))]
