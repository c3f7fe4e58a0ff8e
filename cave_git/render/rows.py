"""A row on one line, as the command line and the MCP server show it."""

from collections.abc import Iterable

from cave_git.app.results.replacements import Replacement
from cave_git.app.results.rows import RowView
from cave_git.language import ids


def labelled(row: RowView) -> str:
    """The claim, behind enough of its id to name it in another command."""
    comment = row.claim.comment and " ; " + row.claim.comment.replace("\n", " / ")
    return f"[{ids.short(row.id)}] {row.claim.body()}{comment or ''}"


def replacing(replaced: Iterable[Replacement]) -> dict[str, str]:
    """The line to show under each new row that replaced a belief, by the new row's id."""
    return {each.by: f"  replaces {labelled(each.was)}" for each in replaced}


def named(row: RowView) -> str:
    """The id and the bare fact, for a row that is only referred to."""
    return f"[{ids.short(row.id)}] {row.claim.fact}"
