"""The edges of a projection as igraph holds them. Analysis sees this, and never the store.

Vertices are numbered in the order of their names, and edges in that of their ends, so a result
depends on the content of the projection alone, and the lower number wins a tie.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any

from cave_git import extras
from cave_git.errors import CaveError
from cave_git.interpret.projection import Fact, Projection, nearest

DIRECTIONS = ("out", "in", "both")
MAX_SIZE = 1_200_000  # claims and entities, which keeps memory under 1 GB


class Network:
    """One link for each pair of entities that claims join: the most confident of those claims.

    `out` leads from subject to object, `in` the other way, and `both` makes it undirected.
    An inverse among `verbs`, such as USED-BY, leads the way that it reads.
    """

    def __init__(
        self,
        projection: Projection,
        *,
        verbs: Sequence[str] = (),
        min_confidence: float = 0,
        direction: str = "out",
    ) -> None:
        extras.need("graph", "igraph")
        import igraph

        if direction not in DIRECTIONS:
            raise CaveError(f"{direction} is no direction", f"use one of: {', '.join(DIRECTIONS)}")
        self._projection = projection
        links: dict[tuple[str, str], Fact] = {}
        for start, end, fact in arrows(projection, verbs):
            if fact.confidence >= min_confidence:
                turned = direction == "in" or (direction == "both" and end < start)
                ends = (end, start) if turned else (start, end)
                if ends not in links or links[ends].confidence < fact.confidence:
                    links[ends] = fact
        self.names = sorted({name for ends in links for name in ends})
        number = {name: vertex for vertex, name in enumerate(self.names)}
        self.looped = {start for start, end in links if start == end}
        pairs = sorted(ends for ends in links if ends[0] != ends[1])
        self.facts = [links[ends] for ends in pairs]  # by edge number
        self.graph: Any = igraph.Graph(len(self.names), directed=direction != "both")
        self.graph.add_edges((number[start], number[end]) for start, end in pairs)

    @property
    def confidences(self) -> list[float]:
        return [fact.confidence for fact in self.facts]

    def vertex(self, name: str) -> int | None:
        """An entity's number, or None if no link touches it. An unknown entity is an error."""
        at = bisect_left(self.names, name)
        if self.names[at : at + 1] == [name]:
            return at
        if name not in (nodes := self._projection.nodes()):
            raise CaveError(f"{name} is not in the graph", nearest(name, nodes))
        return None

    def link(self, start: int, end: int) -> Fact:
        return self.facts[int(self.graph.get_eid(start, end))]

    def named(self, vertices: Iterable[int]) -> list[str]:
        return [self.names[vertex] for vertex in vertices]


def arrows(projection: Projection, verbs: Sequence[str]) -> Iterable[tuple[str, str, Fact]]:
    """Give each edge with one of the verbs, or with any, from where it leads to where."""
    used = {fact.verb for fact in projection.facts}
    for verb in verbs:
        if verb not in used and verb not in projection.vocabulary:
            raise CaveError(f"no claim has the verb {verb}", nearest(verb, sorted(used)))
    wanted = set(map(projection.vocabulary.resolve, verbs))
    for fact in projection.edges():
        if not wanted or (fact.verb, False) in wanted:
            yield fact.subject, fact.object, fact
        if (fact.verb, True) in wanted:
            yield fact.object, fact.subject, fact
