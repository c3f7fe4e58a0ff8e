from typing import Any

import click

from cave_git.app.append import Retract
from cave_git.app.source import Source
from cave_git.cli import options, rows


@click.command()
@click.argument("targets", metavar="ID|CLAIM...", nargs=-1, required=True)
@click.option("-m", "--reason", help="Why. It becomes the comment of the new row.")
@click.option("--all", "every", is_flag=True, help="Retract it from every source that asserts it.")
@options.check
@options.writes
@options.dry_run
@options.as_json
def command(source: Source, as_json: bool, **given: Any) -> None:
    """Withdraw beliefs by appending them at 0%.

    Name each by its id, by a unique start or end of that, or as a claim. A claim need not spell
    out its @src: context.
    """
    rows.appended(Retract(**given).run(source), as_json)
