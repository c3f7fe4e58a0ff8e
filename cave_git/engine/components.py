"""The strongly connected components of a directed graph, with no recursion."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def components(following: Mapping[Node, Iterable[Node]]) -> list[list[Node]]:
    """Each set of nodes that all reach each other, before any set that it leads to."""
    preceding = defaultdict(list)
    for start, ends in following.items():
        for end in ends:
            preceding[end].append(start)
    unplaced = _by_finish(following)
    found = []
    while unplaced:
        component = [unplaced.popitem()[0]]
        for node in component:
            for other in preceding[node]:
                if unplaced.pop(other, False):
                    component.append(other)
        found.append(component)
    return found


def _by_finish(following: Mapping[Node, Iterable[Node]]) -> dict[Node, bool]:
    """The nodes, in the order in which a depth-first search is done with them."""
    finished: dict[Node, bool] = {}
    entered: set[Node] = set()
    stack = [(node, False) for node in following]
    while stack:
        node, leaving = stack.pop()
        if leaving:
            finished[node] = True
        elif node not in entered:
            entered.add(node)
            stack += [(node, True), *((end, False) for end in following.get(node, ()))]
    return finished
