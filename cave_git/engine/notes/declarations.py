"""Notes a declaration that comes after its verb was already in use."""

from collections.abc import Iterator, Sequence

from cave_git.errors import Problem, note
from cave_git.language.vocabulary import is_declaration
from cave_git.store.store import Store
from cave_git.text.graph import Row


def late(store: Store, rows: Sequence[Row]) -> Iterator[tuple[str, Problem]]:
    for id, claim, _ in rows:
        respells = is_declaration(claim) and claim.object in store.vocabulary.respelled
        if respells and store.has(verb=claim.object, before=id, among="believed"):
            message = (
                f"earlier {claim.object} rows are not converted:"
                f" a query for {claim.object} misses them, and they cannot be retracted"
            )
            hint = "before you commit, delete this row, retract those, and add them after it"
            yield id, note(message, hint, code="late-declaration")
