"""The one entry point of the API. Each method is a command's work, without the printing."""

from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Self

from cave_git.api import values
from cave_git.api.values import Belief, Change, Match, Violation
from cave_git.engine import append, export
from cave_git.engine.append import Appended
from cave_git.engine.query import about, answers
from cave_git.engine.rules import derive
from cave_git.engine.shapes import expects
from cave_git.errors import CaveError, refuse
from cave_git.git import changes
from cave_git.git.knowledge import Knowledge
from cave_git.git.repository import Repository
from cave_git.history.review import review
from cave_git.language.query import parse_query
from cave_git.language.sensitivity import parse_level
from cave_git.store.database import Database
from cave_git.store.store import Source, Store
from cave_git.text.intake import Input


class KnowledgeBase:
    """Holds nothing open: each call sees the knowledge as it is then, and a write is atomic."""

    def __init__(self, source: Source) -> None:
        """Private. Use `repository` or `database`."""
        self._source = source

    @classmethod
    def repository(cls, path: str | PathLike[str] = ".", *, rev: str | None = None) -> Self:
        """The text of the repository that holds `path`: its work tree, or a revision."""
        if not Path(path).is_dir():
            raise CaveError(f"{path}: no such folder", "name a folder in a git repository")
        return cls(Knowledge(Repository.find(Path(path)), rev))

    @classmethod
    def database(cls, path: str | PathLike[str]) -> Self:
        """A SQLite store. The first write creates it."""
        return cls(Database(Path(path).absolute()))

    def query(
        self,
        text: str,
        *,
        history: bool = False,
        aliases: bool = False,
        resolve: bool = False,
        as_of: str | None = None,
        at: str | None = None,
    ) -> list[Match]:
        """Every match of a CAVE-Q query, among current beliefs or with `history` among all rows."""
        parsed = parse_query(text)
        page = self._source.read(
            lambda store: answers.query(
                store, parsed, history=history, aliases=aliases, resolve=resolve, as_of=as_of, at=at
            )
        )
        return [
            Match(bindings=match.bindings, beliefs=tuple(map(values.belief, match.rows)))
            for match in page.matches
        ]

    def about(self, entity: str, *, aliases: bool = False, resolve: bool = False) -> list[Belief]:
        """The current beliefs with this name at either end, oldest first."""
        rows = self._source.read(lambda s: about.about(s, entity, aliases=aliases, resolve=resolve))
        return [*map(values.belief, rows)]

    def path(
        self,
        start: str,
        goal: str,
        *,
        estimate: Callable[[str], float] | None = None,
        verbs: Sequence[str] = (),
        min_confidence: float = 0,
        direction: str = "out",
        statusless: str = "include",
        branches: str = "reject",
        unselected: str = "reject",
        as_of: str | None = None,
        at: str | None = None,
        max_sensitivity: str = "internal",
    ) -> list[Belief] | None:
        """The claims along the most confident path, as in `graph paths`, or None if there is none.

        With `estimate` it is A*: for an entity, a confidence that no path on to the goal exceeds.
        """
        from cave_git.interpret import network, policy, projection, traversal

        ceiling = parse_level(max_sensitivity)
        chosen = policy.Policy(statusless, branches, unselected, as_of, at, ceiling)

        def search(store: Store) -> list[Belief] | None:
            graph = projection.project(store, chosen, network.MAX_SIZE)
            links = network.Network(
                graph, verbs=verbs, min_confidence=min_confidence, direction=direction
            )
            if (found := traversal.best_path(links, start, goal, estimate)) is None:
                return None
            rows = store.get(step.id for step in found.steps)
            return [values.belief(rows[step.id]) for step in found.steps]

        return self._source.read(search)

    def check(self) -> list[Violation]:
        """Every violation of an EXPECTS shape."""
        return [*map(values.violation, self._source.read(expects.check).violations)]

    def export(self, *, tx: bool = False, max_sensitivity: str = "internal") -> str:
        """Canonical text, with ids if `tx` is set."""
        work = partial(export.export, tx=tx, ceiling=parse_level(max_sensitivity))
        return self._source.read(work).text.decode()

    def diff(self, revisions: str | None = None) -> list[Change]:
        """What changed in belief: `A..B`, `A...B`, or from `A` or else HEAD to the work tree."""
        if not isinstance(self._source, Knowledge):
            raise CaveError("a store has no revisions", "open a KnowledgeBase.repository")
        repository = self._source.repository
        versions = changes.endpoints(repository, *filter(None, [revisions]))
        return [*map(values.change, review(repository, *versions).items)]

    def add(self, text: str, *, check: bool = False, dry_run: bool = False) -> list[Belief]:
        """Append claims, all or none. `check` refuses those that break an EXPECTS shape."""
        inputs = [Input("<text>", text.encode(errors="surrogatepass"))]
        return self._append(partial(append.add, inputs=inputs, check=check), dry_run)

    def retract(self, target: str, *, reason: str | None = None, dry_run: bool = False) -> Belief:
        """Withdraw the belief that an id or a claim names, and return the new row."""
        return self._append(partial(append.retract, targets=[target], reason=reason), dry_run)[0]

    def derive(self, *, aliases: bool = False, dry_run: bool = False) -> list[Belief]:
        """Append what the rules conclude, and at confidence 0 what they no longer do."""

        def work(store: Store) -> Appended:
            derivation = derive.derive(store, derive.Options(aliases=aliases))
            refuse(derivation.problems)
            return Appended(derivation.rows, 0, [])

        return self._append(work, dry_run)

    def _append(self, work: Callable[[Store], Appended], dry_run: bool) -> list[Belief]:
        return [*map(values.belief, self._source.write(work, dry_run=dry_run).rows)]
