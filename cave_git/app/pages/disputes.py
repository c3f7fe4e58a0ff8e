"""The facts that sources answer differently, each with its winner and the reasons."""

from collections import defaultdict
from typing import NamedTuple

from cave_git.engine.resolution.resolver import Resolver
from cave_git.engine.review.compare import overruled
from cave_git.store.filters import names_in
from cave_git.store.store import Store
from cave_git.text.graph import Row


class Dispute(NamedTuple):
    rows: list[Row]  # the winner first
    verdicts: list[str]  # a sentence for each answer that loses


class Disputes:
    def __init__(self, store: Store) -> None:
        self.all: list[Dispute] = []
        self.about: dict[str, list[Dispute]] = defaultdict(list)
        self.overruled: dict[str, str] = {}  # the verdict on each row that loses, by id
        for ranked in Resolver(store).contested():
            if lost := overruled(ranked):
                rows = [candidate.row for candidate in ranked]
                self.all.append(dispute := Dispute(rows, list(dict.fromkeys(lost.values()))))
                self.overruled |= lost
                for name in {name for row in rows for name in names_in(row.claim)}:
                    self.about[name].append(dispute)
