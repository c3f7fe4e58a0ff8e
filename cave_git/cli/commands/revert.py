from functools import partial

import click

from cave_git.cli import appended, completing, options
from cave_git.git.knowledge import Knowledge
from cave_git.git.repository import Repository
from cave_git.history.revert import moves, revert


@click.command()
@click.argument("revision", metavar="REV", shell_complete=completing.revisions)
@click.option("-m", "--reason", help="Why. It becomes the comment of each retraction.")
@click.option("--force", is_flag=True, help="Also revert the series that have changed since.")
@click.option(
    "--mainline",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="For a merge: go back to this parent, and not to the first.",
)
@options.check
@options.dry_run
@options.as_json
def command(
    revision: str, reason: str | None, force: bool, mainline: int, check: bool, **how: bool
) -> None:
    """Undo a commit by appending: the earlier value of each belief it moved, or a retraction.

    Use this in place of git revert, which would delete rows. Nothing is committed.
    """
    repository = Repository.find()
    moved = moves(repository, revision, mainline)
    work = partial(revert, moved=moved, reason=reason, force=force, check=check)
    appended.run(Knowledge(repository), work, **how)
