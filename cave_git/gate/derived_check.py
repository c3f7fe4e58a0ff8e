"""`derive --check` as a part of the gate, for the setting `require-derived`."""

from collections import defaultdict
from collections.abc import Iterator

from cave_git.engine.rules.derive import pending
from cave_git.engine.rules.rulebook import Rulebook
from cave_git.errors import CaveError, Problem
from cave_git.store.store import Store
from cave_git.text.graph import Row
from cave_git.wording import count


def problems(store: Store) -> Iterator[tuple[Problem, str | None]]:
    """One for each rule that has something to append, with the id of the row that declares it."""
    try:
        derivation = pending(store)
    except CaveError as error:
        yield Problem(f"the rules cannot be checked: {error.message}", error.hint), None
        return
    for problem in derivation.problems:
        yield problem._replace(message=str(problem)), None
    by_rule: dict[str, list[Row]] = defaultdict(list)
    for row in derivation.rows:
        by_rule[next(run for run in row.provenance.runs if run.startswith("rule/"))].append(row)
    declarations = {rule.name: rule.row.id for rule in Rulebook(store).rules}
    for rule, rows in by_rule.items():
        message = f"{rule} has {count(len(rows), 'row')} to append, and require-derived is set"
        problem = Problem(message, "run: cave-git derive", text=rows[0].claim.body())
        yield problem, declarations.get(rule)
