from pathlib import Path

import click

from cave_git.app.template import NAMES, Template
from cave_git.cli import output


@click.command()
@click.argument("name", type=click.Choice(NAMES))
def command(name: str) -> None:
    """Print a CI workflow or a server hook that runs the gate.

    \b
    cave-git template github > .github/workflows/knowledge.yml
    cave-git template gitlab >> .gitlab-ci.yml
    """
    output.data(Template(name).run(Path.cwd()).encode())
