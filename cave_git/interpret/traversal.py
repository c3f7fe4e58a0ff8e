"""Following links from an entity: everything within reach, and the most confident paths."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cave_git.errors import CaveError
from cave_git.interpret.network import Network
from cave_git.interpret.projection import Fact

# A link costs -ln(confidence), so the cheapest path has the greatest product of confidences.
# Costs are whole numbers, which add up exactly in any order, so that equal paths really tie.
_SCALE = 1e9
_HOP = 1000  # among paths that are as confident to a millionth, the shorter wins


class Reached(NamedTuple):
    entity: str
    depth: int
    via: Fact


class Path(NamedTuple):
    entities: list[str]
    steps: list[Fact]

    @property
    def confidence(self) -> float:
        return float(f"{math.prod(step.confidence for step in self.steps):.12g}")


def walk(network: Network, start: str, depth: int) -> list[Reached]:
    """Each entity within `depth` links, once, nearest first and then by name."""
    origin = network.vertex(start)
    if origin is None:
        return []
    reached = []
    frontier, seen = [origin], {origin}
    for level in range(1, depth + 1):
        parents: dict[int, int] = {}
        for vertex in frontier:
            for neighbour in network.graph.neighbors(vertex, "out"):
                if neighbour not in seen:
                    parents.setdefault(neighbour, vertex)
        if not (frontier := sorted(parents)):
            break
        seen.update(frontier)
        reached += [Reached(network.names[v], level, network.link(parents[v], v)) for v in frontier]
    return reached


def dijkstra(network: Network, start: str, goal: str | None = None) -> Iterator[Path]:
    """The best path to the goal, or to each entity in reach, best first.

    Of equal paths, the one wins whose last link comes from the first name, and so on backwards.
    """
    origin, target = network.vertex(start), None if goal is None else network.vertex(goal)
    if start == goal:
        yield Path([start], [])
    if origin is None or start == goal or (goal is not None and target is None):
        return
    graph, costs = network.graph, _costs(network)
    [distances] = graph.distances(origin, weights=costs, mode="out", algorithm="dijkstra")
    previous: dict[int, int] = {}
    for (one, other), cost in zip(graph.get_edgelist(), costs, strict=True):
        for near, far in [(one, other)] if graph.is_directed() else [(one, other), (other, one)]:
            if distances[near] + cost == distances[far] < math.inf:
                previous[far] = min(near, previous.get(far, near))
    for end in sorted(previous, key=lambda vertex: (distances[vertex], vertex)):
        if goal is None or end == target:
            vertices = [end]
            while vertices[-1] != origin:
                vertices.append(previous[vertices[-1]])
            yield _path(network, vertices[::-1])


def a_star(
    network: Network, start: str, goal: str, estimate: Callable[[str], float]
) -> Path | None:
    """A best path, if `estimate(entity)` is never below the confidence of one from there on."""
    origin, target = network.vertex(start), network.vertex(goal)
    if start == goal:
        return Path([start], [])
    if origin is None or target is None or target not in network.graph.subcomponent(origin, "out"):
        return None

    def remaining(_graph: object, vertex: int, _target: int) -> float:
        bound = estimate(name := network.names[vertex])
        if not 0 <= bound <= 1:
            raise CaveError(f"the estimate for {name} is {bound}", "return a confidence, 0 to 1")
        return float(math.floor(-math.log(bound or math.ulp(0)) * _SCALE))

    graph, costs = network.graph, _costs(network)
    return _path(network, graph.get_shortest_path_astar(origin, target, remaining, costs))


def best_path(
    network: Network, start: str, goal: str, estimate: Callable[[str], float] | None
) -> Path | None:
    if estimate is None:
        return next(dijkstra(network, start, goal), None)
    return a_star(network, start, goal, estimate)


def _costs(network: Network) -> list[int]:
    return [round(-math.log(confidence) * _SCALE) + _HOP for confidence in network.confidences]


def _path(network: Network, vertices: list[int]) -> Path:
    return Path(network.named(vertices), list(map(network.link, vertices, vertices[1:])))
