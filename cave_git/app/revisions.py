"""The names of revisions, for a shell to complete."""

from pathlib import Path

from cave_git.git.command import Git


def ref_names() -> list[str]:
    """The branches and tags of the current folder's repository, if it has one."""
    return (Git(Path.cwd()).optional("for-each-ref", "--format=%(refname:short)") or "").split()
