"""Reads `.cave.toml`. Every setting is optional, and none can name a program."""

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
    """Read the settings. A misspelt name is refused: ignoring it could switch a safeguard off."""
    if not data:
        return Settings()
    import tomllib

    text = decode(FILE, data)
    try:
        given = tomllib.loads(text)
    except (ValueError, RecursionError) as error:  # also a huge number, or very deep brackets
        found = re.search(r"line (\d+), column (\d+)", str(error))
        line, column = map(int, found.groups()) if found else (1, 0)
        hint = 'write each setting as name = "value"'
        invalid = Problem(f"not valid TOML: {error}", hint, code="bad-toml", column=column)
        cause = typos.hidden_cause(text.split("\n")[line - 1].partition("#")[0].rstrip("\r"))
        raise InputError([(cause or invalid).at(FILE, line)]) from None
    if problems := [fault for name, value in given.items() if (fault := _fault(name, value, text))]:
        raise InputError(problems)
    return Settings(**{n.replace("-", "_"): _CHOICES[n][value] for n, value in given.items()})


def changed(data: bytes, name: str, value: str) -> bytes:
    """Set one name in a valid settings file, and keep its comments and line endings."""
    parse(data)
    line = f'{name} = "{value}"'
    text, found = re.subn(_ASSIGNMENT.format(name=name), rf"\1{line}", data.decode())
    if not found:
        newline = "\r\n" if "\r\n" in text else "\n"
        if text and not text.endswith("\n"):
            text += newline
        text += line + newline
    return text.encode()


def _fault(name: str, value: object, text: str) -> Problem | None:
    line, name_column, value_column = _place_of(name, text)
    if name not in _CHOICES:
        message, hint = f"{name} is not a setting", f"the settings are: {', '.join(_CHOICES)}"
        return Problem(message, hint, code="unknown-setting", column=name_column).at(FILE, line)
    if not any(type(value) is type(choice) and value == choice for choice in _CHOICES[name]):
        choices = ", ".join(str(choice).lower() for choice in _CHOICES[name])
        message, hint = f"{name} cannot be {value!r}", f"use one of: {choices}"
        return Problem(message, hint, code="bad-setting", column=value_column).at(FILE, line)
    return None


def _place_of(name: str, text: str) -> tuple[int, int, int]:
    """The line that sets a name, and the columns of the name and of its value."""
    for number, line in enumerate(text.split("\n"), 1):
        if found := re.match(rf"""[ \t\["']*({re.escape(name)})(["' \t]*=[ \t]*)?""", line):
            return number, found.start(1) + 1, found.end() + 1
    return 1, 0, 0
