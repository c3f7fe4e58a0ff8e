from collections.abc import Iterator

import click

from cave_git.app.records import Json, present, records
from cave_git.cli import options, output
from cave_git.cli.appended import labelled
from cave_git.engine.lineage import Lineage, Node, Standing, Tree, lineage
from cave_git.engine.query import lookup
from cave_git.interpret.judgements import Judgements
from cave_git.interpret.record_types import STATUS, SUPERSESSION
from cave_git.language import ids
from cave_git.language.claim import GROUPED
from cave_git.store.store import Source, Store
from cave_git.text.graph import Row

_INDENTED = 20  # levels; deeper lines give their depth as a number
_CITING = {"BECAUSE": "SUPPORTS", "VIA": "PRODUCED", "WHEN": "CONDITIONS", GROUPED: "UNDER"}


@click.command()
@click.argument("target", metavar="ID|CLAIM")
@click.option("--depth", type=click.IntRange(1), help="Stop this many levels from the row.")
@click.option(
    "--limit",
    type=click.IntRange(0),
    default=100,
    show_default=True,
    help="Stop after this many rows in each direction; 0 for no limit.",
)
@options.reads
@options.as_json
def command(source: Source, target: str, depth: int | None, limit: int, as_json: bool) -> None:
    """Show what a belief rests on, and what rests on it.

    Name it by its id, by a unique start or end of that, or as a claim. A claim that several
    sources assert gets one tree for each.
    """

    def explain(store: Store) -> tuple[list[Lineage], dict[str, str], dict[str, Json]]:
        roots = lookup.rows(store, target)
        found = [lineage(store, row, depth=depth, limit=limit or None) for row in roots]
        rows = [*roots, *(n.row for one in found for n in one.cites.nodes + one.cited_by.nodes)]
        judgements = Judgements(store, (STATUS, SUPERSESSION))
        judged = {r.id: says for r in roots if (says := judgements.status(judgements.head(r.id)))}
        return found, judged, records(store, rows) if as_json else {}

    found, judged, by_id = source.read(explain)
    if as_json:
        output.as_json(output.versioned("why", rows=[_json(one, judged, by_id) for one in found]))
    else:
        output.say("\n\n".join("\n".join(_lines(one, judged)) for one in found))
    if not all(one.cites.complete and one.cited_by.complete for one in found):
        output.note("note: the lineage goes on; see --limit and --depth")


def _lines(found: Lineage, judged: dict[str, str]) -> Iterator[str]:
    yield _shown(found.row, found.standing)
    if status := judged.get(found.row.id):
        yield f"judged {status}; see: cave-git judge {ids.short(found.row.id)}"
    if found.cites.nodes:
        yield "rests on:"
        yield from (
            _line(node, "WITH" if node.role == GROUPED else node.role) for node in found.cites.nodes
        )
    else:
        yield "rests on no other row"
    if found.cited_by.nodes:
        yield "cited by:"
        yield from (_line(node, _CITING.get(node.role, node.role)) for node in found.cited_by.nodes)
    else:
        yield "cited by no row"


def _line(node: Node, link: str) -> str:
    indent = "  " * min(node.depth, _INDENTED) + f"({node.depth}) " * (node.depth > _INDENTED)
    more = "  (see above)" * node.repeated + "  …" * node.truncated
    return f"{indent}{link} {_shown(node.row, node.standing)}{more}"


def _shown(row: Row, standing: Standing) -> str:
    return labelled(row) + (f"  ({standing})" if standing != Standing.CURRENT else "")


def _json(found: Lineage, judged: dict[str, str], by_id: dict[str, Json]) -> Json:
    def tree(tree: Tree) -> Json:
        nodes = [node._asdict() | {"row": by_id[node.row.id]} for node in tree.nodes]
        return {"nodes": nodes, "complete": tree.complete}

    trees = {"cites": tree(found.cites), "citedBy": tree(found.cited_by)}
    root = {"row": by_id[found.row.id], "standing": found.standing}
    return present(root | {"judged": judged.get(found.row.id), **trees})
