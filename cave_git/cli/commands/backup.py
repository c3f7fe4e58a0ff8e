from pathlib import Path

import click

from cave_git.app.backup import Backup, Verify
from cave_git.cli import backups, options


@click.command()
@click.option("--db", type=backups.FILE, envvar="CAVE_DB", help="The store. Also $CAVE_DB.")
@click.option("--out", type=backups.FILE, help="Where to write the snapshot.")
@click.option("--verify", type=backups.FILE, help="Check this snapshot, and write nothing.")
@backups.sha256
@backups.force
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
        backups.show("verified", Verify(verify, sha256, dry_run).run(), as_json)
    elif verify or sha256 or not out:
        raise click.UsageError("Give --db and --out, or --verify and perhaps --sha256.")
    elif not db:
        raise click.UsageError("Name a store with --db. To back up a repository, push it.")
    else:
        done = "would write" if dry_run else "wrote"
        backups.show(done, Backup(db, out, force, dry_run).run(), as_json)
