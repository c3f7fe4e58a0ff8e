"""What `backup` and `restore` share."""

import re
from pathlib import Path

import click

from cave_git.app.backup import SnapshotResult
from cave_git.cli import output

FILE = click.Path(dir_okay=False, path_type=Path)


def _digest(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    if text is not None and not re.fullmatch("[0-9a-fA-F]{64}", text):
        raise click.BadParameter("a SHA-256 is 64 hexadecimal digits.")
    return text


sha256 = click.option(
    "--sha256", metavar="HEX", callback=_digest, help="The digest that the snapshot must have."
)
force = click.option("--force", is_flag=True, help="Replace a file that exists and is not in use.")


def show(done: str, result: SnapshotResult, as_json: bool) -> None:
    text = f"{done} {result.path}: {output.count(result.rows, 'row')}\nsha256 {result.sha256}"
    output.show(result, lambda _: output.say(text), as_json)
