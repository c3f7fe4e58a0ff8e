"""Which files other than the knowledge differ between two versions, and whether rows may cite them.

The gate and the review ask this first, so that a team that cites no file never loads `evidence`.
"""

import posixpath
import re
from collections.abc import Collection, Iterable
from urllib.parse import unquote

from cave_git.git.repository import WORK_TREE, Repository, Version, is_knowledge
from cave_git.language import anchors
from cave_git.language.provenance import source_span
from cave_git.store import citations
from cave_git.store.scratch import Scratch
from cave_git.store.store import Store
from cave_git.text.graph import Row

_SOURCE = re.compile(rb"@src:([^\s#]+)")


def changed(repository: Repository, old: Version, new: Version) -> set[str]:
    """The paths that git tracks in either. On disk, a file that was only touched counts."""
    is_on_disk = new.commit is None and new.name == WORK_TREE
    if old.commit and new.commit:
        command = ["diff-tree", "-r", old.commit, new.commit]
    elif old.commit:
        command = (
            ["diff-index", old.commit] if is_on_disk else ["diff-index", "--cached", old.commit]
        )
    elif old.files:
        command = ["diff-files"]
    else:
        return set()  # every row is new
    options = "--name-only", "--no-renames", "--ignore-submodules"
    paths = repository.git.entries(command[0], *options, *command[1:], "--")
    return {path for path in paths if not is_knowledge(path)}


def matter(scratch: Scratch, version: Version, paths: Collection[str]) -> bool:
    """Whether the paths are a reason to index a version. With no index, its text tells."""
    if not (paths and version.files) or scratch.is_warm:
        return bool(paths and version.files)
    texts = [file.data for file in version.files.values()]
    sources = {source for text in texts for source in _SOURCE.findall(text)}
    return any(f"#{anchors.KEY}:".encode() in text for text in texts) or any(
        posixpath.normpath(unquote(source)) in paths for source in sources
    )


def are_cited(store: Store, paths: Collection[str]) -> bool:
    """Whether a row may cite one of the paths. A row with an anchor may, by an earlier name."""
    if not paths or citations.has_anchors(store):
        return bool(paths)
    spans = map(source_span, citations.one_context_of_each_source(store))
    return any(span and posixpath.normpath(span.source) in paths for span in spans)


def anchored(store: Store, rows: Iterable[Row]) -> list[Row]:
    """Select those of a store's rows that have an anchor."""
    if not citations.has_anchors(store):
        return []
    return [row for row in rows if any(map(anchors.is_anchor, row.claim.tags))]
