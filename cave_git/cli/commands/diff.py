import click

from cave_git.cli import options, output
from cave_git.cli.appended import labelled
from cave_git.engine.records import record
from cave_git.git import changes
from cave_git.git.repository import Repository


@click.command()
@click.argument("revisions", metavar="[A | A B | A..B | A...B]", nargs=-1)
@options.as_json
def command(revisions: list[str], as_json: bool) -> None:
    """List the rows that one version has and another lacks.

    With no revision, compares the work tree with HEAD. A...B shows what B added since it
    branched from A.
    """
    if len(revisions) > 2:
        raise click.UsageError("Give at most two revisions.")
    repository = Repository.find()
    found = changes.compare(repository, *changes.endpoints(repository, *revisions))
    if as_json:
        fields = {
            "added": [record(row) for row in found.added],
            "removed": [record(row) for row in found.removed],
            "edited": [{"old": record(old), "new": record(new)} for old, new in found.edited],
        }
        output.as_json(output.versioned("diff", **fields))
        return
    for row in [*found.removed, *(old for old, _ in found.edited)]:
        output.say(f"- {labelled(row)}", fg="red")
    for row in [*(new for _, new in found.edited), *found.added]:
        output.say(f"+ {labelled(row)}", fg="green")
    output.say(output.count(len(found.added), "new row") if found else "no changes")
