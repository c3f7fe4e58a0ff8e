"""What `backup` and `restore` share."""

import re
from pathlib import Path

import click

from cave_git.app.records import camel_case
from cave_git.cli import output
from cave_git.store.backup import Verified

FILE = click.Path(dir_okay=False, path_type=Path)


def _digest(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    if text is not None and not re.fullmatch("[0-9a-fA-F]{64}", text):
        raise click.BadParameter("a SHA-256 is 64 hexadecimal digits.")
    return text


sha256 = click.option(
    "--sha256", metavar="HEX", callback=_digest, help="The digest that the snapshot must have."
)
force = click.option("--force", is_flag=True, help="Replace a file that exists and is not in use.")


def show(done: str, path: Path, verified: Verified, *, dry_run: bool, as_json: bool) -> None:
    if as_json:
        fields = {"dry_run": dry_run, "path": str(path), **verified._asdict()}
        output.as_json(output.versioned("snapshot", **camel_case(fields)))
    else:
        output.say(f"{done} {path}: {output.count(verified.rows, 'row')}")
        output.say(f"sha256 {verified.sha256}")
