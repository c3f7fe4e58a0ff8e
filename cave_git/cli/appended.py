"""Runs an append and shows its result, the same way for every command that appends."""

from collections.abc import Callable
from functools import partial

from cave_git.app.records import Json, records
from cave_git.cli import options, output
from cave_git.engine import append
from cave_git.engine.append import Appended
from cave_git.errors import Severity
from cave_git.language import ids
from cave_git.store.store import Source, Store
from cave_git.text.graph import Row
from cave_git.text.intake import Input

_LISTED = 20


def adding(actor: str | None) -> options.Command:
    """The body and options of `add` and `import`, which differ only in the stamp."""

    @options.takes_claims
    @options.check
    @options.writes
    @options.dry_run
    @options.as_json
    def command(
        source: Source, inputs: list[Input], refuse_from: Severity | None, check: bool, **how: bool
    ) -> None:
        work = partial(append.add, inputs=inputs, actor=actor, refuse_from=refuse_from, check=check)
        run(source, work, **how)

    return command


def run(source: Source, work: Callable[[Store], Appended], *, dry_run: bool, as_json: bool) -> None:
    def with_records(store: Store) -> tuple[Appended, list[Json]]:
        result = work(store)
        return result, list(records(store, result.rows).values()) if as_json else []

    result, rows = source.write(with_records, dry_run=dry_run)
    if as_json:
        notes = [output.problem_json(note) for note in result.notes]
        fields = {"dryRun": dry_run, "rows": rows, "edges": result.edges, "problems": notes}
        output.as_json(output.versioned("append", **fields))
        return
    output.problems(result.notes)
    show(result.rows, everything=dry_run)
    output.say(f"{'would add' if dry_run else 'added'} {output.count(len(result.rows), 'row')}")


def show(rows: list[Row], *, everything: bool = False) -> None:
    for row in rows if everything else rows[:_LISTED]:
        output.say(f"+ {labelled(row)}", fg="green")
    if not everything and len(rows) > _LISTED:
        output.say(f"  … and {len(rows) - _LISTED:,} more")


def labelled(row: Row) -> str:
    """A row on one line, behind enough of its id to name it in another command."""
    comment = row.claim.comment and " ; " + row.claim.comment.replace("\n", " / ")
    return f"[{ids.short(row.id)}] {row.claim.body()}{comment or ''}"
