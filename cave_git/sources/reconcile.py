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


class NewRows(NamedTuple):
    graph: Graph
    places: dict[str, tuple[str, int]]  # the line that each row comes from, by id


#: The function `beliefs`, or one that remembers its answers.
Beliefs = Callable[[Store, str], dict[str, str]]


def beliefs(store: Store, name: str) -> dict[str, str]:
    """Give the id of each believed row of a source, by its text as a statement."""
    stamp = STAMP + name
    ids: dict[str, str] = dict(store.columns("line", "id", context=stamp, among="believed"))
    if edges := queries.edges_within(store, stamp):
        rows = store.get(id for edge in edges for id in (edge.parent, edge.child))
        nested = statements.nested_texts(Graph(rows, edges))
        return {nested.get(id, line): id for line, id in ids.items()}
    return ids


def gaps(
    store: Store, sources: Sequence[Stated], dropped: Iterable[str], believed: Beliefs = beliefs
) -> list[Gap]:
    """Find the gap of each source, and of each `dropped` one, whose entry has been deleted."""
    vocabulary = _vocabulary_with(store, sources)
    found = [_gap(store, source, vocabulary, believed) for source in sources]
    for name in dropped:
        if stale := _retractable(store, believed(store, name).values(), (), vocabulary):
            found.append(Gap(name, (settings.FILE, 1), stale=stale))
    return found


def undeclared(store: Store, sources: Sequence[Stated]) -> list[str]:
    """Name the sources that have rows and no entry: deleted ones, and other repositories'.

    A one-off import stamps its prelude alike, and is told apart by its digest row.
    """
    names = set(queries.contexts_under(store, STAMP)) - {source.entry.name for source in sources}
    imported = store.columns(
        "subject", subject=[RUNS + name for name in names], attribute=IMPORT_DIGEST
    )
    return sorted(names - {subject.removeprefix(RUNS) for (subject,) in imported})


def new_rows(sources: Sequence[Stated], found: Sequence[Gap], mint: Callable[[], str]) -> NewRows:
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
    return NewRows(graph, places)


def _gap(store: Store, source: Stated, vocabulary: Vocabulary, believed: Beliefs) -> Gap:
    entry = source.entry
    stated = source.statements(vocabulary)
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


def _vocabulary_with(store: Store, sources: Sequence[Stated]) -> Vocabulary:
    """Give the store's verbs as they will be once the sources have declared theirs."""
    newest, number = store.newest() or "", statements.numbering()
    graph, _ = statements.as_rows(_declarations(sources), Vocabulary(), lambda: newest + number())
    return store.read_vocabulary(*graph.rows.values()) if graph else store.vocabulary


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
    """Refuse two statements of one series. If the later won, the order of records would matter."""
    hint = "an attribute or a number holds one value; make the two agree, or use a verb and names"
    firsts: dict[str, Statement] = {}
    for later in stated:
        first = firsts.setdefault(later.key, later)
        if first.text != later.text:
            said, says = (one.text.replace(f" @{STAMP}{name}", "") for one in (first, later))
            message = f"this would replace what {first.path}:{first.line} says: {said}"
            yield Problem(message, hint, code="stated-twice").at(later.path, later.line, says)
