from pathlib import Path

import click

from cave_git.cli import options, snapshots
from cave_git.store import backup


@click.command()
@click.argument("snapshot", type=snapshots.FILE)
@click.option("--db", type=snapshots.FILE, required=True, help="The store to create or replace.")
@snapshots.sha256
@snapshots.force
@options.dry_run
@options.as_json
def command(
    snapshot: Path, db: Path, sha256: str | None, force: bool, dry_run: bool, as_json: bool
) -> None:
    """Put a snapshot that `backup` took in place as a --db store.

    The snapshot and its copy are both verified first. A store that is in use is never replaced,
    and $CAVE_DB is not read: the destination is always named.
    """
    verified = backup.restore(snapshot, db, sha256, force=force, dry_run=dry_run)
    done = "would restore" if dry_run else "restored"
    snapshots.show(done, db, verified, dry_run=dry_run, as_json=as_json)
