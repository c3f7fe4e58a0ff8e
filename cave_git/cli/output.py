"""Printing. What users wrote is shown as text, and never acts on the terminal."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from cave_git import files
from cave_git.errors import CaveError, InputError, Problem, Severity
from cave_git.wording import count as count
from cave_git.wording import inert as inert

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


def to_json(document: object) -> str:
    return json.dumps(document, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)


def as_json(document: object) -> None:
    say(to_json(document))


def versioned(name: str, **fields: object) -> dict[str, object]:
    """A document in one of our own formats, which schemas/<name>.json describes."""
    return {"format": f"cave-git.{name}", "version": 1, **fields}


def problems(found: Iterable[Problem], *, err: bool = True) -> None:
    for problem in found:
        label = _LABELS.get(problem.severity, "")
        colour = None if label else "red"
        say(str(problem._replace(message=label + problem.message)), err=err, fg=colour)
        if problem.text and not label:
            text = problem.text.strip()
            say(f"    {text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}", err=err)
        if hint := problem.cli_hint or problem.hint:
            say(f"  hint: {hint}", err=err, dim=True)


def problem_json(problem: Problem) -> dict[str, object]:
    fields = {"path": problem.path, "line": problem.line, "message": problem.message}
    hint = {"hint": problem.cli_hint or problem.hint} if problem.hint else {}
    return {**fields, "severity": problem.severity.name.lower(), **hint}


def failure(error: CaveError) -> None:
    if isinstance(error, InputError):
        problems(error.problems)
    else:
        problems([error.problem()])
