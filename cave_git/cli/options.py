"""The options that commands share."""

import functools
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import click
from click.core import ParameterSource

from cave_git.cli import completing
from cave_git.errors import CaveError, InputError, Problem, Severity
from cave_git.git.knowledge import Knowledge
from cave_git.git.repository import Repository
from cave_git.language.sensitivity import LEVELS, parse_level
from cave_git.store.database import Database
from cave_git.store.store import Source
from cave_git.text.intake import Input

Command: TypeAlias = Callable[..., Any]

as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
dry_run = click.option("--dry-run", is_flag=True, help="Show the result, and write nothing.")
check = click.option("--check", is_flag=True, help="Refuse what would break an EXPECTS shape.")
ceiling = click.option(
    "--max-sensitivity",
    "ceiling",
    metavar="LEVEL",
    default="internal",
    show_default=True,
    callback=lambda _context, _option, name: parse_level(name),
    help=f"Leave out rows above this: {', '.join(LEVELS)}.",
)
out = click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this file, all at once, instead of printing.",
)


def writes(command: Command) -> Command:
    """Gives the command a `source`: the repository's text, or the store that --db names."""

    @click.option(
        "--db",
        type=click.Path(dir_okay=False, path_type=Path),
        envvar="CAVE_DB",
        help="Use this SQLite store, not the repository's text. Also read from $CAVE_DB.",
    )
    @click.option("--no-prelude", is_flag=True, help="With --db: start with no standard inverses.")
    @functools.wraps(command)
    def with_source(db: Path | None, no_prelude: bool, rev: str | None = None, **rest: Any) -> Any:
        return command(source=_source(db, rev, prelude=not no_prelude), **rest)

    return with_source


def reads(command: Command) -> Command:
    """As `writes`, and the source may be a revision."""
    rev = click.option(
        "--rev",
        metavar="REV",
        help="Read this commit, not the work tree.",
        shell_complete=completing.revisions,
    )
    return rev(writes(command))


def takes_claims(command: Command) -> Command:
    """Gives the command its `inputs`, and the severity from which to refuse them."""

    @click.argument("files", nargs=-1, type=click.Path(allow_dash=True))
    @click.option("-c", "--claim", "claims", multiple=True, help="A claim, inline. Repeatable.")
    @click.option("--strict", is_flag=True, help="Refuse even lines that have one sure repair.")
    @click.option("--lenient", is_flag=True, help="Keep the valid lines, and report the others.")
    @functools.wraps(command)
    def with_inputs(
        files: Sequence[str], claims: Sequence[str], strict: bool, lenient: bool, **rest: Any
    ) -> Any:
        if strict and lenient:
            raise click.UsageError("--strict and --lenient exclude each other.")
        if not files and not claims and sys.stdin.isatty():
            raise click.UsageError("Name a file, pipe claims in, or use -c 'a USES b'.")
        inputs = read_files(files or ([] if claims else ["-"]))
        if claims:
            inputs.append(Input("-c", os.fsencode("\n".join(claims))))
        refuse_from = None if lenient else Severity.REPAIR if strict else Severity.WARNING
        return command(inputs=inputs, refuse_from=refuse_from, **rest)

    return with_inputs


def read_files(names: Sequence[str]) -> list[Input]:
    """The content of each file, where `-` is standard input."""
    inputs, problems = [], []
    for name in names:
        try:
            with click.open_file(name, "rb") as file:
                inputs.append(Input("<stdin>" if name == "-" else name, file.read()))
        except OSError as error:
            hint = "to give a claim inline, use -c" if " " in name else "check the path"
            problems.append(Problem(error.strerror or str(error), hint).at(name, 0))
    if problems:
        raise InputError(problems)
    return inputs


def protect(source: Source, out: Path | None) -> None:
    """Refuse an --out that would overwrite the knowledge with a view of it."""
    if out and out.exists() and any(map(out.samefile, source.files())):
        raise CaveError(f"{out} is where the knowledge is kept", "choose another file for --out")


def _source(db: Path | None, rev: str | None, *, prelude: bool) -> Source:
    if db and rev is None:
        return Database(db, prelude)
    if click.get_current_context().get_parameter_source("db") is ParameterSource.COMMANDLINE:
        raise click.UsageError("--rev reads the repository, so it cannot go with --db.")
    if not prelude:
        raise click.UsageError("--no-prelude needs --db: a repository's text has one meaning.")
    return Knowledge(Repository.find(), rev)
