"""History only grows: every row and edge of every parent is still there, unchanged."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cave_git.errors import Problem
from cave_git.gate.candidate import Candidate, Parent
from cave_git.gate.checks.base import Check
from cave_git.gate.finding import Finding, FindingKind
from cave_git.git.repository import KNOWLEDGE
from cave_git.text.graph import Edge, Row


class _Lost(NamedTuple):
    row: Row  # as the parent has it
    in_merge: bool


class AppendOnly(Check):
    def find(self, candidate: Candidate) -> Iterable[Finding]:
        found: dict[tuple[str, ...], Finding] = {}
        for parent in candidate.parents:
            since = f" --from {parent.version.name}" if candidate.version.commit else ""
            hint = f"run: cave-git repair{since}"
            for finding in (*_removed(candidate, parent, hint), *_edited(candidate, parent, hint)):
                found.setdefault(finding.key, finding)
        return found.values()

    def standing(self, findings: list[Finding], tip: Candidate) -> Iterator[Finding]:
        """A finding stands unless the tip has the edge again, or the row as it first was."""
        new, ids = tip.store, {finding.about[0] for finding in findings}
        now, edges = new.get(ids), new.edges(parents=ids)
        originals: dict[str, Row] = {}
        for finding in findings:
            if isinstance(lost := finding.detail, _Lost):
                was = originals.setdefault(lost.row.id, lost.row.spelled(new.vocabulary))
                if lost.in_merge and was.id in now:
                    # Where two contents of an id met, one of them lives on under another id.
                    series = new.rows(key=was.claim.key)
                    is_back = any(row.claim == was.claim for row in series)
                else:
                    is_back = now.get(was.id) == was
            else:
                is_back = Edge(*finding.about) in edges
            if not is_back:
                yield finding


def _removed(candidate: Candidate, parent: Parent, hint: str) -> Iterator[Finding]:
    name, in_merge = parent.version.name, len(candidate.parents) > 1
    gone = {row.id for row in parent.changes.removed}
    places = parent.store.locate_in_text(gone)
    for row in parent.changes.removed:
        problem = Problem(f"a row of {name} is gone; history only grows", hint, code="row-removed")
        problem = problem.at(*places.get(row.id, (KNOWLEDGE, 1)), row.claim.body())
        yield Finding(FindingKind.REMOVED, problem, (row.id,), detail=_Lost(row, in_merge))
    edges = [edge for edge in parent.changes.removed_edges if gone.isdisjoint(edge)]
    children = candidate.store.get(edge.child for edge in edges)
    for edge in edges:
        message = f"the {edge.role} line that {name} has under this row is gone"
        text = children[edge.child].claim.body(edge.role)
        problem = Problem(message, hint, text=text, code="edge-removed")
        yield Finding(FindingKind.REMOVED, problem, edge, edge.parent)


def _edited(candidate: Candidate, parent: Parent, hint: str) -> Iterator[Finding]:
    """An edit is how an id with two contents gets back to one, and so some must pass.

    In a merge, the id may keep another parent's content if this parent's lives on under a new id.
    Otherwise, a row may go back to what it was when it was first committed.
    """
    edited, commit = parent.changes.edited, parent.version.commit
    if not edited or not commit:
        return
    ids, in_merge = [now.id for _, now in edited], len(candidate.parents) > 1
    if in_merge:
        appended = {row.claim for row in parent.changes.added}
        kept = {row for store in candidate.parent_stores for row in store.get(ids).values()}
        allowed = {now for was, now in edited if now in kept and was.claim in appended}
    else:
        originals = candidate.first_committed(commit, ids).values()
        allowed = {row.spelled(candidate.store.vocabulary) for row in originals}
    for was, now in edited:
        if now not in allowed:
            before, after = (" ".join(row.claim.lines()) for row in (was, now))
            message = f"a row was edited; in {parent.version.name} it is: {before}"
            problem = Problem(message, hint, text=after, code="row-edited")
            yield Finding(FindingKind.EDITED, problem, (now.id,), now.id, _Lost(was, in_merge))
