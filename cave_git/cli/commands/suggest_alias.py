from functools import partial

import click

from cave_git.app.records import Json, record
from cave_git.cli import appended, options, output
from cave_git.engine import programs
from cave_git.engine.discovery import agent_filter, suggestions
from cave_git.engine.discovery.suggestions import Suggestion
from cave_git.language.sensitivity import Level
from cave_git.store.store import Source, Store


@click.command()
@click.option(
    "--min",
    "threshold",
    metavar="SCORE",
    type=click.FloatRange(0, 1),
    default=suggestions.THRESHOLD,
    show_default=True,
    help="Drop pairs that score less than this, from 0 to 1.",
)
@click.option("--limit", type=click.IntRange(1), help="Keep only this many of the best pairs.")
@click.option(
    "--agent",
    metavar="COMMAND",
    help="A judge: it gets a prompt on stdin and in {prompt-file}, and names the true pairs.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    default=programs.TIMEOUT,
    show_default=True,
    help="Stop the judge after this long.",
)
@click.option("--write", is_flag=True, help="Append the suggestions, for review.")
@options.ceiling
@options.reads
@options.dry_run
@options.as_json
def command(
    source: Source,
    threshold: float,
    limit: int | None,
    agent: str | None,
    timeout: float,
    write: bool,
    ceiling: Level,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Propose ALIAS claims for names that seem to be one entity.

    They are printed as CAVE text, to edit and give to `cave-git add`. A pair that was ever
    merged, parted or rejected is never proposed again.
    """
    if write and click.get_current_context().params["rev"]:
        raise click.UsageError("--write appends to the work tree, so it cannot go with --rev.")

    def find(store: Store) -> tuple[list[Suggestion], str]:
        found = suggestions.suggest(store, threshold=threshold, ceiling=ceiling)
        return found, agent_filter.prompt(
            store.narrowed(ceiling=ceiling), found[:limit]
        ) if agent else ""

    found, prompt = source.read(find)
    best = kept = found[:limit]
    if agent and best:  # between the read and the write, so that it holds no lock
        kept = agent_filter.confirmed(best, prompt, agent=agent, timeout=timeout)
    append = partial(suggestions.write, suggestions=kept)
    rows = source.write(append, dry_run=dry_run) if write and kept else []
    if as_json:
        fields = {"total": len(found), "suggestions": list(map(_suggestion_json, kept))}
        written = {"dryRun": dry_run, "rows": list(map(record, rows))}
        output.as_json(output.versioned("suggest-alias", **fields, **written))
        return
    if write:
        appended.show(rows, everything=dry_run)
        output.say(f"{'would add' if dry_run else 'added'} {output.count(len(rows), 'row')}")
    elif kept:
        output.say("\n".join(str(suggestion.claim) for suggestion in kept))
    if not found:
        output.note("no suggestions")
    if len(best) < len(found):
        output.note(f"note: stopped after the best {len(best):,} of {len(found):,} suggestions")
    if agent and best:
        output.note(f"note: the judge kept {len(kept):,} of {len(best):,}")


def _suggestion_json(suggestion: Suggestion) -> Json:
    return {
        "entity": suggestion.entity,
        "canonical": suggestion.canonical,
        "score": suggestion.score,
        "confidence": suggestion.claim.conf,
        "signals": [signal._asdict() for signal in suggestion.signals],
        "line": str(suggestion.claim),
    }
