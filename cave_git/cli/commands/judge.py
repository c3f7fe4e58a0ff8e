from functools import partial
from typing import Any

import click

from cave_git.app.records import Json, records
from cave_git.cli import appended, interpreting, options, output
from cave_git.interpret.judge import Judgement, judge, judgements_of
from cave_git.interpret.judgements import named
from cave_git.interpret.record_types import AMENDS, REASONING, STATUSES, SUPERSESSION, Record
from cave_git.interpret.recorder import wording
from cave_git.language import ids
from cave_git.language.sensitivity import Level
from cave_git.store.store import Source, Store


@click.command()
@click.argument("targets", metavar="[ID|CLAIM]...", nargs=-1)
@click.option(
    "--status",
    type=click.Choice([status for status in STATUSES if status != "superseded"]),
    help="Give this status. It ends a supersession.",
)
@click.option("-m", "--reason", help="Why. It amends the reason given before, which is kept.")
@click.option("--superseded-by", metavar="ID|CLAIM", help="Name the claim that takes its place.")
@click.option("--valid", metavar="FROM..TO", help="Say when it held. Just `..` lifts the limit.")
@interpreting.level
@options.reads
@options.dry_run
@options.as_json
def command(
    source: Source,
    targets: list[str],
    level: Level,
    dry_run: bool,
    as_json: bool,
    **verdict: Any,
) -> None:
    """Record what the team makes of a claim, or show that.

    \b
    cave-git judge 'deploy/42 CAUSE outage' --status disputed -m 'It began before the deploy'
    cave-git judge 3f9c20d1 --superseded-by 77ab01c4

    With nothing to record, it shows the judgement and its history. With no claim either, it
    shows every claim that is judged.
    """
    if all(value is None for value in verdict.values()):
        _show(source, targets, as_json=as_json)
    elif not targets:
        raise click.UsageError("Name the claim to judge, by its id or in quotes.")
    elif verdict["status"] and verdict["superseded_by"]:
        raise click.UsageError("--superseded-by gives the status itself, so leave out --status.")
    else:
        work = partial(judge, targets=targets, level=level, **verdict)
        appended.run(source, work, dry_run=dry_run, as_json=as_json)


def _show(source: Source, targets: list[str], *, as_json: bool) -> None:
    if as_json:
        found = source.read(lambda store: [_json(store, j) for j in judgements_of(store, targets)])
        output.as_json(output.versioned("judge", judgements=found))
        return
    judgements = source.read(lambda store: judgements_of(store, targets))
    if not judgements:
        output.note("no claim is judged")
    for judgement in judgements:
        output.say(appended.labelled(judgement.row), bold=True)
        output.say(f"  status: {judgement.status or 'none'}")
        for successor in judgement.successors:
            output.say(f"  superseded by: {named(successor)}")
        if judgement.valid:
            output.say(f"  valid: {judgement.valid}")
        if judgement.reason:
            output.say(f"  reason: {judgement.reason}".replace("\n", "\n    "))
        if targets and judgement.history:
            interpreting.show_history((record, _event(record)) for record in judgement.history)


def _event(record: Record) -> str:
    text = f"{record.family.name}: {_value(record)}"
    if record.family == SUPERSESSION:
        text = f"superseded by [{ids.short(record.says)}]"
    elif amended := _amended(record):
        text = f"reasoning, amending [{ids.short(amended)}]: {_value(record)}"
    return text if record.row.claim.conf else f"withdrawn: {text}"


def _value(record: Record) -> str:
    return wording(record) if record.family == REASONING else record.says


def _amended(record: Record) -> str | None:
    return dict(record.row.claim.tags).get(AMENDS)


def _json(store: Store, judgement: Judgement) -> Json:
    return {
        "claim": records(store, [judgement.row])[judgement.row.id],
        "status": judgement.status,
        "reason": judgement.reason,
        "supersededBy": [row.id for row in judgement.successors],
        "valid": judgement.valid,
        "history": [
            interpreting.event_json(record, value=_value(record), amends=_amended(record))
            for record in judgement.history
        ],
    }
