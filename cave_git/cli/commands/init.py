import click

from cave_git.cli import options, output
from cave_git.git import settings
from cave_git.git.pathspecs import pasteable
from cave_git.git.repository import Repository
from cave_git.setup import installation


@click.command()
@click.option(
    "--layout",
    type=click.Choice(settings.LAYOUTS),
    help="Where new rows go: knowledge.cave, or segments, which merge without the driver.",
)
@click.option("--uninstall", is_flag=True, help="Remove all of it again. Claims are kept.")
@click.option("--textconv", is_flag=True, help="Also have `git diff` show claims without ids.")
@options.dry_run
@options.as_json
def command(
    layout: str | None, uninstall: bool, textconv: bool, dry_run: bool, as_json: bool
) -> None:
    """Set this clone up: the file, the merge driver and the hooks.

    Run it once in every clone, because git copies neither config nor hooks. It is safe to run
    again, and existing hooks keep working. In a bare repository, it sets up the gate on pushes.
    """
    if layout and uninstall:
        raise click.UsageError("--layout and --uninstall exclude each other.")
    repository = Repository.find()
    steps = (
        installation.uninstall(repository)
        if uninstall
        else installation.install(repository, textconv)
    )
    steps += installation.switch_layout(repository, layout) if layout else []
    if not dry_run:
        for step in steps:
            step.take()
    if as_json:
        done = [step.description for step in steps]
        output.as_json(output.versioned("init", dryRun=dry_run, steps=done))
        return
    for step in steps:
        output.say(f"would {step.description}" if dry_run else step.description)
    if not steps:
        output.say("nothing to remove" if uninstall else "already set up")
    elif repository.has_work_tree and not (uninstall or dry_run):
        if unstaged := installation.unstaged(repository):
            output.say(f"to share this, run: git add {pasteable(repository, unstaged)}", bold=True)
        output.say("ready; try: cave-git add -c 'api HAS owner: team-red'", dim=True)
