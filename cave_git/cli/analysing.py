"""Runs one graph algorithm as a command: projects, analyses, shows the answer, records the run."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import click

from cave_git import extras, progress
from cave_git.app.records import Json, camel_case
from cave_git.cli import interpreting, options, output
from cave_git.git.knowledge import Knowledge
from cave_git.interpret import runs
from cave_git.interpret.network import DIRECTIONS, MAX_SIZE, Network
from cave_git.interpret.policy import Policy
from cave_git.interpret.projection import project
from cave_git.language import ids
from cave_git.language.values import parse_percent
from cave_git.store.store import Source

_SHOWN = 25


class Answer(NamedTuple):
    """Each result as a line and as JSON. They are made as they are needed, and may be many."""

    results: Iterable[tuple[str, Json]]
    otherwise: str  # what to say if there is none
    summary: Json | None = None
    remark: str | None = None  # the summary, for people


def _confidence(_context: object, _option: object, text: str) -> float:
    try:
        confidence = parse_percent(text[:-1]) if text.endswith("%") else float(text)
    except ValueError:
        confidence = -1
    if not 0 <= confidence <= 1:
        raise click.BadParameter(f"{text} is not a confidence. Write it as 70% or 0.7.")
    return confidence


def analyses(
    direction: str, *, turns: bool = True
) -> Callable[[Callable[..., Answer]], options.Command]:
    """Makes a command of a function that takes a network and the algorithm's own parameters."""
    directions = click.option(
        "--direction",
        type=click.Choice(DIRECTIONS),
        default=direction,
        show_default=True,
        help="Follow claims from subject to object (out), the other way, or both.",
    )

    def decorate(algorithm: Callable[..., Answer]) -> options.Command:
        @click.option("--verb", "verbs", multiple=True, help="Follow only this verb. Repeatable.")
        @click.option(
            "--min-conf",
            "min_confidence",
            metavar="CONFIDENCE",
            default="0%",
            callback=_confidence,
            help="Follow only claims at least this confident, as in 70%.",
        )
        @click.option(
            "--limit",
            type=click.IntRange(1),
            help=f"Show this many results.  [default: {_SHOWN}, or with --json all]",
        )
        @click.option(
            "--max-size",
            type=click.IntRange(1),
            default=MAX_SIZE,
            show_default=True,
            help="Refuse more claims and entities than this, before loading them.",
        )
        @click.option("--record", is_flag=True, help="Append a claim that this run was made.")
        @options.dry_run
        @interpreting.projects
        @options.as_json
        @functools.wraps(algorithm)
        def command(**given: Any) -> None:
            _run(algorithm, **{"direction": direction, **given})

        return directions(command) if turns else command

    return decorate


def _run(
    algorithm: Callable[..., Answer],
    *,
    source: Source,
    policy: Policy,
    verbs: list[str],
    min_confidence: float,
    direction: str,
    limit: int | None,
    max_size: int,
    record: bool,
    dry_run: bool,
    as_json: bool,
    **own: object,
) -> None:
    extras.need("graph", "igraph")
    projection = source.read(lambda store: project(store, policy, max_size))
    links: Json = {"verbs": sorted(set(verbs)), "min_confidence": min_confidence}
    links["direction"] = direction
    with progress.stage("analysing"):
        answer = algorithm(Network(projection, **links), **own)
        results = iter(answer.results)
        shown = list(islice(results, limit or (None if as_json else _SHOWN)))
        more = next(results, None) is not None
    parameters = camel_case(dict(sorted((own | links).items())))
    run = runs.Run(algorithm.__name__, parameters, policy, projection.fingerprint)
    recorded = _record(source, run, dry_run=dry_run) if record else None
    if as_json:
        found = {"results": [item for _, item in shown], "more": more, **(answer.summary or {})}
        output.as_json(output.versioned("graph", **run.document(), **found, run=recorded))
        return
    output.say("\n".join(line for line, _ in shown) or answer.otherwise, err=not shown)
    if more:
        output.note(f"note: stopped after {output.count(len(shown), 'result')}; see --limit")
    if shown and answer.remark:
        output.note(answer.remark)
    interpreting.provenance(policy, projection.fingerprint)
    if recorded:
        deed = "would record" if dry_run else "recorded"
        id = ids.short(recorded["id"])
        output.note(
            f"{deed} the run as [{id}]" if recorded["new"] else f"recorded before as [{id}]"
        )


def _record(source: Source, run: runs.Run, *, dry_run: bool) -> Json:
    """A run on an old revision is recorded in the work tree, like any other."""
    if isinstance(source, Knowledge):
        source = replace(source, revision=None)
    row, new = source.write(lambda store: runs.record(store, run), dry_run=dry_run)
    return {"id": row.id, "new": new, "dryRun": dry_run}
