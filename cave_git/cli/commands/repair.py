import click

from cave_git.app.records import present, record
from cave_git.cli import findings, options, output
from cave_git.cli.appended import labelled
from cave_git.gate.status import status
from cave_git.git.pathspecs import pasteable
from cave_git.git.repository import Repository
from cave_git.repair.plan import Action
from cave_git.repair.work_tree import Repaired, repair

_LISTED = 20  # rows of each action


@click.command()
@click.option(
    "--from",
    "revisions",
    metavar="REV",
    multiple=True,
    help="Also bring back what this commit has, to mend damage that is committed. Repeatable.",
)
@click.option("--no-retract", is_flag=True, help="Bring deleted rows back, and still believe them.")
@options.dry_run
@options.as_json
def command(revisions: list[str], no_retract: bool, dry_run: bool, as_json: bool) -> None:
    """Mend a merge conflict or hand edits in the work tree, and lose nothing.

    Every committed row comes back as it was. An edit is appended as an update, and a deleted row
    is retracted. Nothing is staged. Exits 1 if the gate would still refuse the result.
    """
    repository = Repository.find()
    result = repair(repository, revisions=revisions, retract=not no_retract, dry_run=dry_run)
    remaining = [] if dry_run else status(repository).findings
    if as_json:
        mended = result.mended
        fields = {
            "dryRun": dry_run,
            "files": sorted(mended.files),
            "conflicts": sorted({*mended.conflicted, *result.unmerged}),
            "steps": [present(step._asdict() | {"row": record(step.row)}) for step in mended.steps],
            "problems": [output.problem_json(note) for note in mended.notes],
            "findings": findings.as_json(remaining),
        }
        output.as_json(output.versioned("repair", **fields))
    else:
        _report(repository, result, dry_run=dry_run)
        if remaining:
            output.note("the gate would still fail:")
            output.problems(finding.problem for finding in remaining)
    if remaining:
        raise SystemExit(1)


def _report(repository: Repository, result: Repaired, *, dry_run: bool) -> None:
    mended = result.mended
    output.problems(mended.notes)
    for path in mended.conflicted:
        output.say(f"{'merged':<10} both sides of {path}")
    for action in Action:
        rows = [step.row for step in mended.steps if step.action == action]
        for row in rows if dry_run else rows[:_LISTED]:
            output.say(f"{action:<10} {labelled(row)}")
        if not dry_run and len(rows) > _LISTED:
            output.say(f"{action:<10} … and {len(rows) - _LISTED:,} more")
    paths = pasteable(repository, [*mended.files, *result.unmerged])
    if not paths:
        output.say("nothing to repair")
    elif dry_run:
        output.say(f"would repair {paths}")
    else:
        output.say(f"{'repaired' if mended.files else 'in order'}; run: git add {paths}")
