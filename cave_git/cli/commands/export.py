from pathlib import Path

import click

from cave_git.cli import options, output
from cave_git.engine.export import export
from cave_git.language.sensitivity import Level
from cave_git.store.store import Source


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
    text, complete = source.read(
        lambda store: export(store, tx=tx, current=current, ceiling=ceiling)
    )
    if as_json:
        text = output.to_json(output.versioned("export", text=text.decode())).encode() + b"\n"
    output.data(text, out)
    if not complete:
        output.note(f"note: rows above {ceiling} are left out; see --max-sensitivity")
