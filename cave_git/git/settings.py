"""`.cave.toml`. Every setting is optional, and none can name a program."""

import re
from dataclasses import dataclass
from typing import Any

from cave_git.errors import InputError, Problem
from cave_git.language import typos
from cave_git.language.document import decode
from cave_git.language.sensitivity import LEVELS, Level

FILE = ".cave.toml"
LAYOUTS = ("single", "segments")

_ASSIGNMENT = r"""(?m)^([\ufeff \t]*)["']?{name}["']?[ \t]*=[ \t]*["']+\w+["']+"""
_CHOICES: dict[str, dict[Any, Any]] = {
    "on-divergence": {"merge": "merge", "conflict": "conflict"},
    "max-sensitivity": LEVELS,
    "require-derived": {True: True, False: False},
    "layout": {name: name for name in LAYOUTS},
}


@dataclass(frozen=True)
class Settings:
    on_divergence: str = "merge"
    max_sensitivity: Level = Level.RESTRICTED
    require_derived: bool = False
    layout: str = "single"

    def asks_more_than(self, other: "Settings") -> bool:
        """Whether a text that passed the gate under `other` may fail under these settings."""
        return self.require_derived and not other.require_derived


def parse(data: bytes) -> Settings:
    """A misspelt name is refused: ignoring it could switch a safeguard off."""
    if not data:
        return Settings()
    import tomllib

    text = decode(FILE, data)
    try:
        given = tomllib.loads(text)
    except (ValueError, RecursionError) as error:  # also a huge number, or very deep brackets
        found = re.search(r"line (\d+)", str(error))
        line = int(found[1]) if found else 1
        invalid = Problem(f"not valid TOML: {error}", 'write each setting as name = "value"')
        cause = typos.hidden_cause(text.split("\n")[line - 1].partition("#")[0].rstrip("\r"))
        raise InputError([(cause or invalid).at(FILE, line)]) from None
    problems = [
        problem.at(FILE, _line_of(name, text))
        for name, value in given.items()
        if (problem := _fault(name, value))
    ]
    if problems:
        raise InputError(problems)
    return Settings(**{n.replace("-", "_"): _CHOICES[n][value] for n, value in given.items()})


def changed(data: bytes, name: str, value: str) -> bytes:
    """Valid settings with one of them set, and comments and line endings as they were."""
    parse(data)
    line = f'{name} = "{value}"'
    text, found = re.subn(_ASSIGNMENT.format(name=name), rf"\1{line}", data.decode())
    if not found:
        newline = "\r\n" if "\r\n" in text else "\n"
        text += newline * (text[-1:] not in "\n") + line + newline
    return text.encode()


def _fault(name: str, value: object) -> Problem | None:
    if name not in _CHOICES:
        return Problem(f"{name} is not a setting", f"the settings are: {', '.join(_CHOICES)}")
    if not any(type(value) is type(choice) and value == choice for choice in _CHOICES[name]):
        choices = ", ".join(str(choice).lower() for choice in _CHOICES[name])
        return Problem(f"{name} cannot be {value!r}", f"use one of: {choices}")
    return None


def _line_of(name: str, text: str) -> int:
    lines = enumerate(text.split("\n"), 1)
    return next((n for n, line in lines if line.lstrip(" \t[\"'").startswith(name)), 1)
