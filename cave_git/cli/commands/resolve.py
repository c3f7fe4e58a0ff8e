import math

import click

from cave_git.app.records import Json, present, records
from cave_git.cli import options, output
from cave_git.cli.appended import labelled
from cave_git.engine.query.answers import boundary
from cave_git.engine.resolution import fusion
from cave_git.engine.resolution.fusion import Fused
from cave_git.engine.resolution.resolver import Resolver
from cave_git.engine.resolution.source_policy import ROOT, Candidate, Policy
from cave_git.errors import CaveError
from cave_git.language import ids
from cave_git.language.lexical import as_term
from cave_git.language.values import percent, plain
from cave_git.store.store import Source, Store


@click.command()
@click.argument("entities", metavar="[ENTITY]...", nargs=-1)
@click.option("--policy", "only_policy", is_flag=True, help="Show how the sources rank instead.")
@click.option("--aliases", is_flag=True, help="Let claims about an entity's other names compete.")
@click.option("--as-of", metavar="TIME|ID", help="Answer from what was recorded by then.")
@options.reads
@options.as_json
def command(
    source: Source,
    entities: list[str],
    only_policy: bool,
    aliases: bool,
    as_of: str | None,
    as_json: bool,
) -> None:
    """Show the facts that several sources speak of, and whose claim wins.

    The higher class of source wins, then the higher confidence times reliability, then the
    later claim. Estimates with a +/- are also fused into one. Nothing is written.
    """
    if only_policy and entities:
        raise click.UsageError("--policy takes no entities.")

    def answer(whole: Store) -> tuple[Policy, list[list[Candidate]], dict[str, Json]]:
        store = whole if as_of is None else whole.narrowed(as_of=boundary(as_of, whole))
        resolver = Resolver(store, aliases=aliases)
        contested = [] if only_policy else resolver.contested([*map(as_term, entities)])
        rows = [*resolver.policy.ignored, *(c.row for ranked in contested for c in ranked)]
        return resolver.policy, contested, records(store, rows if as_json else [])

    policy, contested, by_id = source.read(answer)
    if as_json:
        fields = {
            "policy": _policy_json(policy),
            "ignored": [by_id[row.id] for row in policy.ignored],
            "contested": None if only_policy else [_contest_json(c, by_id) for c in contested],
        }
        output.as_json(output.versioned("resolve", **present(fields)))
        return
    if only_policy:
        _show_policy(policy)
    for ranked in contested:
        _show_contest(ranked)
    if not only_policy:
        output.note(output.count(len(contested), "contested fact"))
    for row in policy.ignored:
        wanted = "a number" if row.claim.attribute == "precedence" else "from 0% to 100%"
        output.note(f"note: {labelled(row)} is ignored: the value must be {wanted}")


def _fused(ranked: list[Candidate]) -> Fused | CaveError | None:
    estimates = [c.row for c in ranked if fusion.is_estimate(c.row.claim)]
    try:
        return fusion.fuse(estimates) if len(estimates) > 1 else None
    except CaveError as error:
        return error


def _show_contest(ranked: list[Candidate]) -> None:
    for place, (precedence, effective, row) in enumerate(ranked):
        line = f"{labelled(row)}  (class {plain(precedence)}, {percent(effective)})"
        output.say(f"{'loses' if place else 'wins '} {line}", bold=not place)
    match _fused(ranked):
        case Fused(mean, sigma, unit, rows):
            places = 2 - math.floor(math.log10(sigma))  # three digits of σ
            value, spread = (
                f"{plain(round(n, places))} {unit or ''}".strip() for n in (mean, sigma)
            )
            output.say(f"fused {value} +/- {spread} (1σ), from {len(rows)} estimates")
        case CaveError() as error:
            output.say(f"not fused: {error.message}; {error.hint}")
    output.say()


def _contest_json(ranked: list[Candidate], by_id: dict[str, Json]) -> Json:
    candidates = [
        {"class": precedence, "effective": effective, "claim": by_id[row.id]}
        for precedence, effective, row in ranked
    ]
    match _fused(ranked):
        case Fused(mean, sigma, unit, rows):
            fused = {"mean": mean, "sigma": sigma, "unit": unit, "ids": [row.id for row in rows]}
            return {"candidates": candidates, "fused": present(fused)}
        case CaveError() as error:
            return {"candidates": candidates, "notFused": error.message}
    return {"candidates": candidates}


def _policy_json(policy: Policy) -> list[Json]:
    return [
        {"prefix": prefix, **{dimension: setting.value for dimension, setting in settings.items()}}
        for prefix, settings in policy.by_prefix().items()
    ]


def _show_policy(policy: Policy) -> None:
    for prefix, settings in policy.by_prefix().items():
        for dimension, (value, row) in settings.items():
            shown = plain(value) if dimension == "precedence" else percent(value)
            origin = f"[{ids.short(row.id)}]" if row else "[built in]"
            output.say(f"{origin} {ROOT}{prefix and '/'}{prefix} HAS {dimension}: {shown}")
