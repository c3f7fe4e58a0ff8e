import click

from cave_git.app.records import present
from cave_git.cli import options, output
from cave_git.git.repository import Repository
from cave_git.setup.doctor import examine


@click.command()
@click.option("--audit", is_flag=True, help="Also compare the scratch store with a fresh build.")
@options.as_json
def command(audit: bool, as_json: bool) -> None:
    """Check this clone's merge driver, attributes, hooks and scratch store.

    Changes nothing, and says how to mend each fault. For the claims themselves, see status.
    """
    checks = examine(Repository.find(), thorough=audit)
    if as_json:
        shown = [
            present(check._asdict() | {"problems": [*map(output.problem_json, check.problems)]})
            for check in checks
        ]
        output.as_json(output.versioned("doctor", checks=shown))
    else:
        for name, problems, remark in checks:
            line = f"{'FAIL' if problems else 'ok':<4}  {name}{f' ({remark})' if remark else ''}"
            output.say(line, fg="red" if problems else "green")
            for problem in problems:
                output.say(f"      {problem}")
            for hint in dict.fromkeys(problem.hint for problem in problems if problem.hint):
                output.say(f"      hint: {hint}", dim=True)
    if any(check.problems for check in checks):
        raise SystemExit(1)
