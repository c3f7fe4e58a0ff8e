import click

from cave_git.cli import rows

command = click.command(
    help="""Append claims exactly as written, with no source stamp.

    For text that another CAVE store exported. Rows get new ids; `sync` keeps the old ones.
    """
)(rows.adding(actor=None))
