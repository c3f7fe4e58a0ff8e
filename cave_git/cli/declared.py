"""What `derive`, `act` and `automate` share: one mode at a time, and lists of declarations."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import click

from cave_git.app.records import Json, present
from cave_git.cli import appended, options, output
from cave_git.engine import programs
from cave_git.engine.automation.hooks import HookRun
from cave_git.engine.rules import declarations
from cave_git.engine.rules.declarations import Body, DeclarationType, Declared
from cave_git.errors import Problem
from cave_git.store.store import Source, Store

Listing: TypeAlias = tuple[list[Json], list[Problem]]

aliases = click.option("--aliases", is_flag=True, help="Let a name in a premise match its aliases.")


timeout = click.option(
    "--timeout",
    type=click.FloatRange(0, 10**6, min_open=True),
    default=programs.TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="Stop a program that runs for longer.",
)
hooks = click.option(
    "--hooks",
    "hooks_file",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="CAVE_HOOKS",
    help="A JSON file of hook names and their commands. Also read from $CAVE_HOOKS.",
)
no_check = click.option("--no-check", is_flag=True, help="Allow what breaks an EXPECTS shape.")


def one_of(**modes: object) -> None:
    """Refuse two of the modes, which are named by their options or arguments."""
    chosen = [name if name.isupper() else f"--{name}" for name, value in modes.items() if value]
    if len(chosen) > 1:
        raise click.UsageError(f"{chosen[0]} and {chosen[1]} exclude each other.")


def entry(declared: Declared[Body], **more: Any) -> Json:
    fields = {"name": declared.name, "id": declared.row.id, "text": declared.body.text}
    return present({**fields, "description": declared.description, **more})


def show(
    source: Source, kind: DeclarationType[Any], read: Callable[[Store], Listing], as_json: bool
) -> None:
    entries, problems = source.read(read)
    if as_json:
        found = [output.problem_json(problem) for problem in problems]
        fields = {"kind": kind.noun, "declarations": entries, "problems": found}
        output.as_json(output.versioned("declarations", **fields))
    else:
        for item in entries:
            _show_entry(item)
        output.problems(problems)
        if not entries and not problems:
            output.note(f"no {kind.noun}s")
    if problems:
        raise SystemExit(1)


def declare(source: Source, kind: DeclarationType[Any], files: Sequence[str], **how: bool) -> None:
    from cave_git.engine.rules import declaration_files

    if not files and sys.stdin.isatty():
        raise click.UsageError("Name a file of declarations, or pipe them in.")
    inputs = options.read_files(files or ["-"])
    appended.run(source, lambda store: declaration_files.declare(store, kind, inputs), **how)


def retract(source: Source, kind: DeclarationType[Any], name: str, **how: bool) -> None:
    appended.run(source, lambda store: declarations.retract(store, kind, name), **how)


def show_hook(run: HookRun, indent: str = "") -> None:
    if run.status != "skipped":
        told = {"ran": "ran", "unconfigured": "not run: no --hooks file gives its command"}
        outcome = run.failure or told[run.status]
        output.say(f"{indent}hook/{run.name}: {outcome}", fg="red" if run.failure else None)
        for line in run.output.splitlines():
            output.say(f"{indent}  {line}", dim=True)


def _show_entry(item: Json) -> None:
    output.say(item["name"] + _aside(item), bold=True)
    output.say(f"  {item['text']}")
    for parameter in item.get("parameters", ()):
        output.say(f"  {parameter['name']}=…{_aside(parameter)}")
    if "hook" in item:
        output.say(f"  hook: {item['hook']}")


def _aside(item: Json) -> str:
    return " ; " + item["description"].replace("\n", " / ") if "description" in item else ""
