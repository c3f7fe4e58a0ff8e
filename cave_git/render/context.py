"""The context of a piece of work, as the command line and the MCP server show it."""

from collections.abc import Iterator

from cave_git.app.context import ContextResult
from cave_git.render.rows import labelled


def lines(result: ContextResult, more: str) -> Iterator[str]:
    """`more` says how to get what was left out."""
    sections = {
        "owners:": [f"{one.path}: {' '.join(one.owners)}" for one in result.owners],
        "citing the files:": list(map(labelled, result.citing)),
        "about the names and words:": list(map(labelled, result.named)),
        "related:": list(map(labelled, result.related)),
        "shapes and invariants:": [*map(labelled, result.shapes), *map(str, result.invariants)],
    }
    for heading, shown in sections.items():
        if shown:
            yield from (heading, *shown)
    if result.left_out:
        yield f"… and {result.left_out:,} more; {more}"
    elif not any(sections.values()):
        yield "nothing is known about that"
