"""Puts files into the layout, and adopts the lines that were typed into them by hand."""

from collections.abc import Mapping
from typing import NamedTuple

from cave_git.errors import InputError, Problem, Severity, refuse
from cave_git.language.document import Document, decode
from cave_git.language.ids import Minter
from cave_git.text import reader, writer
from cave_git.text.graph import Row
from cave_git.text.intake import Intake


class Formatted(NamedTuple):
    files: dict[str, bytes]  # only those that change
    adopted: list[Row]
    notes: list[Problem]


def format_files(
    files: Mapping[str, bytes], *, drop_comments: bool = False, strict: bool = False
) -> Formatted:
    """Format files that together hold one store. Raises rather than lose anything."""
    whole = reader.unite((path, reader.read(path, data)) for path, data in files.items())
    mint = Minter(max(whole.graph.rows, default=None))
    problems = reader.Reading(whole.graph, forks=whole.forks).problems
    result = Formatted({}, [], [])
    for path, data in files.items():
        intake = Intake(whole.vocabulary, mint, actor="cli")
        try:
            document = Document(path, decode(path, data), whole.vocabulary)
        except InputError as error:
            problems += error.problems
            continue
        _read_into(intake, document)
        comments = reader.loose_comments(document)
        if drop_comments:
            comments = [
                c._replace(message="dropped", hint=None, severity=Severity.NOTE) for c in comments
            ]
        problems += document.problems + reader.loose_annotations(document) + comments
        problems += intake.problems
        graph = intake.graph
        graph.respell(graph.vocabulary())
        result.adopted.extend(graph.rows[id] for id in intake.places)
        if (text := writer.write(graph)) != data:
            result.files[path] = text
    refuse(problems, Severity.REPAIR if strict else Severity.WARNING)
    return result._replace(notes=problems)


def _read_into(intake: Intake, document: Document) -> None:
    statements = []
    for statement in document:
        row = reader.identify(statement)
        if row is reader.NO_ID:
            statements.append((statement, intake.admit(document.path, statement)))
        elif isinstance(row, Problem):
            intake.problems.append(row.at(document.path, statement.line))
        else:
            intake.graph.rows.setdefault(row.id, row)
            statements.append((statement, row.id))
    intake.link(statements)
