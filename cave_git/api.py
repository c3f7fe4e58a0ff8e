"""The Python API: a thin, stable face on the engine."""

from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

from cave_git.engine import about, append, export, query
from cave_git.git.knowledge import Knowledge
from cave_git.git.repository import Repository
from cave_git.language.query import parse_query
from cave_git.language.sensitivity import parse_level
from cave_git.language.values import parse_value
from cave_git.store.database import Database
from cave_git.store.store import Source
from cave_git.text.graph import Row
from cave_git.text.intake import Input


@dataclass(frozen=True, kw_only=True)
class Belief:
    """One stored row. Literals keep their quotes, and `line` is the canonical text."""

    id: str
    line: str
    subject: str
    verb: str
    negated: bool
    object: str | None
    attribute: str | None
    value: str | None
    number: float | None
    unit: str | None
    contexts: tuple[str, ...]
    tags: tuple[tuple[str, str | None], ...]
    confidence: float
    comment: str | None


@dataclass(frozen=True, kw_only=True)
class Match:
    """One answer to a query: the text of each variable, and the row if there is just one."""

    bindings: dict[str, str]
    belief: Belief | None


class KnowledgeBase:
    """Holds nothing open: each call sees the knowledge as it is then."""

    def __init__(self, source: Source) -> None:
        """Private. Use `repository` or `database`."""
        self._source = source

    @classmethod
    def repository(
        cls, path: str | PathLike[str] = ".", *, rev: str | None = None
    ) -> "KnowledgeBase":
        """The text of the repository that holds `path`: its work tree, or a revision."""
        return cls(Knowledge(Repository.find(Path(path)), rev))

    @classmethod
    def database(cls, path: str | PathLike[str]) -> "KnowledgeBase":
        """A SQLite store. The first write creates it."""
        return cls(Database(Path(path).absolute()))

    def query(self, text: str) -> list[Match]:
        """Every current match of a CAVE-Q query."""
        parsed = parse_query(text)
        page = self._source.read(lambda store: query.query(store, parsed))
        return [Match(bindings=m.bindings, belief=m.row and _belief(m.row)) for m in page.matches]

    def about(self, entity: str, *, aliases: bool = False, resolve: bool = False) -> list[Belief]:
        """The current beliefs with this name at either end, oldest first."""
        work = partial(about.about, entity=entity, aliases=aliases, resolve=resolve)
        return [*map(_belief, self._source.read(work))]

    def add(self, text: str, *, check: bool = False) -> list[Belief]:
        """Append claims, all or none. `check` refuses those that break an EXPECTS shape."""
        inputs = [Input("<text>", text.encode(errors="surrogatepass"))]
        added = self._source.write(lambda store: append.add(store, inputs, check=check))
        return [_belief(row) for row in added.rows]

    def retract(self, target: str, *, reason: str | None = None) -> Belief:
        """Withdraw the belief that an id or a claim names, and return the new row."""
        added = self._source.write(lambda store: append.retract(store, [target], reason=reason))
        return _belief(added.rows[0])

    def export(self, *, tx: bool = False, max_sensitivity: str = "internal") -> str:
        """Canonical text, with ids if `tx` is set."""
        ceiling = parse_level(max_sensitivity)
        return self._source.read(lambda s: export.export(s, tx=tx, ceiling=ceiling)).text.decode()


def _belief(row: Row) -> Belief:
    claim = row.claim
    value = parse_value(claim.value or "")
    return Belief(
        id=row.id,
        line=str(claim),
        subject=claim.subject,
        verb=claim.verb,
        negated=claim.negated,
        object=claim.object,
        attribute=claim.attribute,
        value=claim.value,
        number=value.num,
        unit=value.unit,
        contexts=claim.contexts,
        tags=claim.tags,
        confidence=claim.conf,
        comment=claim.comment,
    )
