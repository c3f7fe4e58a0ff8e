from typing import Any

import click

from cave_git.app.backup import Restore
from cave_git.cli import backups, options


@click.command()
@click.argument("snapshot", type=backups.FILE)
@click.option("--db", type=backups.FILE, required=True, help="The store to create or replace.")
@backups.sha256
@backups.force
@options.dry_run
@options.as_json
def command(as_json: bool, **given: Any) -> None:
    """Put a snapshot that `backup` took in place as a --db store.

    The snapshot and its copy are both verified first. A store that is in use is never replaced,
    and $CAVE_DB is not read: the destination is always named.
    """
    result = Restore(**given).run()
    backups.show("would restore" if result.dry_run else "restored", result, as_json)
