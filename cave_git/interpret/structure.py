"""Analyses a network as a whole: PageRank, clusters, similar entities, cycles and the k-core."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from cave_git.interpret.network import Network

_DIGITS = 9  # of a score. Beyond them is the solver's noise, which must not break a tie.


class Score(NamedTuple):
    entity: str
    score: float


class Likeness(NamedTuple):
    entity: str
    score: float
    shared: int


class Clustering(NamedTuple):
    clusters: list[list[str]]
    modularity: float


class Analysis(NamedTuple):
    components: list[list[str]]  # strongly connected, and so with a cycle
    cycles: list[list[str]]
    more_cycles: bool
    k: int
    core: list[str]


def rank(network: Network, damping: float) -> list[Score]:
    """PageRank, with confidences as weights."""
    scores = network.graph.pagerank(damping=damping, weights=network.confidences or None)
    ranked = map(Score, network.names, (round(score, _DIGITS) for score in scores))
    return sorted(ranked, key=lambda each: (-each.score, each.entity))


def cluster(network: Network, resolution: float, seed: int) -> Clustering:
    """Louvain communities of an undirected network, with confidences as weights."""
    import igraph

    if not network.facts:
        return Clustering([[name] for name in network.names], 0.0)
    weights = network.confidences
    igraph.set_random_number_generator(random.Random(seed))
    try:
        found = network.graph.community_multilevel(weights=weights, resolution=resolution)
    finally:
        igraph.set_random_number_generator(random)  # its default
    modularity = network.graph.modularity(found.membership, weights, resolution)
    return Clustering(_largest_first(map(network.named, found)), round(modularity, _DIGITS))


def similar(network: Network, entity: str) -> list[Likeness]:
    """The entities that lead to some of the same ones, by the Jaccard index of the two sets."""
    vertex, graph = network.vertex(entity), network.graph
    if vertex is None:
        return []
    own, degrees = graph.neighbors(vertex, "out"), graph.degree(mode="out")
    shared = Counter(other for neighbour in own for other in graph.neighbors(neighbour, "in"))
    del shared[vertex]
    found = (
        Likeness(network.names[other], round(n / (len(own) + degrees[other] - n), _DIGITS), n)
        for other, n in shared.items()
    )
    return sorted(found, key=lambda each: (-each.score, each.entity))


def analyze(network: Network, k: int | None, max_cycles: int) -> Analysis:
    """Find the directed components and cycles, and the undirected k-core or innermost core."""
    graph = network.graph
    groups = _largest_first(map(sorted, graph.connected_components("strong")))
    tangled = [g for g in groups if len(g) > 1 or network.names[g[0]] in network.looped]
    every_cycle = (cycle for group in tangled for cycle in _cycles(network, group))
    cycles = list(islice(every_cycle, max_cycles))
    coreness = graph.as_undirected().coreness()
    k = max(coreness, default=0) if k is None else k
    return Analysis(
        [network.named(group) for group in tangled],
        cycles,
        next(every_cycle, None) is not None,
        k,
        network.named(vertex for vertex, number in enumerate(coreness) if number >= k),
    )


def _cycles(network: Network, component: list[int]) -> Iterator[list[str]]:
    """A shortest cycle through each entity that is on none so far.

    A component can have exponentially many cycles. These few show why each member is in it.
    """
    graph, names = network.graph.induced_subgraph(component), network.named(component)
    covered: set[int] = set()
    for start, name in enumerate(names):
        if name in network.looped:
            yield [name]
        elif start not in covered:
            [distances] = graph.distances(start, mode="in")
            cycle = [start]
            while (step := min((distances[v], v) for v in graph.successors(cycle[-1])))[0]:
                cycle.append(step[1])
            covered.update(cycle)
            yield [names[vertex] for vertex in cycle]


def _largest_first(groups: Iterable[list[Any]]) -> list[list[Any]]:
    return sorted(groups, key=lambda group: (-len(group), group))
