"""Reads and writes whole sections of a clone's own git config."""

import os
from pathlib import Path
from typing import TypeAlias

from cave_git.git.repository import Repository

#: The values of each section, by name.
Sections: TypeAlias = dict[str, dict[str, str]]


def path(repository: Repository) -> Path:
    return repository.common_dir / "config"


def local(repository: Repository) -> Sections:
    return _sections(repository.git.run("config", "--null", "--local", "--list"))


def parsed(repository: Repository, text: str) -> Sections:
    """Have git read a text in the format of its config."""
    command = ("config", "--null", "--file", "-", "--list")
    return _sections(repository.git.run(*command, input=text.encode()))


def set_section(repository: Repository, section: str, values: dict[str, str]) -> None:
    # Git refuses to merge if a driver has a name and no command, so the command goes first.
    for name in sorted(values):
        repository.git.run("config", "--local", "--replace-all", f"{section}.{name}", values[name])


def remove_section(repository: Repository, section: str) -> None:
    repository.git.run("config", "--local", "--remove-section", section)


def _sections(listing: bytes) -> Sections:
    sections: Sections = {}
    for entry in os.fsdecode(listing).split("\0")[:-1]:
        key, _, value = entry.partition("\n")
        section, _, name = key.rpartition(".")
        sections.setdefault(section, {})[name] = value
    return sections
