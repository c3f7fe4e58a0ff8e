"""Writes reference/commands.md from the commands' own help: python -m docs.make_commands"""

from collections.abc import Iterator
from pathlib import Path

import click

from cave_git.cli import cli

PAGE = Path(__file__).parent / "reference" / "commands.md"
PREAMBLE = """\
# Commands

Made from `--help` by `make generated`. `git cave` is another name for `cave-git`.

The exit status is 0 when all is well, 1 for findings or refused input, and 2 for wrong usage.
Each `--json` output has a JSON Schema in [schemas/](../../schemas).
`CAVE_DEBUG=1` shows tracebacks.
"""


def page() -> str:
    return PREAMBLE + "".join(_sections(cli, None, "cave-git"))


def _sections(command: click.Command, parent: click.Context | None, name: str) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=96, **command.context_settings)
    yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from _sections(command.get_command(context, child), context, child)


if __name__ == "__main__":
    PAGE.write_bytes(page().encode())
