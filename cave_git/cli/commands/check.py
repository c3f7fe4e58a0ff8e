import click

from cave_git.app.health_json import health_json
from cave_git.cli import options, output
from cave_git.cli.appended import labelled
from cave_git.engine.shapes import health
from cave_git.engine.shapes.health import Health, Listing
from cave_git.errors import Problem, Severity
from cave_git.store.store import Source, Store

_LISTED = 10


@click.command()
@click.option(
    "--stale",
    "stale_days",
    metavar="DAYS",
    type=click.IntRange(0),
    default=health.STALE_DAYS,
    show_default=True,
    help="Call a belief stale when it is older than this.",
)
@options.reads
@options.as_json
def command(source: Source, stale_days: int, as_json: bool) -> None:
    """Check the EXPECTS shapes, and report on the health of the knowledge.

    Violations exit 1. Stale beliefs, uncertain ones and aliases that disagree are only advice.
    """

    def as_document(store: Store) -> dict[str, object]:
        return health_json(store, health.check(store, stale_days=stale_days))

    def for_people(store: Store) -> tuple[Health, list[Problem]]:
        report = health.check(store, stale_days=stale_days, limit=_LISTED)
        memberships = [violation.membership for violation in report.violations]
        places = store.locate(memberships)
        nowhere = ("", 0)
        return report, [
            v.problem().at(*places.get(v.membership, nowhere)) for v in report.violations
        ]

    if as_json:
        document = source.read(as_document)
        output.as_json(output.versioned("check", **document))
        failed = bool(document["violations"])
    else:
        report, problems = source.read(for_people)
        output.problems(problems, err=False)
        _advise(report, stale_days)
        failed = bool(problems)
    if failed:
        raise SystemExit(1)


def _advise(report: Health, stale_days: int) -> None:
    for row, why in report.clashes:
        output.say(f"{labelled(row)} has no effect: {why}", fg="yellow")
    output.problems((f.problem()._replace(severity=Severity.NOTE) for f in report.forks), err=False)
    for disagreement in report.disagreements:
        title = f"{' and '.join(disagreement.entities)} disagree on {disagreement.about}"
        _section(title, Listing(disagreement.rows, len(disagreement.rows)))
    _section("To review (30% to 70%)", report.review)
    _section(f"Older than {output.count(stale_days, 'day')}", report.stale)
    c = report.coverage
    output.say(
        f"{output.count(c.rows, 'row')} in {c.facts:,} series: {c.current:,} asserted,"
        f" {c.negated:,} negated, {c.retracted:,} retracted"
    )
    if c.average_confidence is not None:
        output.say(
            f"confidence: {c.average_confidence:.0%} on average, {c.low_confidence:,} below 30%"
        )
    output.say(
        f"{output.count(c.entities, 'entity', 'entities')}, {c.typed_entities:,} with a type"
    )
    expectations = output.count(c.expectations, "expectation")
    output.say(
        f"{c.satisfied:,} of {output.count(c.checks, 'shape check')} met"
        f" ({expectations}, {output.count(c.instances, 'instance')})",
        fg="red" if report.violations else "green",
    )


def _section(title: str, listing: Listing) -> None:
    if listing.rows:
        output.say(f"{title}:", bold=True)
        for row in listing.rows:
            output.say(f"  {labelled(row)}")
        if more := listing.total - len(listing.rows):
            output.say(f"  … and {more:,} more; --json lists them all")
