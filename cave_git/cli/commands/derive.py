import os
from typing import Any

import click

from cave_git.app.records import Json, records
from cave_git.cli import appended, declared, options, output
from cave_git.engine.append import Appended
from cave_git.engine.rules.declarations import RULE
from cave_git.engine.rules.derive import Derivation, Options, derive, pending
from cave_git.engine.rules.rulebook import Rulebook
from cave_git.language.values import parse_value
from cave_git.store.store import Source, Store
from cave_git.text.intake import Input

_DEFAULTS = Options()


def _confidence(_context: click.Context, _option: click.Parameter, text: str) -> float:
    value = parse_value(text)
    conf = -1 if value.num is None else {None: value.num, "%": value.num / 100}.get(value.unit, -1)
    if not 0 <= conf <= 1:
        raise click.BadParameter("write it like 0.2 or 20%.")
    return round(conf, 12)


@click.command()
@click.argument("files", nargs=-1, type=click.Path(allow_dash=True))
@click.option("-c", "--rule", "inline", multiple=True, help="A rule, inline. Repeatable.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if conclusions are out of date.")
@click.option("--list", "listing", is_flag=True, help="Show the rules in force.")
@click.option("--retract", metavar="RULE", help="Withdraw this rule and its conclusions.")
@click.option("--full", is_flag=True, help="Evaluate every rule, even if its rows are unchanged.")
@declared.aliases
@click.option(
    "--min-conf",
    metavar="CONF",
    default=f"{_DEFAULTS.min_conf:.0%}",
    show_default=True,
    callback=_confidence,
    help="Draw no conclusion below this confidence.",
)
@click.option(
    "--max-passes",
    type=click.IntRange(1),
    default=_DEFAULTS.max_passes,
    show_default=True,
    help="Refuse a chain of more conclusions than this.",
)
@click.option(
    "--max-rows",
    type=click.IntRange(1),
    default=_DEFAULTS.max_rows,
    show_default=True,
    help="Refuse to work out more conclusions than this.",
)
@options.reads
@options.dry_run
@options.as_json
def command(
    source: Source,
    files: list[str],
    inline: list[str],
    check: bool,
    listing: bool,
    retract: str | None,
    dry_run: bool,
    as_json: bool,
    **how: Any,
) -> None:
    """Append what the rules conclude, and retract what they no longer do.

    Rules in FILES, or given with -c, are declared first, and stay in force.

    \b
    cave-git derive -c '?a NEEDS ?b, ?b IS down => ?a IS degraded'
    cave-git derive
    """
    declared.one_of(FILES=files or inline, check=check, list=listing, retract=retract is not None)
    if listing:
        return declared.show(source, RULE, _listing, as_json)
    if retract is not None:
        return appended.run(
            source, lambda store: Rulebook(store).retract(retract), dry_run=dry_run, as_json=as_json
        )
    inputs = options.read_files(files)
    if inline:
        inputs.append(Input("-c", os.fsencode("\n".join(inline))))

    def work(store: Store) -> tuple[Appended, Derivation, dict[str, Json]]:
        new = _declare(store, inputs)
        result = (pending if check else derive)(store, Options(**how))
        return new, result, records(store, new.rows + result.rows) if as_json else {}

    new, result, by_id = source.read(work) if check else source.write(work, dry_run=dry_run)
    if as_json:
        fields = {
            "dryRun": dry_run or check,
            "rules": result.rules,
            "declared": [by_id[row.id] for row in new.rows],
            "concluded": [by_id[row.id] for row in result.rows if row.claim.conf > 0],
            "retracted": [by_id[row.id] for row in result.rows if row.claim.conf == 0],
            "problems": [output.problem_json(problem) for problem in new.notes + result.problems],
        }
        output.as_json(output.versioned("derive", **fields))
    else:
        output.problems(new.notes + result.problems)
        _show(new, result, dry_run=dry_run, check=check)
    if result.problems or (check and result.rows):
        raise SystemExit(1)
    return None


def _declare(store: Store, inputs: list[Input]) -> Appended:
    if not inputs:
        return Appended([], 0, [])
    from cave_git.engine.rules import declaration_files

    return declaration_files.declare(store, RULE, inputs)


def _listing(store: Store) -> declared.Listing:
    book = Rulebook(store)
    entries = [declared.entry(rule, conclusions=len(book.held([rule.name]))) for rule in book.rules]
    return entries, book.problems


def _show(new: Appended, result: Derivation, *, dry_run: bool, check: bool) -> None:
    appended.show(new.rows + result.rows, everything=dry_run)
    retracted = sum(row.claim.conf == 0 for row in result.rows)
    drawn = output.count(len(result.rows) - retracted, "conclusion")
    if not result.rows:
        output.say("conclusions are up to date" if result.rules else "no rules are in force")
    elif dry_run or check:
        output.say(f"would add {drawn} and retract {retracted:,}")
    else:
        output.say(f"added {drawn} and retracted {retracted:,}")
    if check and result.rows:
        output.note("conclusions are out of date; run: cave-git derive")
