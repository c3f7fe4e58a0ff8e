from pathlib import Path

import click

from cave_git.app.records import present, record
from cave_git.cli import appended, declared, options, output
from cave_git.engine.automation import actions, hooks
from cave_git.engine.automation.actions import Acted
from cave_git.engine.rules.declarations import ACTION
from cave_git.store.store import Source, Store


@click.command()
@click.argument("words", metavar="[NAME [PARAMETER=VALUE]... | FILES...]", nargs=-1)
@click.option("--declare", is_flag=True, help="Declare the actions in FILES, or on standard input.")
@click.option("--list", "listing", is_flag=True, help="Show the actions and their parameters.")
@click.option("--retract", metavar="NAME", help="Disable this action. Its past effects stay.")
@declared.hooks
@declared.timeout
@declared.aliases
@declared.no_check
@options.reads
@options.dry_run
@options.as_json
def command(
    source: Source,
    words: list[str],
    declare: bool,
    listing: bool,
    retract: str | None,
    hooks_file: Path | None,
    timeout: float,
    aliases: bool,
    no_check: bool,
    **how: bool,
) -> None:
    """Record a decision through a named write that checks its preconditions.

    \b
    cave-git act --declare actions.cave
    cave-git act deploy service=api version=1.4.2
    """
    name = words and not declare
    declared.one_of(NAME=name, declare=declare, list=listing, retract=retract is not None)
    if declare:
        return declared.declare(source, ACTION, words, **how)
    if listing:
        return declared.show(source, ACTION, _listing, how["as_json"])
    if retract is not None:
        return declared.retract(source, ACTION, retract, **how)
    if not words:
        raise click.UsageError("Name an action; --list shows them.")
    acted = actions.act(
        source,
        words[0],
        _arguments(words[1:]),
        hooks=hooks.load(hooks_file),
        aliases=aliases,
        check=not no_check,
        dry_run=how["dry_run"],
        timeout=timeout,
    )
    _show(acted, **how)
    if acted.hook and acted.hook.failure:
        raise SystemExit(1)
    return None


def _arguments(words: list[str]) -> dict[str, str]:
    arguments: dict[str, str] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals or name in arguments:
            fault = f"{name} is given twice" if equals else f"{word} is not parameter=value"
            raise click.UsageError(f"{output.inert(fault)}.")
        arguments[name] = value
    return arguments


def _listing(store: Store) -> declared.Listing:
    offers, problems = actions.catalogue(store)
    entries = [
        declared.entry(
            action,
            parameters=[present({"name": n, "description": d}) for n, d in parameters.items()],
            hook=hook,
        )
        for action, parameters, hook in offers
    ]
    return entries, problems


def _show(acted: Acted, *, dry_run: bool, as_json: bool) -> None:
    if as_json:
        fields = {
            "dryRun": dry_run,
            "action": acted.name,
            "rows": [record(row) for row in acted.rows],
            "unchanged": [str(claim) for claim in acted.unchanged],
            "hook": acted.hook and present(acted.hook._asdict()),
        }
        output.as_json(output.versioned("act", **present(fields)))
        return
    appended.show(acted.rows, everything=True)
    for claim in acted.unchanged:
        output.say(f"= {claim.body()}", dim=True)
    added = f"{'would add' if dry_run else 'added'} {output.count(len(acted.rows), 'row')}"
    output.say(added if acted.rows else "nothing changed")
    if acted.hook:
        declared.show_hook(acted.hook)
        if acted.hook.failure:
            output.note("  hint: the rows are written; repeating the action will not run the hook")
