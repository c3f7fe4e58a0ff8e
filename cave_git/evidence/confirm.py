"""States beliefs again, anchored at the lines where their evidence is now.

The lines are part of a claim's key. So when they have changed, the old series is retracted, and
the new row takes over all that was attached to the old one.
"""

from collections.abc import Mapping

from cave_git.engine import append
from cave_git.engine.append import Appended
from cave_git.engine.judgements import carried_over, named
from cave_git.errors import CaveError, InputError, Severity
from cave_git.evidence.anchoring import Anchoring
from cave_git.evidence.beliefs import Checked
from cave_git.evidence.citations import Citation, cite
from cave_git.evidence.files import Files
from cave_git.evidence.states import State
from cave_git.language import ids, provenance
from cave_git.language.anchors import anchor_of
from cave_git.language.claim import sorted_contexts
from cave_git.store.store import Store
from cave_git.text.graph import Graph, Row


def present_places(belief: Checked, at: Citation | None = None) -> dict[str, Citation]:
    """What to cite in the place of each context. `at` replaces the one that is worst off."""
    row, places = belief.row, {}
    worst = next(one for one in belief.evidence if one.state is belief.state)
    for one in belief.evidence:
        if at and one is worst:
            places[one.citation.context] = at
        elif one.state is State.MISSING or one.path is None:
            id = ids.short(row.id)
            raise CaveError(
                f"{named(row)} cannot be confirmed where it was: {one}",
                "say which lines show it now, or retract it",
                cli_hint=f"run: cave-git confirm {id} --at PATH#L1-L2, or: cave-git retract {id}",
                code="evidence-missing",
            )
        elif one.path == one.citation.path:
            places[one.citation.context] = one.citation.at(one.lines)
        else:
            places[one.citation.context] = cite(one.path, one.lines)
    return places


def is_anchored_in_place(belief: Checked) -> bool:
    anchors = (anchor_of(belief.row.claim, one.citation.context) for one in belief.evidence)
    return belief.state is State.FRESH and all(anchors)


def confirm(
    store: Store,
    files: Files,
    places: Mapping[Row, Mapping[str, Citation]],
    *,
    actor: str,
    dry_run: bool,
) -> Appended:
    olds = sorted(places)
    made = Anchoring(files, (one for row in olds for one in places[row].values()), dry_run=dry_run)
    if made.problems:
        raise InputError(p._replace(severity=Severity.ERROR) for p in made.problems.values())
    drafts = [made.applied(_restated(store, row, places[row], actor)) for row in olds]
    moves = [(old, new) for old, new in zip(olds, drafts, strict=True) if _is_move(old, new)]
    # These come first, because one claim may move to the lines that another has left.
    retractions = [append.retraction(store, old, _reason(places[old])) for old, _ in moves]
    successors = {draft.id: draft._replace(id=store.mint()) for draft in drafts}
    new_ids = {id: row.id for id, row in successors.items()}
    records = carried_over(store, {old.id: new_ids[old.id] for old, _ in moves})
    rows = [*retractions, *successors.values(), *(Row(store.mint(), claim) for claim in records)]
    edges = append.inherited_edges(store, new_ids)
    store.insert(Graph({row.id: row for row in rows}, edges))
    return Appended(rows, len(edges), [])


def _restated(store: Store, row: Row, places: Mapping[str, Citation], actor: str) -> Row:
    append.require_open(store, row)
    contexts = [places[c].context if c in places else c for c in row.claim.contexts]
    claim = append.with_level_of(store, row, row.claim._replace(contexts=sorted_contexts(contexts)))
    return Row(row.id, claim, provenance.crediting(claim.contexts, *row.provenance.actors, actor))


def _is_move(old: Row, new: Row) -> bool:
    return old.claim.key != new.claim.key


def _reason(places: Mapping[str, Citation]) -> str:
    moved = (str(now) for was, now in places.items() if was != now.context)
    return f"confirmed at {' and '.join(moved)}"
