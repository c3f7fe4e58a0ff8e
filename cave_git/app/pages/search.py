"""Searching: names by any part of them, and claims by their words."""

import unicodedata

from cave_git.app.base import Data
from cave_git.app.pages.catalogue import Catalogue, Page, remembered
from cave_git.app.results.beliefs import Beliefs
from cave_git.engine.search import ranking


class Hits(Data):
    words: str
    hits: Beliefs
    names: list[str]  # that hold every word, in any case; the shortest come first
    names_total: int
    entity: str | None = None  # if the words are the name of one


class SearchPage(Page):
    words: str
    history: bool = False

    def read(self, catalogue: Catalogue) -> Hits:
        store, name = catalogue.store, self.words.strip()
        hits, total, _ = ranking.search(store, self.words, limit=self.limit, history=self.history)
        found = catalogue.beliefs([hit.row for hit in hits], total)
        names = _folded_names(catalogue) if name else []
        for word in _folded(name).split():
            names = [pair for pair in names if word in pair[0]]
        listed = [name for _, name in names[: self.limit]]
        return Hits(self.words, found, listed, len(names), name if store.has(naming=name) else None)


@remembered
def _folded_names(catalogue: Catalogue) -> list[tuple[str, str]]:
    names = sorted(catalogue.index().names, key=lambda name: (len(name), name))
    return [(_folded(name), name) for name in names]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
