"""Values for a shell to complete. Where there are none to be had, it stays silent."""

from pathlib import Path

import click

from cave_git.git.command import Git


def revisions(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """Branches and tags, also as the end of a range."""
    start, dots, end = typed.rpartition("..")
    names = Git(Path.cwd()).optional("for-each-ref", "--format=%(refname:short)") or ""
    return [start + dots + name for name in ["HEAD", *names.split()] if name.startswith(end)]
