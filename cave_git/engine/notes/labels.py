"""Notes where a sensitivity label does less than it seems to, or hides more."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from cave_git.errors import Problem, note
from cave_git.language.claim import CONDITION
from cave_git.language.sensitivity import UNLABELLED, is_labelled, level_of
from cave_git.language.vocabulary import is_declaration
from cave_git.store.store import Store
from cave_git.text.graph import Graph, Row


def surprising(store: Store, rows: Sequence[Row]) -> Iterator[tuple[str, Problem]]:
    """A writer is not told of a level that a row inherits from above the writer's ceiling."""
    levels = store.labels.levels()
    raised = [row for row in rows if levels.get(row.id, UNLABELLED) > UNLABELLED]
    if not raised:
        return
    homes = Graph(edges=store.unrestricted().edges(children=[row.id for row in raised])).homes()
    yield from _labelled_too_late(store, raised)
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


def _labelled_too_late(store: Store, raised: list[Row]) -> Iterator[tuple[str, Problem]]:
    """Note a label on a belief that an earlier row has stated already, at a lower level."""
    labelled = [row for row in raised if row.claim.conf and level_of(row.claim.tags) > UNLABELLED]
    if not labelled:
        return
    earlier = defaultdict(list)
    for old in store.rows(key={row.claim.key for row in labelled}, among="stated"):
        earlier[old.claim.key, old.claim.value].append(old.id)
    for row in labelled:
        before = [id for id in earlier[row.claim.key, row.claim.value] if id < row.id]
        if any(store.level(id) < level_of(row.claim.tags) for id in before):
            message = "an earlier row says the same without this label, and history still shows it"
            hint = "publish only current beliefs, or treat the claim as known"
            cli_hint = "export --current leaves that row out; a log, a review or a page may not"
            yield row.id, note(message, hint, cli_hint=cli_hint, code="label-too-late")


def _inherited(store: Store, row: Row, *, from_parent: bool) -> Iterator[tuple[str, Problem]]:
    """Note a row without a label that is hidden, if it replaces another."""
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
