import os
import sys
from collections.abc import Iterable

import click

from cave_git.cli import completing, findings, options, output
from cave_git.gate import pushes, ranges, staged
from cave_git.gate.finding import Finding
from cave_git.git.repository import Repository

_HOOKS = {"pre-push": pushes.sent, "pre-receive": pushes.received}


@click.command()
@click.argument("revisions", metavar="[A..B]", required=False, shell_complete=completing.revisions)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="github prints annotations for GitHub Actions.",
)
@click.option(
    "--hook",
    type=click.Choice(list(_HOOKS)),
    help="Judge a push, from the lines that git gives this hook on standard input.",
)
@click.option("-q", "--quiet", is_flag=True, help="Do not say that the gate passes.")
@options.as_json
def command(revisions: str | None, form: str, hook: str | None, quiet: bool, as_json: bool) -> None:
    """Judge what is staged, or commits: their syntax, layout, history and shapes.

    What is staged is compared with HEAD, and in a merge with every parent.

    Given A..B, it judges each commit that B has and A lacks, under the settings of A, and names
    the commit at fault. What a later commit mended is no finding. B alone is all its history.

    The hooks run this. It changes nothing.
    """
    if revisions and hook:
        raise click.UsageError("--hook reads the commits from standard input; leave out A..B.")
    repository = Repository.find()
    found: dict[str | None, list[Finding]] = {}
    commits = None
    if revisions or hook:
        verdicts = {r.ref: ranges.check(repository, r) for r in _asked(repository, revisions, hook)}
        found = {ref: verdict.findings for ref, verdict in verdicts.items()}
        commits = sum(verdict.commits for verdict in verdicts.values())
    else:
        notes, found[None] = staged.check(repository)
        output.problems(notes)
    if as_json or form == "json":
        listed = [item for ref, some in found.items() for item in findings.as_json(some, ref)]
        counted = {} if commits is None else {"commits": commits}
        output.as_json(output.versioned("gate", **counted, findings=listed))
    elif any(found.values()):
        for ref, some in found.items():
            _refuse(some, ref, form)
    elif not quiet:
        judged = "" if commits is None else f" {output.count(commits, 'commit')}"
        output.say(f"the gate passes{judged}", fg="green")
    if any(found.values()):
        raise SystemExit(1)


def _asked(
    repository: Repository, revisions: str | None, hook: str | None
) -> Iterable[ranges.Range]:
    if hook:
        return _HOOKS[hook](repository, os.fsdecode(sys.stdin.buffer.read()).split("\n"))
    return [ranges.parse(repository, revisions or "")]


def _refuse(found: list[Finding], ref: str | None, form: str) -> None:
    if found:
        (findings.annotate if form == "github" else findings.show)(found)
        total = output.count(len(found), "finding") + (f" in the push to {ref}" if ref else "")
        then = "commit" if found[0].commit else "git add"
        output.note(f"cave-git gate: {total}; mend, then {then}")
