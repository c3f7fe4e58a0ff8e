"""What is believed about an entity, and the relations around it."""

from cave_git.app.base import Request, Result
from cave_git.app.results.rows import RowView, views
from cave_git.app.source import Source
from cave_git.engine.query import about
from cave_git.store.store import Store
from cave_git.text.graph import Row


class AboutResult(Result):
    """The output of about --json."""

    format = "cave-git.about"

    name: str
    rows: list[RowView]  # oldest first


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

    def find(self, store: Store) -> list[Row]:
        how = {"aliases": self.aliases, "resolve": self.resolve}
        return list(about.neighbours(store, self.name, self.depth, **how))
