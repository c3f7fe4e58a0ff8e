import click

from cave_git.app.parse import Parse, ParseResult
from cave_git.cli import options, output
from cave_git.errors import Severity
from cave_git.text.intake import Input


@click.command()
@options.takes_claims
@click.option("--no-prelude", is_flag=True, help="Start with no standard inverses.")
@options.as_json
def command(
    inputs: list[Input], refuse_from: Severity | None, no_prelude: bool, as_json: bool
) -> None:
    """Check CAVE text, and print it in canonical form.

    It needs no store, and so knows only the verbs that the text declares. To see what a store
    would make of it, use `add --dry-run`.
    """
    output.show(Parse(inputs, refuse_from, prelude=not no_prelude).run(), _show, as_json)


def _show(result: ParseResult) -> None:
    output.problems(result.problems)
    output.data(result.text or b"")
