import click

from cave_git.cli import options, output
from cave_git.git import pack
from cave_git.git.pathspecs import pasteable
from cave_git.git.repository import PATHS, Repository


@click.command()
@click.option("--all", "everything", is_flag=True, help="Fold knowledge.cave and older packs too.")
@click.option(
    "--max-bytes",
    type=click.IntRange(min=1),
    default=pack.MAX_BYTES,
    show_default=True,
    help="The largest file to write.",
)
@options.dry_run
@options.as_json
def command(everything: bool, max_bytes: int, dry_run: bool, as_json: bool) -> None:
    """Fold the segments in knowledge.d into a few sealed files.

    No row changes, and open branches still merge. Pack on one branch only, usually main.
    """
    repository = Repository.find()
    result = pack.pack(repository, everything=everything, max_bytes=max_bytes, dry_run=dry_run)
    if as_json:
        written = [{"path": path, "bytes": size} for path, size in result.written.items()]
        fields = {"dryRun": dry_run, "folded": result.folded, "written": written}
        output.as_json(output.versioned("pack", **fields))
    elif not result.folded:
        output.say("nothing to pack")
    else:
        for path, size in result.written.items():
            output.say(f"+ {path} ({output.count(size, 'byte')})", fg="green")
        output.say(
            f"{'would fold' if dry_run else 'folded'} {output.count(len(result.folded), 'file')}"
        )
        if not dry_run:
            output.say(f"to commit it, first run: git add {pasteable(repository, PATHS)}", dim=True)
