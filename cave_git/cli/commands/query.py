import click

from cave_git.cli import options, output
from cave_git.engine.query import Match, Page, query
from cave_git.engine.records import Json, present, records
from cave_git.language import ids
from cave_git.language.query import parse_query
from cave_git.store.store import Source, Store


@click.command()
@click.argument("lines", metavar="PATTERN [FILTER]...", nargs=-1, required=True)
@click.option("--all", "history", is_flag=True, help="Match every row, not only current beliefs.")
@click.option("--ids", "show_ids", is_flag=True, help="Show the end of each row's id.")
@click.option("--limit", type=click.IntRange(1), help="Stop after this many matches.")
@options.reads
@options.as_json
def command(
    source: Source,
    lines: list[str],
    history: bool,
    show_ids: bool,
    limit: int | None,
    as_json: bool,
) -> None:
    """Find the beliefs that match a pattern.

    \b
    cave-git query '?service HAS owner: ?team'
    cave-git query '?x CAUSE outage' 'WHERE conf >= 70%'
    """
    parsed = parse_query("\n".join(lines))

    def answer(store: Store) -> tuple[Page, dict[str, Json]]:
        page = query(store, parsed, history=history, limit=limit)
        return page, records(store, (m.row for m in page.matches if m.row and as_json))

    page, by_id = source.read(answer)
    if as_json:
        matches = [
            {"format": "cave.query-match", "version": 1, "bindings": match.bindings}
            | present({"claim": match.row and by_id[match.row.id]})
            for match in page.matches
        ]
        header = {"format": "cave.query-page", "version": 1, "snapshot": page.snapshot}
        output.as_json({**header, "matches": matches})
    elif page.matches:
        output.say("\n".join(_line(match, show_ids=show_ids) for match in page.matches))
    else:
        output.note("no matches")
    if page.more:
        output.note(f"note: stopped after {output.count(len(page.matches), 'match', 'matches')}")


def _line(match: Match, *, show_ids: bool) -> str:
    text = "  ".join(f"?{name} = {value}" for name, value in match.bindings.items())
    if match.row is None:
        return text or "yes"
    return (f"[{ids.short(match.row.id)}] " if show_ids else "") + (text or str(match.row.claim))
