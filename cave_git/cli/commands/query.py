from typing import Any

import click

from cave_git.app.records import Json, present, records
from cave_git.cli import options, output
from cave_git.engine.query.answers import Match, Page, query
from cave_git.language import ids
from cave_git.language.query import Query, parse_query
from cave_git.store.store import Source, Store

_JSON_PAGE = 100  # matches, as in other CAVE tools


@click.command()
@click.argument("lines", metavar="PATTERN [FILTER]...", nargs=-1)
@click.option("--all", "history", is_flag=True, help="Match every row, not only current beliefs.")
@click.option("--aliases", is_flag=True, help="Let a name match its aliases.")
@click.option("--resolve", is_flag=True, help="Where sources disagree, match only the winner.")
@click.option("--as-of", metavar="TIME|ID", help="Answer from what was recorded by then.")
@click.option("--at", metavar="TIME", help="Match only claims that hold at this time.")
@click.option("--sql", metavar="SELECT", help="Run this read-only SQL instead of a pattern.")
@click.option("--format", "layout", type=click.Choice(["table", "csv"]), help="Print columns.")
@click.option("--ids", "show_ids", is_flag=True, help="Show the end of each row's id.")
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help=f"Stop after this many matches.  [default: none, or {_JSON_PAGE} with --json]",
)
@click.option("--cursor", metavar="CURSOR", help="Go on from where an earlier page stopped.")
@options.reads
@options.as_json
def command(
    source: Source,
    lines: list[str],
    sql: str | None,
    layout: str | None,
    show_ids: bool,
    limit: int | None,
    as_json: bool,
    **how: Any,
) -> None:
    """Find the beliefs that match a pattern, or several joined on their variables.

    \b
    cave-git query '?service HAS owner: ?team'
    cave-git query '?x CAUSE outage' 'WHERE conf >= 70%'
    cave-git query 'shop NEEDS+ ?x, ?x HAS latency: ?ms, ?ms > 200ms'
    cave-git query --sql 'SELECT verb, count(*) FROM current GROUP BY verb'
    """
    if layout and as_json:
        raise click.UsageError("--format and --json exclude each other.")
    if sql is not None:
        if lines or show_ids or any(how.values()):
            raise click.UsageError("--sql goes only with --format, --json, --limit, --rev or --db.")
        return _select(source, sql, layout, limit, as_json=as_json)
    if not lines:
        raise click.UsageError("Give a pattern, such as '?x USES ?y'.")
    parsed = parse_query("\n".join(lines))

    def answer(store: Store) -> tuple[Page, dict[str, Json]]:
        page = query(store, parsed, limit=limit or (_JSON_PAGE if as_json else None), **how)
        return page, records(store, (r for m in page.matches for r in m.rows)) if as_json else {}

    page, by_id = source.read(answer)
    if as_json:
        output.as_json(_page_json(page, by_id))
    elif layout:
        _columns(layout, *_cells(parsed, page, show_ids=show_ids, at=how["at"]))
    elif page.matches:
        output.say("\n".join(_line(match, show_ids, how["at"]) for match in page.matches))
    if not page.matches and not as_json:
        output.note("no matches")
    for left, right in page.unit_clashes:
        output.note(f"note: {left} cannot be compared with {right}, so that unit is left out")
    if page.next:
        shown = output.count(len(page.matches), "match", "matches")
        output.note(f"note: stopped after {shown}; for more, add --cursor {page.next}")
    return None


def _page_json(page: Page, by_id: dict[str, Json]) -> Json:
    matches = [
        present(
            {
                "format": "cave.query-match",
                "version": 1,
                "bindings": match.bindings,
                "claim": match.row and by_id[match.row.id],
                "claims": [by_id[row.id] for row in match.rows] if len(match.rows) > 1 else None,
                "at": match.at and present(match.at._asdict()),
            }
        )
        for match in page.matches
    ]
    header = {"format": "cave.query-page", "version": 1, "snapshot": page.snapshot}
    return {**header, **present({"next": page.next}), "matches": matches}


def _line(match: Match, show_ids: bool, at: str | None) -> str:
    bindings = "  ".join(f"?{name} = {value}" for name, value in match.bindings.items())
    return (f"[{_ids(match)}] " if show_ids and match.rows else "") + (
        bindings or _claims(match, at)
    )


def _cells(
    parsed: Query, page: Page, *, show_ids: bool, at: str | None
) -> tuple[list[str], list[list[Any]]]:
    header = ["id"] * show_ids + (parsed.variables or ["claim"])
    return header, [
        [_ids(match)] * show_ids + ([*match.bindings.values()] or [_claims(match, at)])
        for match in page.matches
    ]


def _ids(match: Match) -> str:
    return " ".join(ids.short(row.id) for row in match.rows)


def _claims(match: Match, at: str | None) -> str:
    text = "\n".join(str(row.claim) for row in match.rows) or "yes"
    return f"{text} ; at {at}: {match.at.text}" if match.at else text


def _select(source: Source, sql: str, layout: str | None, limit: int | None, as_json: bool) -> None:
    from cave_git.store.user_sql import select

    table = source.read(lambda store: select(store, sql, limit=limit))
    if as_json:
        output.as_json(output.versioned("query-sql", **table._asdict()))
    else:
        _columns(layout, table.columns, table.rows)
    if table.more:
        output.note(f"note: stopped after {output.count(len(table.rows), 'row')}")


def _columns(layout: str | None, header: list[str], rows: list[list[Any]]) -> None:
    from cave_git.cli import tabular

    (tabular.as_csv if layout == "csv" else tabular.as_table)(header, rows)
