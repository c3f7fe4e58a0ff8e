from pathlib import Path

import click

from cave_git.app.merge_driver import MergeFiles
from cave_git.cli import output

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


# A path is the last argument, and may start with a dash.
@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("base", type=_FILE)
@click.argument("ours", type=_FILE)
@click.argument("theirs", type=_FILE)
@click.argument("path", required=False)
@click.option("--conflict-status", default=1, envvar="CAVE_CONFLICT_STATUS", hidden=True)
def command(base: Path, ours: Path, theirs: Path, path: str | None, conflict_status: int) -> None:
    """Merge three versions of a file into OURS. Git calls this, as %O %A %B %P."""
    outcome = MergeFiles(base, ours, theirs, path).run()
    output.problems(outcome.problems)
    if not outcome.clean:
        raise SystemExit(conflict_status)  # merge-driver/config says why it may not be 1
