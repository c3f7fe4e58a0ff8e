import click

from cave_git.app.records import claim_json
from cave_git.cli import options, output
from cave_git.errors import Severity
from cave_git.language.ids import Minter
from cave_git.language.vocabulary import Vocabulary
from cave_git.text import writer
from cave_git.text.intake import Input, Intake


@click.command()
@options.takes_claims
@click.option("--no-prelude", is_flag=True, help="Start with no standard inverses.")
@options.as_json
def command(
    inputs: list[Input], refuse_from: Severity | None, no_prelude: bool, as_json: bool
) -> None:
    """Check CAVE text, and print it in canonical form.

    It needs no store, and so knows only the verbs that the text declares. To see what a store
    would make of it, use `add --dry-run`.
    """
    intake = Intake(Vocabulary(prelude=not no_prelude), Minter())
    for path, data in inputs:
        intake.take(path, data)
    graph = intake.graph
    problems = sorted(intake.problems, key=lambda problem: (problem.path, problem.line))
    failed = refuse_from is not None and any(p.severity >= refuse_from for p in problems)
    if as_json:
        index = {id: n for n, id in enumerate(graph.rows)}
        claims = [
            {
                "path": intake.places[id][0],
                "line": intake.places[id][1],
                "key": row.claim.key,
                "canonical": str(row.claim),
                "claim": claim_json(row.claim, intake.origins[id].raw),
            }
            for id, row in graph.rows.items()
        ]
        edges = [
            {"parent": index[parent], "role": role, "child": index[child]}
            for parent, role, child in sorted(graph.edges)
        ]
        found = [output.problem_json(problem) for problem in problems]
        output.as_json(output.versioned("parse", claims=claims, edges=edges, problems=found))
    else:
        output.problems(problems)
        if not failed:
            output.data(writer.write_plain(graph))
    if failed:
        raise SystemExit(1)
