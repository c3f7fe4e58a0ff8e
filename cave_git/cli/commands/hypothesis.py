import functools
from collections.abc import Callable
from typing import Any

import click

from cave_git.app.records import Json, records
from cave_git.cli import appended, interpreting, options, output
from cave_git.engine.append import Appended
from cave_git.interpret import hypotheses
from cave_git.interpret.hypotheses import Survey
from cave_git.interpret.judgements import named
from cave_git.interpret.record_types import MEMBERSHIP, OPENING, SELECTION, Record
from cave_git.interpret.recorder import wording
from cave_git.language import ids
from cave_git.language.values import percent
from cave_git.store.store import Source, Store

_EVENTS = {
    OPENING: ("asked", "closed"),
    MEMBERSHIP: ("added", "removed"),
    SELECTION: ("selected", "unselected"),
}

_name = click.argument("name")
_reason = click.option("-m", "--reason", help="Why. It becomes the comment of the record.")


@click.group()
def command() -> None:
    """Keep rival claims together under a question, and select the one that answers it.

    \b
    cave-git hypothesis open outage 'What broke checkout?' 3f9c20d1 77ab01c4
    cave-git hypothesis select outage 77ab01c4 -m 'The rollback changed nothing'
    """


def _appends(work: Callable[..., Appended]) -> options.Command:
    """Makes a command of a function that takes the store and the command's own parameters."""

    @interpreting.level
    @options.writes
    @options.dry_run
    @options.as_json
    @functools.wraps(work)
    def run(source: Source, dry_run: bool, as_json: bool, **given: Any) -> None:
        appended.run(source, functools.partial(work, **given), dry_run=dry_run, as_json=as_json)

    return run


@command.command("open")
@_name
@click.argument("text", metavar="QUESTION")
@click.argument("members", metavar="[ID|CLAIM]...", nargs=-1)
@_appends
def open_(store: Store, **given: Any) -> Appended:
    """Open a question, or reword it, and add any members that are named."""
    return hypotheses.open_question(store, **given)


@command.command()
@_name
@click.argument("targets", metavar="ID|CLAIM...", nargs=-1, required=True)
@_reason
@_appends
def add(store: Store, **given: Any) -> Appended:
    """Make claims members of a question."""
    return hypotheses.add(store, **given)


@command.command()
@_name
@click.argument("targets", metavar="ID|CLAIM...", nargs=-1, required=True)
@_reason
@_appends
def remove(store: Store, **given: Any) -> Appended:
    """Take claims out of a question. They are ordinary claims again, and still believed."""
    return hypotheses.remove(store, **given)


@command.command()
@_name
@click.argument("target", metavar="ID|CLAIM")
@_reason
@_appends
def select(store: Store, **given: Any) -> Appended:
    """Select one member. Projections then leave out the others."""
    return hypotheses.select(store, **given)


@command.command()
@_name
@_reason
@_appends
def unselect(store: Store, **given: Any) -> Appended:
    """Leave a question undecided again."""
    return hypotheses.select(store, target=None, **given)


@command.command("list")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--history", is_flag=True, help="Show every change too. JSON always has them.")
@options.reads
@options.as_json
def list_(source: Source, names: list[str], history: bool, as_json: bool) -> None:
    """List the open questions with their members. A * marks the selected one."""
    if as_json:
        found = source.read(lambda store: _json(store, hypotheses.survey(store, names)))
        output.as_json(output.versioned("hypothesis", questions=found))
        return
    survey = source.read(lambda store: hypotheses.survey(store, names))
    if not survey.questions:
        output.note("no question is open")
    for question in survey.questions:
        output.say(f"{question.name}: {question.text}", bold=True)
        for member in question.members:
            mark = "*" if member == question.selected else " "
            output.say(f"  {mark} {_claim(survey, member)}{_standing(survey, member)}")
        if question.selected not in question.members:
            stray = question.selected and f": {_claim(survey, question.selected)} is no member"
            output.say(f"  undecided{stray or ''}", fg="yellow")
        if history:
            interpreting.show_history((each, _event(survey, each)) for each in question.history)


def _claim(survey: Survey, id: str) -> str:
    return named(survey.rows[id]) if id in survey.rows else f"[{ids.short(id)}] (no such row)"


def _standing(survey: Survey, member: str) -> str:
    confidence = survey.rows[member].claim.conf if member in survey.rows else 1
    notes = [survey.statuses[member], member in survey.lapsed and "no longer believed"]
    said = ", ".join(note for note in notes if note)
    return (f" @ {percent(confidence)}" if confidence < 1 else "") + (f" ({said})" if said else "")


def _event(survey: Survey, record: Record) -> str:
    deed = _EVENTS[record.family][record.row.claim.conf == 0]
    if record.family == OPENING:
        return f"{deed}: {wording(record)}"
    reason = _reason_for(survey, record)
    return f"{deed} {_claim(survey, *record.claims)}" + (f": {reason}" if reason else "")


def _reason_for(survey: Survey, record: Record) -> str | None:
    """A comment that only quotes the claim gives none."""
    quoted = [survey.rows[id].claim.fact for id in record.claims if id in survey.rows]
    comment = record.row.claim.comment
    return None if record.family == OPENING or comment in quoted else comment


def _json(store: Store, survey: Survey) -> list[Json]:
    claims = records(store, survey.rows.values())
    return [
        {
            "name": question.name,
            "question": question.text,
            "selected": question.selected,
            "members": [
                {
                    "id": id,
                    "claim": claims.get(id),
                    "status": survey.statuses[id],
                    "believed": id not in survey.lapsed,
                }
                for id in question.members
            ],
            "history": [
                interpreting.event_json(
                    record,
                    value=record.claims[0] if record.claims else wording(record),
                    reason=_reason_for(survey, record),
                )
                for record in question.history
            ],
        }
        for question in survey.questions
    ]
