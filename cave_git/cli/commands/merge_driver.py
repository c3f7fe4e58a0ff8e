from pathlib import Path

import click

from cave_git.cli import output
from cave_git.git import driver
from cave_git.git.repository import KNOWLEDGE

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


# A path is the last argument, and may start with a dash.
@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("base", type=_FILE)
@click.argument("ours", type=_FILE)
@click.argument("theirs", type=_FILE)
@click.argument("path", default=KNOWLEDGE)
@click.option("--conflict-status", default=1, envvar="CAVE_CONFLICT_STATUS", hidden=True)
def command(base: Path, ours: Path, theirs: Path, path: str, conflict_status: int) -> None:
    """Merge three versions of a file into OURS. Git calls this, as %O %A %B %P."""
    outcome = driver.run(base, ours, theirs, path)
    output.problems(outcome.messages)
    if not outcome.clean:
        raise SystemExit(conflict_status)  # merge-driver/config says why it may not be 1
