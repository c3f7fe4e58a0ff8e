import click

from cave_git.cli import rows

command = click.command(
    help="""Append claims from FILES, standard input or -c.

    A claim that names no source is stamped @src:cli. History is permanent, so input with a
    problem appends nothing.
    """
)(rows.adding(actor="cli"))
