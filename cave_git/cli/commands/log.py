from functools import partial

import click

from cave_git.cli import blamed, options
from cave_git.history import log
from cave_git.store.store import Source


@click.command()
@click.argument("lines", metavar="[PATTERN [FILTER]... | NAME | ID]", nargs=-1)
@click.option(
    "--limit",
    type=click.IntRange(0),
    default=100,
    show_default=True,
    metavar="N",
    help="Show only the newest N rows; 0 for no limit.",
)
@options.reads
@options.as_json
def command(source: Source, lines: list[str], limit: int, as_json: bool) -> None:
    """Show how beliefs changed, oldest row first, each with the commit that brought it.

    Shows every series in which a row matches. With no argument, shows the newest rows.

    \b
    cave-git log 'api HAS owner: ?team'
    cave-git log api
    """
    text = blamed.argument(lines)
    choose = partial(log.series, text=text, limit=limit or None)
    blamed.run("log", source, choose, grouped=bool(text), as_json=as_json)
