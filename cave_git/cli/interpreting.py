"""What the commands that interpret share: their options, and how they show a projection."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import click
from click.decorators import FC

from cave_git.app.records import Json, present
from cave_git.cli import options, output
from cave_git.interpret.policy import CHOICES, Policy
from cave_git.interpret.projection import Fact
from cave_git.interpret.record_types import Record
from cave_git.language import ids
from cave_git.language.sensitivity import LEVELS

_DEFAULT = Policy()

level = click.option(
    "--sensitivity",
    "level",
    type=click.Choice(list(LEVELS)),
    metavar="LEVEL",
    default="internal",
    show_default=True,
    callback=lambda _context, _option, name: LEVELS[name],
    help="Label the records. They are never less sensitive than the claims that they name.",
)


def projects(command: options.Command) -> options.Command:
    """Gives the command its `source` and `policy`."""

    def choice(name: str, help: str) -> Callable[[FC], FC]:
        kind, default = click.Choice(CHOICES[name]), getattr(_DEFAULT, name)
        return click.option(f"--{name}", type=kind, default=default, show_default=True, help=help)

    @choice("statusless", "For claims that have no status.")
    @choice("branches", "For a claim that is superseded in several ways.")
    @choice("unselected", "For the members of a question with no selection.")
    @click.option("--as-of", metavar="TIME|ID", help="Only what had been recorded by then.")
    @click.option("--at", metavar="TIME", help="Only what held at that time.")
    @options.ceiling
    @options.reads
    @functools.wraps(command)
    def with_policy(**given: Any) -> Any:
        policy = Policy(*(given.pop(name) for name in Policy._fields))
        return command(policy=policy, **given)

    return with_policy


def fact_line(fact: Fact) -> str:
    return f"[{ids.short(fact.id)}] {fact.claim.body()}"


def provenance(policy: Policy, fingerprint: str) -> None:
    output.say(f"policy: {policy}\nfingerprint: {fingerprint}", err=True, dim=True)


def show_history(events: Iterable[tuple[Record, str]]) -> None:
    output.say("  history:")
    for record, text in events:
        when = ids.timestamp(record.row.id)
        output.say(f"    {when} [{ids.short(record.row.id)}] {text}".replace("\n", "\n      "))


def event_json(record: Record, **fields: object) -> Json:
    event = {"id": record.row.id, "family": record.family.name}
    return present({**event, "withdraws": record.row.claim.conf == 0, **fields})
