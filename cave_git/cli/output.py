"""Printing. What users wrote is shown as text, and never acts on the terminal."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from cave_git import files
from cave_git.app.base import Result
from cave_git.app.results.problems import Diagnostic
from cave_git.errors import Problem, Severity, without_repeats
from cave_git.wording import count as count
from cave_git.wording import inert as inert

R = TypeVar("R", bound=Result)

FAILED = "cave_git.failed"

_LABELS = {Severity.NOTE: "note: ", Severity.REPAIR: "note: "}
_QUOTED = 200  # characters of an offending line


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    click.echo(click.style(inert(text), **style) if style else inert(text), err=err)


def note(text: str) -> None:
    say(text, err=True)


def data(content: bytes, out: Path | None = None) -> None:
    """Exact bytes for a file or a pipe."""
    if out:
        files.replace(out, content)
    elif sys.stdout.isatty():
        click.echo(inert(content.decode(errors="replace")), nl=False)
    else:
        click.echo(content, nl=False)


def publish(text: str, out: Path) -> None:
    """Write a generated file, and any folders that it needs."""
    out.parent.mkdir(parents=True, exist_ok=True)
    files.replace(out, text.encode())


def to_json(result: Result) -> str:
    from cave_git.render import json_output  # not needed for text

    return inert(json_output.text(result, indent=2 if sys.stdout.isatty() else None))


def show(result: R, as_text: Callable[[R], None], as_json: bool) -> None:
    """Print a result in either form. If it has failed, the command will exit with status 1."""
    if as_json:
        click.echo(to_json(result))
    else:
        as_text(result)
    if result.failed:
        fail()


def fail() -> None:
    """Exit with status 1, once the command has printed the rest."""
    click.get_current_context().meta[FAILED] = True


def problems(found: Iterable[Problem | Diagnostic], *, err: bool = True) -> None:
    plain = (each.problem() if isinstance(each, Diagnostic) else each for each in found)
    for problem in without_repeats(plain):
        label = _LABELS.get(problem.severity, "")
        colour = None if label else "red"
        say(str(problem._replace(message=label + problem.message)), err=err, fg=colour)
        if problem.text and not label:
            text = problem.text.strip()
            say(f"    {text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}", err=err)
        for related in problem.related:
            say(f"    {related}", err=err)
        if hint := problem.cli_hint or problem.hint:
            say(f"  hint: {hint}", err=err, dim=True)
