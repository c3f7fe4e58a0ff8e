import click

from cave_git.app.records import record
from cave_git.cli import appended, findings, options, output
from cave_git.gate.status import status
from cave_git.git.pathspecs import pasteable
from cave_git.git.repository import Repository
from cave_git.setup import installation


@click.command()
@options.as_json
def command(as_json: bool) -> None:
    """Show the uncommitted claims, and whether the gate would pass with all of them staged."""
    repository = Repository.find()
    changes, unstaged, found = status(repository)
    unstaged = sorted({*unstaged, *installation.unstaged(repository)})
    added = changes.added if changes else []
    if as_json:
        rows = [record(row) for row in added]
        fields = {"added": rows, "unstaged": unstaged, "findings": findings.as_json(found)}
        output.as_json(output.versioned("status", **fields))
    else:
        if changes is not None:
            output.say(
                output.count(len(added), "uncommitted row") if added else "no uncommitted rows"
            )
        appended.show(added)
        if unstaged:
            output.say(f"not staged; run: git add {pasteable(repository, unstaged)}")
        output.problems((finding.problem for finding in found), err=False)
        output.say(f"the gate would {'fail' if found else 'pass'}", fg="red" if found else "green")
        if installation.install(repository):
            output.note("note: this clone is not fully set up; run: cave-git init")
    if found:
        raise SystemExit(1)
