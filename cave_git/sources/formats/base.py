"""What a format is given to read with, and where it puts what it finds."""

import posixpath
from collections import defaultdict
from typing import Any, NamedTuple

from cave_git.errors import CaveError, InputError, Problem, Severity
from cave_git.git.tree import Tree, inside
from cave_git.sources import readers
from cave_git.sources.mapping import Line
from cave_git.sources.readers.data import Fields, unreadable


class Place(NamedTuple):
    path: str
    line: int


class Pointer(NamedTuple):
    """More files of the same source, and where they are named."""

    glob: str
    place: Place


class Collector:
    """Collects the claims of some files. Whatever it reads is noted, for the cache to check."""

    def __init__(self, tree: Tree) -> None:
        self.lines: dict[str, list[Line]] = defaultdict(list)
        self.problems: list[Problem] = []
        self.pointers: list[Pointer] = []
        self.digests: dict[str, str] = {}
        self._tree = tree

    def add_claim(self, text: str, place: Place) -> None:
        self.lines[place.path].append((text, place.line))

    def data(self, path: str, named_at: Place | None = None) -> bytes:
        """Read a file by its path from the top. A missing one is reported where it is named."""
        try:
            file = self._tree.file(path)
        except CaveError as error:
            raise InputError([error.problem().at(path, 1)]) from None
        if file is None:
            raise _missing(path, named_at or Place(path, 1))
        if not file.text.strip():
            hint = "restore its content, or delete the file to retract what it said"
            raise unreadable(path, 1, "the file is empty", hint, "empty-source")
        self.digests[path] = file.digest
        return file.data

    def text(self, path: str, named_at: Place | None = None) -> str:
        return readers.text_of(path, self.data(path, named_at))

    def documents(self, path: str, named_at: Place | None = None) -> list[Any]:
        from cave_git.sources.readers import yaml_files

        return yaml_files.read(path, self.text(path, named_at))

    def resolve(self, named: object, place: Place) -> str | None:
        """Resolve a path that a file names. A URL or a path outside the repository gets a note."""
        try:
            return inside(str(named), posixpath.dirname(place.path))
        except CaveError as error:
            self.problems.append(error.problem()._replace(severity=Severity.NOTE).at(*place))
            return None


def bad_source(place: Place, message: str, hint: str) -> InputError:
    return unreadable(*place, message, hint, "bad-source")


def _missing(path: str, named_at: Place) -> InputError:
    hint = "restore it, or mend this line; a file that git ignores is not read"
    return unreadable(*named_at, f"{path} is missing", hint, "missing-source")


def mapping(value: Any, what: str, place: Place) -> Fields:
    """Give a value that must be a mapping. One that is left out counts as empty."""
    if value is None:
        return Fields()
    if not isinstance(value, Fields):
        hint = "write it as lines of `key: value`, indented under it"
        raise bad_source(place, f"{what} is not a mapping", hint)
    return value


def bad_value(error: CaveError, what: str, place: Place) -> InputError:
    """Complete the refusal of a value, such as "is a list", with its field and its place."""
    return unreadable(*place, f"{what} {error.message}", "write it as plain text", error.code)
