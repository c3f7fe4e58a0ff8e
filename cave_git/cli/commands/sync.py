from pathlib import Path

import click

from cave_git.app.records import present
from cave_git.cli import options, output
from cave_git.engine.sync import Incoming, Synced, sync
from cave_git.errors import InputError, Problem
from cave_git.store.database import Database, is_database
from cave_git.store.store import Source


@click.command()
@click.argument("origin", metavar="SOURCE", type=click.Path(allow_dash=True))
@click.option("--as", "origin_label", metavar="LABEL", help="The source's name in the record.")
@click.option("--into", "target_label", metavar="LABEL", help="The target's name in the record.")
@click.option("--no-record", is_flag=True, help="Append no SYNCED-INTO claim.")
@options.writes
@options.dry_run
@options.as_json
def command(
    source: Source,
    origin: str,
    origin_label: str | None,
    target_label: str | None,
    no_record: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Merge in the rows of another store, under their own ids.

    SOURCE is a SQLite store, text from `export --tx`, or - for such text on standard input.
    """
    if origin_label is None:
        origin_label = "stdin" if origin == "-" else Path(origin).stem
    labels = None if no_record else (origin_label, target_label or source.label)
    try:
        incoming = _load(origin, prelude=not isinstance(source, Database) or source.prelude)
        result = source.write(lambda store: sync(store, incoming, labels=labels), dry_run=dry_run)
    except InputError as error:
        if as_json:
            _report(Synced(0, 0, 0, None), error.problems, dry_run=dry_run)
        raise
    if as_json:
        _report(result, [], dry_run=dry_run)
    else:
        rows, edges = output.count(result.merged, "row"), output.count(result.edges, "edge")
        verb = "would merge" if dry_run else "merged"
        output.say(f"{verb} {rows} and {edges}; {result.skipped:,} already there")


def _load(origin: str, *, prelude: bool) -> Incoming:
    if is_database(Path(origin)):
        return Database(Path(origin)).read(lambda store: Incoming.from_store(origin, store))
    return Incoming.from_text(*options.read_files([origin])[0], prelude=prelude)


def _report(result: Synced, problems: list[Problem], *, dry_run: bool) -> None:
    fields = {
        **result._asdict(),
        "record": result.record and str(result.record.claim),
        "dryRun": dry_run,
        "problems": [output.problem_json(problem) for problem in problems],
    }
    output.as_json(output.versioned("sync", **present(fields)))
