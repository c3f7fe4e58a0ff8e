from typing import BinaryIO

import click

from cave_git.cli import output
from cave_git.text.readable import readable
from cave_git.wording import inert


@click.command()
@click.argument("file", type=click.File("rb"))
def command(file: BinaryIO) -> None:
    """Print a file with each ;@ line folded into its claim, as a short id.

    Git calls this to make `git diff` and `git log -p` readable, once you have run:
    cave-git init --textconv
    """
    # Git passes the text on to a terminal, so it is made inert even in a pipe.
    output.data(inert(readable(file.read()).decode(errors="backslashreplace")).encode())
