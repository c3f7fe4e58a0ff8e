"""Listing the branches, tags and commits that a reader can pick."""

from pathlib import Path

from cave_git.app.base import Request
from cave_git.app.source import Source
from cave_git.git.command import Git
from cave_git.history import branches


class ListRevisions(Request):
    limit: int

    def run(self, source: Source) -> branches.Revisions:
        return branches.listing(source.repository, source.revision or "HEAD", self.limit)


def ref_names() -> list[str]:
    """The branches and tags of the current folder's repository, if it has one."""
    return (Git(Path.cwd()).optional("for-each-ref", "--format=%(refname:short)") or "").split()
