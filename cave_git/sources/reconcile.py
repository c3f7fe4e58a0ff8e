"""Compares what sources state with what is believed, and makes the rows that close the gap.

Nothing records an earlier pass. So whatever merges, reverts or retractions came between, one pass
leaves a source's beliefs exactly as its files have them.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cave_git.errors import Problem, Severity
from cave_git.git import settings
from cave_git.language.claim import CONDITION
from cave_git.language.vocabulary import Vocabulary
from cave_git.sources import statements
from cave_git.sources.declared import Stated
from cave_git.sources.stamps import NO_LONGER, RUNS, STAMP, is_retractable
from cave_git.sources.statements import Statement
from cave_git.store import queries
from cave_git.store.store import Store
from cave_git.text.graph import Graph, Row
from cave_git.text.series import IMPORT_DIGEST


@dataclass
class Gap:
    """How the beliefs differ from one source."""

    name: str
    place: tuple[str, int]  # of its entry in the settings
    missing: list[Statement] = field(default_factory=list)
    stale: list[Row] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.missing) + len(self.stale)

    @property
    def errors(self) -> list[Problem]:
        """The reasons why the source cannot be used. If it has any, the gap is empty."""
        return [problem for problem in self.problems if problem.severity >= Severity.WARNING]


class Closing(NamedTuple):
    graph: Graph
    places: dict[str, tuple[str, int]]


#: The believed rows of a source: the id of each, by its text as a statement.
Beliefs = Callable[[Store, str], dict[str, str]]


def beliefs(store: Store, name: str) -> dict[str, str]:
    stamp = STAMP + name
    ids: dict[str, str] = dict(store.columns("line", "id", context=stamp, among="believed"))
    if edges := queries.edges_within(store, stamp):
        rows = store.get(id for edge in edges for id in (edge.parent, edge.child))
        nested = statements.nested_texts(Graph(rows, edges))
        return {nested.get(id, line): id for line, id in ids.items()}
    return ids


def gaps(store: Store, sources: Sequence[Stated], believed: Beliefs = beliefs) -> list[Gap]:
    """Find the gap of each source, and of each one whose entry has been deleted."""
    vocabulary = vocabulary_with(store, sources)
    found = [_gap(store, source, vocabulary, believed) for source in sources]
    for name in _undeclared(store, {source.entry.name for source in sources}):
        if stale := _retractable(store, believed(store, name).values(), (), vocabulary):
            found.append(Gap(name, (settings.FILE, 1), stale=stale))
    return found


def closing(sources: Sequence[Stated], found: Sequence[Gap], mint: Callable[[], str]) -> Closing:
    """Make the rows that close gaps. Verbs are declared first, so that every row reads back."""
    declarations = {one.key for one in _declarations(sources)}
    missing = [statement for gap in found for statement in _outermost(gap.missing)]
    missing.sort(key=lambda statement: statement.key not in declarations)
    graph, places = statements.as_rows(missing, Vocabulary(), mint)
    for gap in found:
        for row in gap.stale:
            id = mint()
            graph.rows[id] = Row(id, row.claim._replace(conf=0.0, comment=NO_LONGER))
            places[id] = gap.place
    return Closing(graph, places)


def vocabulary_with(store: Store, sources: Sequence[Stated]) -> Vocabulary:
    """The store's verbs as they are once the sources have declared theirs."""
    newest, number = store.newest() or "", statements.numbering()
    graph, _ = statements.as_rows(_declarations(sources), Vocabulary(), lambda: newest + number())
    return store.read_vocabulary(*graph.rows.values()) if graph else store.vocabulary


def wanted(source: Stated, vocabulary: Vocabulary) -> list[Statement]:
    """Give a source's statements, spelled as the vocabulary stores them."""
    found = []
    for reading in source.readings:
        if vocabulary.respelled.isdisjoint(reading.verbs):
            found += reading.statements
        else:
            found += statements.respelled(reading.statements, vocabulary)
    return found


