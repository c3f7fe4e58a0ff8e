import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import click

from cave_git.app.automation_runner import MAX_PASSES, Event, Runner, Step
from cave_git.app.records import Json, present, record
from cave_git.cli import appended, declared, options, output
from cave_git.engine.automation import hooks
from cave_git.engine.automation.triggers import Firing
from cave_git.engine.rules import declarations
from cave_git.engine.rules.declarations import AUTOMATION
from cave_git.engine.rules.derive import Derivation
from cave_git.errors import CaveError, Problem, Severity
from cave_git.store.store import Source, Store

_NOT_RUN = {"skipped": "would run", "unconfigured": "not run, for want of --agent"}


@click.command()
@click.argument("files", nargs=-1, type=click.Path(allow_dash=True))
@click.option("--once", is_flag=True, help="Fire what is due and exit, with 1 if a step failed.")
@click.option("--declare", is_flag=True, help="Declare the automations in FILES, or on stdin.")
@click.option("--list", "listing", is_flag=True, help="Show the automations in force.")
@click.option("--retract", metavar="NAME", help="Disable this automation.")
@declared.hooks
@click.option("--agent", metavar="COMMAND", help="Runs prompts: reads one, and prints claims.")
@declared.timeout
@declared.aliases
@declared.no_check
@click.option("--no-derive", is_flag=True, help="Do not bring the rules' conclusions up to date.")
@click.option(
    "--interval",
    type=click.FloatRange(0, 10**6, min_open=True),
    default=2,
    show_default=True,
    metavar="SECONDS",
    help="How often to look for new rows.",
)
@click.option(
    "--max-passes",
    type=click.IntRange(1),
    default=MAX_PASSES,
    show_default=True,
    help="How many times in a row automations may set each other off.",
)
@options.reads
@options.dry_run
@options.as_json
def command(
    source: Source,
    files: list[str],
    once: bool,
    declare: bool,
    listing: bool,
    retract: str | None,
    hooks_file: Path | None,
    agent: str | None,
    timeout: float,
    aliases: bool,
    no_check: bool,
    no_derive: bool,
    interval: float,
    max_passes: int,
    **how: bool,
) -> None:
    """Run actions, hooks and prompts when new claims match a trigger.

    It keeps watching until you stop it, unless you give --once or --dry-run.

    \b
    cave-git automate --declare automations.cave
    cave-git automate --once --hooks hooks.json
    """
    declared.one_of(once=once, declare=declare, list=listing, retract=retract is not None)
    if declare:
        return declared.declare(source, AUTOMATION, files, **how)
    if files:
        raise click.UsageError("FILES go with --declare.")
    if listing:
        return declared.show(source, AUTOMATION, _listing, how["as_json"])
    if retract is not None:
        return declared.retract(source, AUTOMATION, retract, **how)
    commands = hooks.load(hooks_file)
    runner = Runner(
        source, commands, agent, timeout, aliases, not no_check, not no_derive, max_passes
    )
    if not (once or how["dry_run"]):
        with suppress(KeyboardInterrupt):
            _watch(runner, interval, as_json=how["as_json"])
    elif any(map(_is_failure, _report(runner, set(), quiet=False, **how))):
        raise SystemExit(1)
    return None


def _listing(store: Store) -> declared.Listing:
    found, problems = declarations.in_force(store, AUTOMATION)
    return [declared.entry(automation) for automation in found], problems


def _watch(runner: Runner, interval: float, *, as_json: bool) -> None:
    """The state is noted before a cycle, so a write during one brings on the next."""
    settled, trouble = None, None
    reported: set[Problem] = set()
    output.note("watching for new rows; press Ctrl-C to stop")
    while True:
        try:
            if (state := runner.state()) != settled:
                _report(runner, reported, quiet=True, dry_run=False, as_json=as_json)
            settled, trouble = state, None
        except CaveError as error:  # such as conflict markers, which somebody will mend
            if settled is None:  # it has never worked, so it is better to fail than to wait
                raise
            if error.message != trouble:
                output.failure(error)
            trouble = error.message
        time.sleep(interval)


def _report(
    runner: Runner, reported: set[Problem], *, quiet: bool, dry_run: bool, as_json: bool
) -> list[Event]:
    """Run a cycle, and show it as it goes. If nothing happens, `quiet` shows nothing."""
    events = []
    for event in _news(runner.preview() if dry_run else runner.cycle(), reported):
        events.append(event)
        if not as_json:
            _show(event, dry_run=dry_run)
    if as_json and (events or not quiet):
        output.as_json(output.versioned("automate", dryRun=dry_run, **_json(events)))
    elif not quiet and not any(isinstance(event, Firing) for event in events):
        output.say("nothing fired")
    return events


def _news(events: Iterable[Event], reported: set[Problem]) -> Iterator[Event]:
    for event in events:
        if not isinstance(event, Problem):
            yield event
        elif event not in reported:
            reported.add(event)
            yield event


def _is_failure(event: Event) -> bool:
    if isinstance(event, Problem):
        return event.severity > Severity.NOTE
    return isinstance(event, Step) and event.status == "failed"


def _show(event: Event, *, dry_run: bool) -> None:
    match event:
        case Problem():
            output.problems([event])
        case Derivation(rows=rows):
            output.say(
                f"{'would derive' if dry_run else 'derived'} {output.count(len(rows), 'row')}"
            )
        case Firing(automation, bindings, _):
            values = (f"?{name} = {value}" for name, value in bindings.items())
            output.say("  ".join([automation.name, *values]), bold=True)
        case Step(text, status, rows, failure, hook):
            if not (hook and text.startswith("hook/")):
                told = status if hook and hook.failure else failure or _NOT_RUN.get(status, status)
                output.say(f"  {text}: {told}", fg="red" if failure else None)
            for row in rows:
                output.say(f"    + {appended.labelled(row)}", fg="green")
            if hook:
                declared.show_hook(hook, indent="  ")


def _json(events: list[Event]) -> Json:
    document: Json = {"derived": [], "firings": [], "problems": []}
    for event in events:
        match event:
            case Problem():
                document["problems"].append(output.problem_json(event))
            case Derivation(rows=rows):
                document["derived"] += map(record, rows)
            case Firing(automation, bindings, rows):
                fields = {"bindings": bindings, "rows": [row.id for row in rows], "steps": []}
                document["firings"].append({"automation": automation.name, **fields})
            case Step(text, status, added, failure, hook):
                step = {"step": text, "status": status, "rows": list(map(record, added))}
                details = {"failure": failure, "hook": hook and present(hook._asdict())}
                document["firings"][-1]["steps"].append(step | present(details))
    return document
