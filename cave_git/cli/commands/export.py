import os
import sys
from contextlib import suppress
from pathlib import Path

import click

from cave_git.cli import options, output
from cave_git.engine.export import export
from cave_git.errors import CaveError
from cave_git.git.repository import KNOWLEDGE
from cave_git.language.sensitivity import Level
from cave_git.store.store import Source
from cave_git.text import merge


@click.command()
@click.option("--tx", is_flag=True, help="Write each row's id above it, for `sync`.")
@click.option("--current", is_flag=True, help="Only the latest row of each series.")
@options.ceiling
@options.out
@options.reads
@options.as_json
def command(
    source: Source, tx: bool, current: bool, ceiling: Level, out: Path | None, as_json: bool
) -> None:
    """Write the claims as canonical text.

    A complete replica takes --tx --max-sensitivity restricted.
    """
    options.protect(source, out)
    if out is None:
        _refuse_redirection(source)
    text, complete = source.read(
        lambda store: export(store, tx=tx, current=current, ceiling=ceiling)
    )
    if as_json:
        text = output.to_json(output.versioned("export", text=text.decode())).encode() + b"\n"
    if out is not None:
        _refuse_loss(out, text)
    output.data(text, out)
    if not complete:
        output.note(f"note: rows above {ceiling} are left out; see --max-sensitivity")


def _refuse_redirection(source: Source) -> None:
    """`export > knowledge.cave` has the shell empty the file before we can read it."""
    with suppress(OSError):
        stdout = os.fstat(sys.stdout.fileno())
        for file in source.files():
            if os.path.samestat(stdout, file.stat()):
                raise CaveError(
                    f"the output goes to {file.name}, the very file that export reads",
                    f"if the shell has emptied it, run: git restore {os.path.relpath(file)}",
                )


def _refuse_loss(out: Path, text: bytes) -> None:
    """A private store that is behind the text would erase what a pull brought."""
    if out.name == KNOWLEDGE and out.exists() and merge.change(out.read_bytes(), text).removes:
        raise CaveError(
            f"{out} holds rows that this export lacks, so nothing was written",
            f"take them in with: cave-git sync --db STORE {out} --no-record,"
            " and export with --tx --max-sensitivity restricted",
        )
