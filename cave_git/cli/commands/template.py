import click

from cave_git import files
from cave_git.cli import output

_FILES = {"github": "github.yml", "gitlab": "gitlab.yml", "pre-receive": "pre-receive.sh"}


@click.command()
@click.argument("name", type=click.Choice(list(_FILES)))
def command(name: str) -> None:
    """Print a CI workflow or a server hook that runs the gate.

    \b
    cave-git template github > .github/workflows/knowledge.yml
    cave-git template gitlab >> .gitlab-ci.yml
    """
    output.data(files.shipped(f"hooks/{_FILES[name]}").encode())
