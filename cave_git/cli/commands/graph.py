import math
from collections.abc import Iterator
from typing import Any

import click

from cave_git.app.records import Json
from cave_git.cli import output
from cave_git.cli.analysing import Answer, analyses
from cave_git.cli.interpreting import fact_line
from cave_git.interpret import structure, traversal
from cave_git.interpret.network import Network
from cave_git.render.graph_formats import fact_json

_NAMED = 12
_NO_LINKS = "the graph has no links"


class _Number(click.FloatRange):
    """Click's own lets `nan` through, which no comparison refuses."""

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


@click.group()
def command() -> None:
    """Analyse the graph that `project` gives. Needs the graph extra.

    \b
    cave-git graph walk api --verb USES --depth 3
    cave-git graph paths deploy/42 outage
    cave-git graph rank --verb NEEDS --record
    """


@command.command()
@click.argument("start")
@click.option(
    "--depth", type=click.IntRange(1), default=2, show_default=True, help="Go this many links."
)
@analyses("out")
def walk(network: Network, start: str, depth: int) -> Answer:
    """List the entities within reach of one, nearest first."""
    results = (
        (
            f"{depth}  {entity}  {fact_line(via)}",
            {"entity": entity, "depth": depth, "via": fact_json(via)},
        )
        for entity, depth, via in traversal.walk(network, start, depth)
    )
    return Answer(results, f"no link leads from {start}; see --direction")


@command.command()
@click.argument("start")
@click.argument("goal", required=False)
@analyses("out")
def paths(network: Network, start: str, goal: str | None) -> Answer:
    """Find the most confident path to GOAL, or to each entity in reach (Dijkstra).

    A path is as confident as the product of its claims' confidences.
    """

    def results() -> Iterator[tuple[str, Json]]:
        for path in traversal.dijkstra(network, start, goal):
            lines = [f"{path.confidence * 100:.4g}%  {' > '.join(path.entities)}"]
            lines += [f"  {fact_line(step)}" for step in path.steps if goal]
            fields = {"entities": path.entities, "confidence": path.confidence}
            yield "\n".join(lines), {**fields, "steps": list(map(fact_json, path.steps))}

    to = f" to {goal}" if goal else ""
    return Answer(results(), f"no path leads from {start}{to}; see --direction")


@command.command()
@click.option(
    "--damping",
    type=_Number(0, 1, max_open=True),
    default=0.85,
    show_default=True,
    help="The chance of following a link, and not jumping.",
)
@analyses("out")
def rank(network: Network, damping: float) -> Answer:
    """Rank entities by how much leads to them (PageRank)."""
    scores = structure.rank(network, damping)
    return Answer(((f"{s.score:.6f}  {s.entity}", s._asdict()) for s in scores), _NO_LINKS)


@command.command()
@click.option(
    "--resolution",
    type=_Number(0),
    default=1.0,
    show_default=True,
    help="Higher gives more and smaller clusters.",
)
@click.option("--seed", default=0, show_default=True, help="Decides the order of visiting.")
@analyses("both", turns=False)
def cluster(network: Network, resolution: float, seed: int) -> Answer:
    """Group entities that are closely linked, largest group first (Louvain)."""
    clusters, modularity = structure.cluster(network, resolution, seed)
    results = ((_group(entities), {"entities": entities}) for entities in clusters)
    return Answer(results, _NO_LINKS, {"modularity": modularity})


@command.command()
@click.argument("entity")
@analyses("both")
def similar(network: Network, entity: str) -> Answer:
    """List the entities that share neighbours with one (Jaccard)."""
    results = (
        (f"{each.score:.3f}  {each.entity}  ({each.shared:,} shared)", each._asdict())
        for each in structure.similar(network, entity)
    )
    return Answer(results, f"nothing shares a neighbour with {entity}")


@command.command()
@click.option("--core", type=click.IntRange(1), metavar="K", help="This core, not the innermost.")
@click.option(
    "--max-cycles",
    type=click.IntRange(0),
    default=10,
    show_default=True,
    help="Look for no more cycles than this.",
)
@analyses("out", turns=False)
def analyze(network: Network, core: int | None, max_cycles: int) -> Answer:
    """Find the k-core, the strongly connected components, and cycles within those."""
    found = structure.analyze(network, core, max_cycles)

    def results() -> Iterator[tuple[str, Json]]:
        if network.names:
            inner = {"kind": "core", "k": found.k, "entities": found.core}
            yield f"{found.k}-core: {_group(found.core)}", inner
        for group in found.components:
            yield f"component: {_group(group)}", {"kind": "component", "entities": group}
        for cycle in found.cycles:
            yield f"cycle: {' > '.join([*cycle, cycle[0]])}", {"kind": "cycle", "entities": cycle}

    remark = None if found.components else "there are no cycles"
    if found.more_cycles:
        remark = f"note: stopped after {output.count(max_cycles, 'cycle')}; see --max-cycles"
    return Answer(results(), _NO_LINKS, {"moreCycles": found.more_cycles}, remark)


def _group(entities: list[str]) -> str:
    more = f", and {len(entities) - _NAMED:,} more" if len(entities) > _NAMED else ""
    size = output.count(len(entities), "entity", "entities")
    return f"{', '.join(entities[:_NAMED])}{more} ({size})".lstrip()
