"""What is believed about an entity, and the relations around it."""

from collections.abc import Iterator
from itertools import islice

from cave_git.app.base import Request, Result
from cave_git.app.results.rows import RowView, views
from cave_git.app.source import Source
from cave_git.engine.query import about
from cave_git.store.store import Store
from cave_git.text.graph import Row


class AboutResult(Result):
    """The output of about --json."""

    format = "cave-git.about"
    not_in_json = ("more_depth",)

    name: str
    rows: list[RowView]  # oldest first
    more_depth: bool = False  # of neighbours: whether links lead on past the depth


class About(Request):
    """The current beliefs that have a name as subject, object or attribute value."""

    name: str
    aliases: bool = False
    resolve: bool = False

    def run(self, source: Source) -> AboutResult:
        return source.read(lambda store: AboutResult(self.name, views(store, self.find(store))))

    def find(self, store: Store) -> list[Row]:
        return about.about(store, self.name, aliases=self.aliases, resolve=self.resolve)


class Neighbours(About):
    """The claims that link names, within `depth` steps of a name, nearest first."""

    depth: int = 1

    def run(self, source: Source) -> AboutResult:
        def answer(store: Store) -> AboutResult:
            rows = self.find(store)
            further = islice(self._within(store, self.depth + 1), len(rows), None)
            return AboutResult(self.name, views(store, rows), any(further))

        return source.read(answer)

    def find(self, store: Store) -> list[Row]:
        return list(self._within(store, self.depth))

    def _within(self, store: Store, depth: int) -> Iterator[Row]:
        return about.neighbours(store, self.name, depth, aliases=self.aliases, resolve=self.resolve)
