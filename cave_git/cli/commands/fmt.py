from pathlib import Path

import click

from cave_git import files
from cave_git.app.records import record
from cave_git.cli import appended, options, output
from cave_git.errors import CaveError
from cave_git.git.knowledge import Knowledge
from cave_git.git.repository import Repository
from cave_git.repair.formatting import format_work_tree
from cave_git.text.formatter import Formatted, format_files


@click.command()
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=click.Path(dir_okay=False))
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a file would change.")
@click.option("--drop-comments", is_flag=True, help="Drop comments that belong to no claim.")
@click.option("--strict", is_flag=True, help="Refuse even lines that have one sure repair.")
@options.dry_run
@options.as_json
def command(
    paths: list[str], check: bool, drop_comments: bool, strict: bool, dry_run: bool, as_json: bool
) -> None:
    """Put the knowledge into its layout, and give ids to lines typed by hand.

    With FILEs, formats those instead, as one store, inside a repository or not.
    """
    dry_run = dry_run or check
    if "-" in paths:
        raise click.UsageError("fmt rewrites files; for standard input, use: cave-git parse")
    if paths and not _are_knowledge(paths):
        originals = dict(options.read_files(paths))
        result = format_files(originals, drop_comments=drop_comments, strict=strict)
        for path, text in () if dry_run else result.files.items():
            with files.replacing(Path(path), text):
                if files.current(Path(path)) != originals[path]:
                    raise CaveError(
                        f"{path} changed meanwhile, and is left alone", "run this again"
                    )
    else:
        result = format_work_tree(
            Repository.find(), drop_comments=drop_comments, strict=strict, dry_run=dry_run
        )
    _report(result, dry_run=dry_run, as_json=as_json)
    if check and result.files:
        raise SystemExit(1)


def _are_knowledge(paths: list[str]) -> bool:
    """The repository's own files are formatted together and under its lock, even by name."""
    try:
        ours = {file.resolve() for file in Knowledge(Repository.find()).files()}
    except CaveError:
        return False
    return all(Path(path).resolve() in ours for path in paths)


def _report(result: Formatted, *, dry_run: bool, as_json: bool) -> None:
    if as_json:
        fields = {
            "dryRun": dry_run,
            "files": list(result.files),
            "rows": [record(row) for row in result.adopted],
            "problems": [output.problem_json(note) for note in result.notes],
        }
        output.as_json(output.versioned("fmt", **fields))
        return
    output.problems(result.notes)
    appended.show(result.adopted, everything=dry_run)
    for path in result.files:
        output.say(f"{'would format' if dry_run else 'formatted'} {path}")
    if not result.files:
        output.say("already in the layout")
