import click

from cave_git.cli import findings, options, output
from cave_git.git.gate import judge
from cave_git.git.repository import Repository


@click.command()
@click.option("-q", "--quiet", is_flag=True, help="Print nothing when the gate passes.")
@options.as_json
def command(quiet: bool, as_json: bool) -> None:
    """Judge what is staged: its syntax, layout, history and shapes.

    The hooks run this. It compares with HEAD, and in a merge with every parent. It changes
    nothing.
    """
    repository = Repository.find()
    found = judge(repository, repository.staged(), repository.parents())
    if as_json:
        output.as_json(output.versioned("gate", findings=findings.as_json(found)))
    elif found:
        output.problems(finding.problem for finding in found)
        output.note(f"cave-git gate: {output.count(len(found), 'finding')}; mend, then git add")
    elif not quiet:
        output.say("the gate passes", fg="green")
    if found:
        raise SystemExit(1)
