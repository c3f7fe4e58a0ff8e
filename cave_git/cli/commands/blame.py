from functools import partial

import click

from cave_git.cli import blamed, options
from cave_git.errors import CaveError
from cave_git.git.knowledge import Knowledge
from cave_git.history import log
from cave_git.store.store import Source


@click.command()
@click.argument("lines", metavar="[PATTERN [FILTER]... | NAME | ID]", nargs=-1)
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Show only the newest N rows.")
@options.reads
@options.as_json
def command(source: Source, lines: list[str], limit: int | None, as_json: bool) -> None:
    """Show the commit, date and author that first brought each current belief.

    Rows are followed by id, through merges, renames, fmt and pack.

    \b
    cave-git blame '?service HAS owner: team-red'
    cave-git blame api
    """
    if not isinstance(source, Knowledge):
        raise CaveError("a --db store has no commits", "leave out --db, or use: cave-git log")
    choose = partial(log.beliefs, text=blamed.argument(lines), limit=limit or None)
    blamed.run("blame", source, choose, grouped=False, as_json=as_json)
