"""Notes where a sensitivity label does less than it seems to, or hides more."""

from collections.abc import Iterator, Sequence

from cave_git.errors import Problem, note
from cave_git.language.claim import CONDITION
from cave_git.language.sensitivity import UNLABELLED, is_labelled, level_of
from cave_git.language.vocabulary import is_declaration
from cave_git.store.store import Store
from cave_git.text.graph import Graph, Row


def surprising(store: Store, rows: Sequence[Row]) -> Iterator[tuple[str, Problem]]:
    """A level that is inherited from above the writer's ceiling is not told."""
    levels = store.labels.levels()
    raised = [row for row in rows if levels.get(row.id, UNLABELLED) > UNLABELLED]
    if not raised:
        return
    homes = Graph(edges=store.unrestricted().edges(children=[row.id for row in raised])).homes()
    for row in raised:
        level, home = levels[row.id], homes.get(row.id)
        if level > max(store.ceiling, level_of(row.claim.tags)):
            continue
        is_inherited = home is not None and store.level(home.parent) == level
        if home and home.role == CONDITION:
            if not is_inherited:
                message = f"this condition is {level}, so its claim is published without it"
                hint = f"label the claim #sensitivity:{level} too"
                yield row.id, note(message, hint, code="label-on-condition")
        elif is_declaration(row.claim):
            message = "a label hides this declaration, but not its verbs in the rows that use them"
            yield row.id, note(message, "label those rows too", code="label-on-verb")
        elif not is_labelled(row.claim):
            yield from _inherited(store, row, from_parent=is_inherited)


def _inherited(store: Store, row: Row, *, from_parent: bool) -> Iterator[tuple[str, Problem]]:
    level = store.level(row.id)
    earlier = store.rows(key=row.claim.key, before=row.id, among="stated", order="newest", limit=1)
    if (before := next(earlier, None)) is None:
        return
    if store.level(before.id) < level and from_parent:
        message = f"this is {level} like the claim above it, and replaces a row that was not"
        hint = "to keep publishing it, add it again on its own, with the label that it should have"
        yield row.id, note(message, hint, code="label-hides-series")
    elif store.level(before.id) == level and not from_parent:
        message = f"this has no label, so it is {level} like the row that it replaces"
        hint = "to publish it, add it with #sensitivity:internal"
        yield row.id, note(message, hint, code="label-inherited")
