"""Values for a shell to complete. Where there are none to be had, it stays silent."""

import click


def revisions(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """Branches and tags, also as the end of a range."""
    from cave_git.app.revisions import ref_names  # not needed to run a command

    start, dots, end = typed.rpartition("..")
    return [start + dots + name for name in ["HEAD", *ref_names()] if name.startswith(end)]
