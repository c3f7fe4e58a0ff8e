"""Reads the files of a declared source into statements. Only a miss in the cache imports this."""

from collections.abc import Sequence
from functools import cached_property

from cave_git.errors import CaveError, InputError, Problem
from cave_git.git import settings
from cave_git.git.settings import SourceEntry
from cave_git.git.tree import Tree, inside
from cave_git.language.verbs import KNOWN_VERBS
from cave_git.language.vocabulary import Vocabulary, is_declaration
from cave_git.sources import claims, fit, readers, statements
from cave_git.sources.cache import Reading
from cave_git.sources.formats.base import Collector, Place
from cave_git.sources.mapping import Map
from cave_git.sources.readers.data import Fields, Options, unreadable
from cave_git.sources.stamps import STAMP

#: The key of an entry that gives each option of the readers.
_OPTIONS = {name: name for name in Options._fields} | {"statement": "sql"}
_AT_ZERO = Problem(
    "a source states what holds, so it has no claims at 0%",
    "delete the line, and connect retracts it",
    code="retraction-in-source",
)


class Parser:
    def __init__(self, entry: SourceEntry, tree: Tree) -> None:
        self._entry, self._tree = entry, tree

    def read(self, paths: Sequence[str]) -> Reading:
        """Read files that belong together. No paths stand for the prelude of the map."""
        collector = Collector(self._tree)
        try:
            self._find(paths, collector)
        except InputError as error:
            return Reading(problems=error.problems)
        others = {path: digest for path, digest in collector.digests.items() if path not in paths}
        reading = Reading(
            [], collector.problems, collector.pointers, list(collector.digests), others
        )
        stamp, verbs = [STAMP + self._entry.name], set()
        for path, lines in collector.lines.items():
            intake = claims.checked(path, lines, stamp, Vocabulary(), statements.numbering())
            reading.problems += intake.problems
            declared = set()
            for id, claim, _ in intake.graph.rows.values():
                verbs.add(claim.verb)
                if is_declaration(claim):
                    declared.add(claim.key)
                if claim.conf == 0:
                    reading.problems.append(_AT_ZERO.at(*intake.places[id]))
            stated = statements.of(intake.graph, intake.places)
            reading.statements += stated
            reading.declarations += [one for one in stated if one.key in declared]
        reading.verbs = sorted(verbs - KNOWN_VERBS)
        return reading

    def _find(self, paths: Sequence[str], collector: Collector) -> None:
        if not paths:
            collector.lines[self._map.path] = self._map.prelude
        elif self._entry.format == "compose":
            from cave_git.sources.formats import compose

            compose.read(paths, collector)
        elif self._entry.format == "backstage":
            from cave_git.sources.formats import backstage

            backstage.read(paths[0], collector)
        elif self._entry.format == "codeowners":
            from cave_git.sources.formats import codeowners

            codeowners.read(paths[0], self._entry.host, collector)
        elif self._entry.format == "cave":
            _read_cave(paths[0], collector)
        else:
            self._read_mapped(paths[0], collector)

    def _read_mapped(self, path: str, collector: Collector) -> None:
        entry = self._entry
        options = Options(**{name: getattr(entry, key) for name, key in _OPTIONS.items()})
        records = readers.records(path, collector.data(path), options)
        collector.problems += fit.notes(path, records, self._map, entry.key)
        if entry.key is not None:
            collector.problems += _key_problems(path, records, entry.key)
        lines = collector.lines[path]
        for record in records:
            try:
                lines += [*self._map.fill(record), ("", record.line)]
            except CaveError as error:
                collector.problems.append(error.problem().at(path, record.line))

    @cached_property
    def _map(self) -> Map:
        entry = self._entry
        path, named_at = inside(entry.map or ""), Place(settings.FILE, entry.place("map").line)
        return Map(path, Collector(self._tree).data(path, named_at), entry.text)


def _read_cave(path: str, collector: Collector) -> None:
    for number, line in enumerate(collector.text(path).split("\n"), 1):
        if line.lstrip().startswith(";@ "):
            message = "this file has ids, so it is an export or another knowledge file"
            hint = "delete the ;@ lines, or take its rows as they are with: cave-git sync"
            raise unreadable(path, number, message, hint, "ids-in-source")
        collector.add_claim(line, Place(path, number))


def _key_problems(path: str, records: Sequence[Fields], name: str) -> list[Problem]:
    """Check that each record has its own key. That is all the key is for: no row holds it."""
    problems, lines = [], dict[str, int]()
    for record in records:
        key, _ = readers.look_up(record, name)
        if not isinstance(key, str) or not key.strip():
            problem = Problem(
                f"this record has no {name}, which is its key", "fill it in", code="no-key"
            )
            problems.append(problem.at(path, record.line))
        elif key.strip() in lines:
            message = f"the key {key} is also on line {lines[key.strip()]}"
            problem = Problem(message, "keep one record", code="repeated-record")
            problems.append(problem.at(path, record.line))
        else:
            lines[key.strip()] = record.line
    return problems
