"""The instances of a type as a table, with a column for each attribute that is common in them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from cave_git.app.pages.catalogue import Catalogue, Page, remembered
from cave_git.app.pages.faults import faults_by_entity
from cave_git.app.pages.index import Value
from cave_git.errors import NotFoundError
from cave_git.language.comparison import sort_key
from cave_git.language.lexical import unquote
from cave_git.wording import alphabetical

_COMMON = 0.2  # of the instances have an attribute that gets a column
_MOST_ATTRIBUTES = 12
_FEW = 12  # distinct values, which always make a facet if some repeat


Kind: TypeAlias = Literal["value", "prose", "count", "problems"]


class Cell(NamedTuple):
    term: str  # as it is stored, which tells a name from text
    text: str


class Column(NamedTuple):
    """Each distinct value is held once, and a row refers to its values by their places."""

    title: str
    values: list[Cell]  # in sort order
    rows: list[list[int]]
    kind: Kind = "value"

    @property
    def is_facet(self) -> bool:
        """Whether values repeat enough to be worth choosing by."""
        distinct, uses = len(self.values), sum(map(len, self.rows))
        varies = distinct > 1 or not all(self.rows)
        repeats = distinct < uses and distinct <= max(_FEW, uses / 3)
        return self.kind == "value" and varies and repeats


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    names: list[str]  # of the instances
    columns: list[Column]  # the first holds those names

    def rows(self, limit: int | None = None) -> Iterator[list[list[Cell]]]:
        for n in range(len(self.names))[:limit]:
            yield [[column.values[place] for place in column.rows[n]] for column in self.columns]


class TablePage(Page):
    name: str

    def read(self, catalogue: Catalogue) -> Table:
        if self.name not in catalogue.index().instances:
            raise NotFoundError(f"Nothing is of the type {self.name}.")
        return _table(catalogue, self.name, catalogue.edits)


@remembered
def _table(catalogue: Catalogue, type: str, _edits: Hashable) -> Table:
    index, faults = catalogue.index(), faults_by_entity(catalogue)
    names = sorted(index.instances[type], key=alphabetical)
    descriptions = (_as_literal(index.description(name)) for name in names)
    attributes = [index.attributes(name) for name in names]

    def terms(title: str, rows: Iterable[Iterable[str]]) -> Column:
        return _column(title, [[Cell(term, unquote(term)) for term in row] for row in rows])

    def counts(title: str, numbers: Iterable[int], kind: Kind = "count") -> Column:
        rows = ([str(number)] if number else [] for number in numbers)
        return terms(title, rows)._replace(kind=kind)

    leading = [
        terms("name", ([name] for name in names)),
        terms("description", descriptions)._replace(kind="prose"),
        terms("type", ([each for each in index.types(name) if each != type] for name in names)),
        terms("owner", (index.owners.get(name, ()) for name in names)),
        terms("part of", (index.linked(name, "CONTAINS", inward=True) for name in names)),
    ]
    closing = [
        counts("needs", (len(index.dependencies(name)) for name in names)),
        counts("needed by", (len(index.dependencies(name, inward=True)) for name in names)),
        counts("problems", (len(faults.get(name, ())) for name in names), "problems"),
    ]
    taken = {column.title for column in (*leading, *closing) if column.values}
    common = []
    for key in _common(attributes):
        title = f"{key}:" if key in taken else key  # an address names a column by its title
        common.append(_column(title, [_cells(own.get(key, ())) for own in attributes]))
    return Table(type, names, [each for each in (*leading, *common, *closing) if each.values])


def _common(attributes: list[dict[str, list[Value]]]) -> list[str]:
    uses = Counter(key for own in attributes for key in own)
    ranked = sorted(uses, key=lambda key: (-uses[key], key))
    return [key for key in ranked if uses[key] >= _COMMON * len(attributes)][:_MOST_ATTRIBUTES]


def _as_literal(text: str) -> list[str]:
    return [f'"{text}"'] if text else []


def _cells(values: Sequence[Value]) -> list[Cell]:
    """Where there are several values, each is followed by the contexts that tell it apart."""
    return [
        Cell(term, " @".join([unquote(term), *scope]) if len(values) > 1 else unquote(term))
        for term, scope in values
    ]


def _column(title: str, rows: list[list[Cell]]) -> Column:
    def order(cell: Cell) -> tuple[object, ...]:
        kind, unit, size = sort_key(cell.term)
        return kind, unit, alphabetical(size) if isinstance(size, str) else size, cell

    values = sorted({cell for row in rows for cell in row}, key=order)
    places = {cell: n for n, cell in enumerate(values)}
    return Column(title, values, [sorted(map(places.__getitem__, row)) for row in rows])
