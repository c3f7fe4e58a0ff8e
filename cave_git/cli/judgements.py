"""What the commands that interpret share: their options, and how they show a projection."""

from collections.abc import Iterable

import click

from cave_git.app.judge import RecordEvent
from cave_git.app.project import CHOICES, RADIUS, Fact, Projecting
from cave_git.cli import options, output
from cave_git.language import ids
from cave_git.language.sensitivity import LEVELS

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


def _choice(name: str, help: str) -> options.Command:
    kind, default = click.Choice(CHOICES[name]), getattr(Projecting(), name)
    return click.option(f"--{name}", type=kind, default=default, show_default=True, help=help)


projects = options.together(
    _choice("statusless", "For claims that have no status."),
    _choice("branches", "For a claim that is superseded in several ways."),
    _choice("unselected", "For the members of a question with no selection."),
    click.option("--as-of", metavar="TIME|ID", help="Only what had been recorded by then."),
    click.option("--at", metavar="TIME", help="Only what held at that time."),
    options.ceiling,
    options.reads,
)


def _radius(context: click.Context, _: click.Parameter, depth: int | None) -> int:
    if depth is not None and context.params.get("centre") is None:
        raise click.UsageError("--depth needs --from.")
    return RADIUS if depth is None else depth


near = options.together(
    click.option(
        "--from", "centre", metavar="NAME", is_eager=True, help="Only what is near this entity."
    ),
    click.option(
        "--depth",
        "radius",
        type=click.IntRange(0),
        callback=_radius,
        help=f"With --from, go this many links in either direction.  [default: {RADIUS}]",
    ),
)


def fact_line(fact: Fact) -> str:
    return f"[{ids.short(fact.claim)}] {fact.as_claim().body()}"


def provenance(policy: str, fingerprint: str) -> None:
    output.say(f"policy: {policy}\nfingerprint: {fingerprint}", err=True, dim=True)


def show_history(events: Iterable[tuple[RecordEvent, str]]) -> None:
    output.say("  history:")
    for event, text in events:
        line = f"    {ids.timestamp(event.id)} [{ids.short(event.id)}] {text}"
        output.say(line.replace("\n", "\n      "))