def places_of(
    store: Store, sources: Iterable[Stated], ids: Collection[str]
) -> dict[str, tuple[str, int]]:
    """Give the line that states each of these rows, if it is a row of one of the sources.

    A row that is no longer stated gets the first line about its subject, while there is one.
    """
    places = {}
    for source in sources:
        if keys := dict(store.columns("id", "key", id=ids, context=STAMP + source.entry.name)):
            last_first = wanted(source, store.vocabulary)[::-1]
            by_key = {one.key: one for one in last_first}
            by_subject = {_subject(one.key): one for one in last_first}
            for id, key in keys.items():
                if statement := by_key.get(key) or by_subject.get(_subject(key)):
                    places[id] = statement.path, statement.line or 1
    return places


def _subject(key: str) -> str:
    return key.partition('","')[0]


def _gap(store: Store, source: Stated, vocabulary: Vocabulary, believed: Beliefs) -> Gap:
    entry = source.entry
    stated = wanted(source, vocabulary)
    by_text, keys = {one.text: one for one in stated}, {one.key for one in stated}
    gap = Gap(entry.name, (settings.FILE, entry.place().line), problems=[*source.problems])
    if len(by_text) > len(keys):
        gap.problems += _contradictions(entry.name, stated)
    if gap.errors:
        return gap
    held = believed(store, entry.name)
    missing = [statement for text, statement in by_text.items() if text not in held]
    unstated = [id for text, id in held.items() if text not in by_text]
    stale = _retractable(store, unstated, keys, vocabulary)
    from_files = source.readings[1:] if entry.map else source.readings
    if stale and not any(reading.statements for reading in from_files):
        message = f"the source {entry.name} suddenly says nothing"
        hint = f"restore its content, or delete its entry in {settings.FILE} to retract it all"
        gap.problems.append(Problem(message, hint, code="empty-source").at(min(source.paths), 1))
    else:
        gap.missing, gap.stale = missing, stale
    return gap


def _retractable(
    store: Store, ids: Iterable[str], kept_keys: Collection[str], vocabulary: Vocabulary
) -> list[Row]:
    rows = (row for row in store.rows(id=ids) if row.claim.key not in kept_keys)
    return [row for row in rows if is_retractable(row.claim, vocabulary)]


def _undeclared(store: Store, declared: set[str]) -> list[str]:
    """The sources that have rows and no entry. A one-off import's prelude has a digest instead."""
    names = set(queries.contexts_under(store, STAMP)) - declared
    imported = store.columns(
        "subject", subject=[RUNS + name for name in names], attribute=IMPORT_DIGEST
    )
    return sorted(names - {subject.removeprefix(RUNS) for (subject,) in imported})


def _declarations(sources: Iterable[Stated]) -> list[Statement]:
    readings = (reading for source in sources if source.is_readable for reading in source.readings)
    return [statement for reading in readings for statement in reading.declarations]


def _outermost(missing: Sequence[Statement]) -> list[Statement]:
    """Leave out the statements that are written anyway, under another one."""
    parents = [statement for statement in missing if "\n " in statement.text]
    graph, _ = statements.as_rows(parents, Vocabulary(), statements.numbering())
    nested = {graph.rows[e.child].claim.key for e in graph.edges if e.role != CONDITION}
    return [statement for statement in missing if statement.key not in nested]


def _contradictions(name: str, stated: Iterable[Statement]) -> Iterator[Problem]:
    """If the later of two statements won, moving a record would change a belief."""
    hint = "an attribute or a number holds one value; make the two agree, or use a verb and names"
    firsts: dict[str, Statement] = {}
    for later in stated:
        first = firsts.setdefault(later.key, later)
        if first.text != later.text:
            said, says = (one.text.replace(f" @{STAMP}{name}", "") for one in (first, later))
            message = f"this would replace what {first.path}:{first.line} says: {said}"
            yield Problem(message, hint, code="stated-twice").at(later.path, later.line, says)
