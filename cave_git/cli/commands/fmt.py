import click

from cave_git.app.fmt import Format, FormatResult
from cave_git.cli import options, output, rows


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
    if "-" in paths:
        raise click.UsageError("fmt rewrites files; for standard input, use: cave-git parse")
    result = Format(options.read_files(paths), drop_comments, strict, dry_run or check).run()
    output.show(result, _show, as_json)
    if check and result.files:
        output.fail()


def _show(result: FormatResult) -> None:
    rows.notes(result.problems)
    rows.show(result.rows, everything=result.dry_run)
    for path in result.files:
        output.say(f"{'would format' if result.dry_run else 'formatted'} {path}")
    if not result.files:
        output.say("already in the layout")
