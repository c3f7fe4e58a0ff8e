from typing import Any

import click

from cave_git.app.about import About, AboutResult
from cave_git.app.source import Source
from cave_git.cli import options, output
from cave_git.render.rows import labelled


@click.command()
@click.argument("name")
@options.aliases
@options.resolve
@options.reads
@options.as_json
def command(source: Source, as_json: bool, **given: Any) -> None:
    """Show what is believed about a name: as a subject, as an object, or as a value.

    \b
    cave-git about team-red
    """
    output.show(About(**given).run(source), _show, as_json)


def _show(result: AboutResult) -> None:
    if result.rows:
        output.say("\n".join(map(labelled, result.rows)))
    else:
        output.note(f"no current belief names {result.name}; to find a name, use: cave-git search")
