from pathlib import Path

import click

from cave_git.cli import options, snapshots
from cave_git.store import backup


@click.command()
@click.option("--db", type=snapshots.FILE, envvar="CAVE_DB", help="The store. Also $CAVE_DB.")
@click.option("--out", type=snapshots.FILE, help="Where to write the snapshot.")
@click.option("--verify", type=snapshots.FILE, help="Check this snapshot, and write nothing.")
@snapshots.sha256
@snapshots.force
@options.dry_run
@options.as_json
def command(
    db: Path | None,
    out: Path | None,
    verify: Path | None,
    sha256: str | None,
    force: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Take an exact, verified snapshot of a --db store, or check one.

    The store may be in use meanwhile. The snapshot holds every row, whatever its sensitivity.

    \b
    cave-git backup --db work.db --out backups/work.db
    cave-git backup --verify backups/work.db --sha256 HEX
    """
    if verify and not out:
        verified = backup.verify(verify, sha256)
        snapshots.show("verified", verify, verified, dry_run=dry_run, as_json=as_json)
    elif verify or sha256 or not out:
        raise click.UsageError("Give --db and --out, or --verify and perhaps --sha256.")
    elif not db:
        raise click.UsageError("Name a store with --db. To back up a repository, push it.")
    else:
        verified = backup.backup(db, out, force=force, dry_run=dry_run)
        done = "would write" if dry_run else "wrote"
        snapshots.show(done, out, verified, dry_run=dry_run, as_json=as_json)
