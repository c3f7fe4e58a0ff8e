from functools import partial

import click

from cave_git.cli import appended, options
from cave_git.engine.append import retract
from cave_git.store.store import Source


@click.command()
@click.argument("targets", metavar="ID|CLAIM...", nargs=-1, required=True)
@click.option("-m", "--reason", help="Why. It becomes the comment of the new row.")
@click.option("--all", "every", is_flag=True, help="Retract it from every source that asserts it.")
@options.check
@options.writes
@options.dry_run
@options.as_json
def command(
    source: Source, targets: list[str], reason: str | None, every: bool, check: bool, **how: bool
) -> None:
    """Withdraw beliefs by appending them at 0%.

    Name each by its id, by a unique start or end of that, or as a claim. A claim need not spell
    out its @src: context.
    """
    work = partial(retract, targets=targets, reason=reason, every=every, check=check)
    appended.run(source, work, **how)
