import sys
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Any

import click

from cave_git import files
from cave_git.app.records import Json, records
from cave_git.cli import options, output
from cave_git.errors import CaveError, Problem
from cave_git.git.knowledge import Knowledge
from cave_git.history.blame import Commit, blame
from cave_git.language.sensitivity import Level
from cave_git.render.report.render import Blame, Options, Report, render
from cave_git.store.store import Source, Store
from cave_git.text.graph import Row


@click.command()
@click.argument("templates", metavar="[TEMPLATE]...", nargs=-1, type=click.Path(allow_dash=True))
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if --out is out of date.")
@click.option("--no-commits", is_flag=True, help="Leave commits out of the citations.")
@click.option("--aliases", is_flag=True, help="Let a name match its aliases.")
@click.option("--resolve", is_flag=True, help="Where sources disagree, match only the winner.")
@click.option("--as-of", metavar="TIME|ID", help="Answer from what was recorded by then.")
@click.option("--at", metavar="TIME", help="Match only claims that hold at this time.")
@options.ceiling
@options.out
@options.reads
@options.as_json
def command(
    source: Source,
    templates: list[str],
    check: bool,
    no_commits: bool,
    ceiling: Level,
    out: Path | None,
    as_json: bool,
    **how: Any,
) -> None:
    """Fill Markdown templates with beliefs, each cited in a footnote.

    A fenced cave-q block is repeated for each match, and `cave-q: api HAS owner: ?team` becomes
    one value. Reads standard input if no template is named.

    \b
    cave-git report services.tmpl.md --out services.md
    cave-git report services.tmpl.md --out services.md --check
    """
    if check and not out:
        raise click.UsageError("--check needs --out: the file to compare.")
    if not templates and sys.stdin.isatty():
        raise click.UsageError("Name a template, or pipe one in.")
    inputs = options.read_files(templates or ["-"])
    options.protect(source, out)
    if out and out.exists() and any(out.samefile(name) for name in templates if name != "-"):
        raise CaveError(f"{out} is the template", "choose another file for --out")
    knowledge = source if isinstance(source, Knowledge) and not no_commits else None

    def fill(store: Store) -> tuple[Report, dict[str, Json]]:
        commits = _blaming(knowledge, store) if knowledge else None
        report = render(store.narrowed(ceiling=ceiling), inputs, Options(**how), commits)
        return report, records(store, (c.row for c in report.citations)) if as_json else {}

    report, by_id = source.read(fill)
    problems = report.problems or (_outdated(out, report.text) if out and check else [])
    if out and not check and not problems:
        out.parent.mkdir(parents=True, exist_ok=True)
        files.replace(out, report.text.encode())
    if as_json:
        output.as_json(_json(report, by_id, problems))
    elif not out:
        output.data(report.text.encode())
    elif not problems:
        done = f"{out} is up to date" if check else f"wrote {out}"
        output.say(f"{done}: {output.count(len(report.citations), 'citation')}")
    output.problems(problems)
    if out and report.problems and not check:
        output.note(f"{out} was not written")
    elif out and knowledge and not all(citation.commit for citation in report.citations):
        output.note("note: some cited rows are not committed; commit them, and run this again")
    if problems:
        raise SystemExit(1)


def _blaming(knowledge: Knowledge, store: Store) -> Blame:
    def commits(rows: Iterable[Row]) -> dict[str, Commit]:
        found = blame(knowledge.repository, knowledge.version(), rows, store.vocabulary)
        if any(commit.boundary for commit in found.values()):
            raise CaveError(
                "this clone is shallow, so it cannot tell which commit brought a cited row",
                "run: git fetch --unshallow, or use --no-commits",
            )
        return found

    return commits


def _outdated(out: Path, text: str) -> list[Problem]:
    hint = "run this again without --check"
    if not out.exists():
        return [Problem("no such file", hint).at(str(out), 0)]
    pairs = zip_longest(out.read_text("utf-8-sig", "replace").split("\n"), text.split("\n"))
    for line, (held, wanted) in enumerate(pairs, 1):
        if held != wanted:
            message = "out of date; this line would now be:" if wanted else "out of date"
            return [Problem(message, hint).at(str(out), line, wanted)]
    return []


def _json(report: Report, by_id: dict[str, Json], problems: list[Problem]) -> dict[str, object]:
    citations = [
        {"label": label, "row": by_id[row.id], "commit": commit and commit._asdict()}
        for label, row, commit in report.citations
    ]
    shown = [output.problem_json(problem) for problem in problems]
    return output.versioned("report", text=report.text, citations=citations, problems=shown)
