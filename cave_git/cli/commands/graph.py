import math
from typing import Any

import click

from cave_git.app import graph
from cave_git.cli import output
from cave_git.cli.graph_options import analyses, direction, run
from cave_git.cli.judgements import fact_line, near
from cave_git.render.rows import bracketed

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
@direction("out")
@analyses
def walk(**given: Any) -> None:
    """List the entities within reach of one, nearest first."""

    def line(found: graph.Reached) -> str:
        return f"{found.depth}  {found.entity}  {_step(found.via)}"

    def remark(result: graph.GraphResult[graph.Reached]) -> str | None:
        stopped = f"note: stopped at depth {given['depth']}, and links lead on; see --depth"
        return stopped if result.more_depth else None

    run(graph.Walk, line, f"no link leads from {given['start']}; see --direction", remark, **given)


@command.command()
@click.argument("start")
@click.argument("goal", required=False)
@direction("out")
@analyses
def paths(**given: Any) -> None:
    """Find the most confident path to GOAL, or to each entity in reach (Dijkstra).

    A path is as confident as the product of its claims' confidences.
    """

    def lines(path: graph.Path) -> str:
        steps = [f"\n  {_step(step)}" for step in path.steps if given["goal"]]
        return f"{path.confidence * 100:.4g}%  {' > '.join(path.entities)}{''.join(steps)}"

    ends = " to ".join(filter(None, [given["start"], given["goal"]]))
    run(graph.Paths, lines, f"no path leads from {ends}; see --direction", **given)


@command.command()
@click.option(
    "--damping",
    type=_Number(0, 1, max_open=True),
    default=0.85,
    show_default=True,
    help="The chance of following a link, and not jumping.",
)
@direction("out")
@near
@analyses
def rank(**given: Any) -> None:
    """Rank entities by how much leads to them (PageRank)."""
    run(graph.Rank, lambda found: f"{found.score:.6f}  {found.entity}", _NO_LINKS, **given)


@command.command()
@click.option(
    "--resolution",
    type=_Number(0),
    default=1.0,
    show_default=True,
    help="Higher gives more and smaller clusters.",
)
@click.option("--seed", default=0, show_default=True, help="Decides the order of visiting.")
@near
@analyses
def cluster(**given: Any) -> None:
    """Group entities that are closely linked, largest group first (Louvain)."""
    run(graph.Cluster, _group, _NO_LINKS, direction="both", **given)


@command.command()
@click.argument("entity")
@direction("both")
@analyses
def similar(**given: Any) -> None:
    """List the entities that share neighbours with one (Jaccard)."""

    def line(found: graph.Score) -> str:
        return f"{found.score:.3f}  {found.entity}  ({found.shared:,} shared)"

    run(graph.Similar, line, f"nothing shares a neighbour with {given['entity']}", **given)


@command.command()
@click.option("--core", type=click.IntRange(1), metavar="K", help="This core, not the innermost.")
@click.option(
    "--max-cycles",
    type=click.IntRange(0),
    default=10,
    show_default=True,
    help="Look for no more cycles than this.",
)
@analyses
def analyze(**given: Any) -> None:
    """Find the k-core, the strongly connected components, and cycles within those."""

    def line(found: graph.Group) -> str:
        if found.kind == "cycle":
            return f"cycle: {' > '.join([*found.entities, found.entities[0]])}"
        return f"{f'{found.k}-core' if found.kind == 'core' else found.kind}: {_group(found)}"

    def remark(result: graph.GraphResult[graph.Group]) -> str | None:
        if result.more_cycles:
            cycles = output.count(given["max_cycles"], "cycle")
            return f"note: stopped after {cycles}; see --max-cycles"
        only_the_core = len(result.results) == 1 and not result.more
        return "there are no cycles" if only_the_core else None

    run(graph.Analyze, line, _NO_LINKS, remark, **given)


def _step(step: graph.Step) -> str:
    return fact_line(step) + bracketed(step.caveats)


def _group(group: graph.Group) -> str:
    entities = group.entities
    more = f", and {len(entities) - _NAMED:,} more" if len(entities) > _NAMED else ""
    size = output.count(len(entities), "entity", "entities")
    return f"{', '.join(entities[:_NAMED])}{more} ({size})".lstrip()
