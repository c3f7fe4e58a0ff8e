"""Reads a `.cave` file that has no ids as the command that takes it would.

Such a file holds notes for `add`, declarations for `derive`, `act` or `automate`, or a source's
claims or map for `connect`.
"""

import re
from typing import Any

from cave_git.engine.rules import declaration_files
from cave_git.engine.rules.declarations import ACTION, AUTOMATION, RULE, DeclarationType
from cave_git.errors import InputError
from cave_git.git import globs
from cave_git.git.settings import Settings
from cave_git.language import bodies
from cave_git.language.lexical import split_comment
from cave_git.sources.mapping import Map
from cave_git.store.draft import Draft
from cave_git.text.intake import Input, Intake


def read(store: Draft, name: str, data: bytes, settings: Settings) -> None:
    """Add the file's rows, their places and its problems to the draft."""
    try:
        if entry := next((one for one in settings.source if _is(one.map, name)), None):
            Map(name, data, entry.text)
        elif kind := _declared_in(data.decode(errors="replace")):
            store.problems += declaration_files.declare(store, kind, [Input(name, data)]).notes
        else:
            intake = Intake(store.read_vocabulary(), store.mint, actor="cli")
            intake.take(name, data)
            store.insert(intake.graph)
            store.places |= intake.places
            store.problems += intake.problems
    except InputError as error:
        store.problems += error.problems


def is_source(name: str, settings: Settings) -> bool:
    return any(_is(glob, name) for entry in settings.source for glob in entry.files)


def _is(glob: str | None, name: str) -> bool:
    return glob is not None and globs.pattern(glob.removeprefix("./")).fullmatch(name) is not None


def _declared_in(text: str) -> DeclarationType[Any] | None:
    if "=>" not in text:
        return None
    if any(bodies.has_arrow(split_comment(line)[0]) for line in text.split("\n")):
        return RULE
    kinds: tuple[DeclarationType[Any], ...] = (ACTION, AUTOMATION, RULE)
    return next((kind for kind in kinds if re.search(rf"HAS {kind.noun}: .*=>", text)), None)
