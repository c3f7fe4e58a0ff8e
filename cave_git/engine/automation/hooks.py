"""Hooks. The knowledge only names one; its command comes from whoever runs us."""

import json
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from cave_git.engine import programs
from cave_git.errors import InputError, Problem
from cave_git.language.document import decode
from cave_git.language.lexical import unquote
from cave_git.text.graph import Row

_FORM = 'write one JSON object, like {"notify": "./notify.sh {service}"}, and double each backslash'


class HookRun(NamedTuple):
    name: str
    status: Literal["ran", "failed", "unconfigured", "skipped"]
    failure: str | None = None  # completes "the hook ..."
    output: str = ""


def load(path: Path | None) -> dict[str, str]:
    """The command for each name, from a JSON file."""
    if path is None:
        return {}
    text = decode(str(path), path.read_bytes())
    fault = partial(Problem, hint=_FORM, path=str(path), code="unreadable-hooks")
    try:
        commands = json.loads(text)
    except json.JSONDecodeError as error:
        message, line = f"not JSON at column {error.colno}: {error.msg}", error.lineno
        raise InputError([fault(message).at(str(path), line, text.split("\n")[line - 1])]) from None
    if not isinstance(commands, dict):
        raise InputError([fault("not a JSON object")])
    if bad := [name for name, line in commands.items() if not isinstance(line, str) or not line]:
        raise InputError(fault(f"{name} has no command") for name in bad)
    return commands


def run(
    commands: Mapping[str, str],
    name: str,
    values: Mapping[str, str],
    rows: Iterable[Row],
    timeout: float,
) -> HookRun:
    """The values, without their quotes, fill the placeholders. The rows go to standard input."""
    if name not in commands:
        return HookRun(name, "unconfigured")
    texts = {placeholder: unquote(value) for placeholder, value in values.items()}
    outcome = programs.run(commands[name], texts, stdin=as_text(rows), timeout=timeout)
    if outcome.failure:
        return HookRun(name, "failed", outcome.explanation, outcome.stdout)
    return HookRun(name, "ran", None, outcome.stdout)


def as_text(rows: Iterable[Row]) -> str:
    return "".join(f"{row.claim}\n" for row in rows)
