"""The gate over text that is still in an editor: the checks that are quick enough for typing."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from cave_git.errors import Problem
from cave_git.gate.candidate import Candidate, Parent
from cave_git.gate.checks import append_only, invariants, new_rows, shapes
from cave_git.gate.finding import Finding
from cave_git.git import changes
from cave_git.store.draft import Draft
from cave_git.store.index import Index
from cave_git.text.graph import Row

_CHECKS = (
    append_only.AppendOnly(),
    shapes.ShapesHold(),
    invariants.InvariantsHold(),
    new_rows.AcceptableRows(),
)


@dataclass(kw_only=True)
class Unsaved(Candidate):
    """A candidate whose stores are open already. Its lines with no id count as new rows."""

    draft: Draft
    committed: list[Index]  # one for each parent
    originals: Callable[[str, Collection[str]], Mapping[str, Row]]

    @property
    def syntax_problems(self) -> list[Problem]:
        return []  # the rows that can be read are judged, while another is half typed

    @cached_property
    def is_changed(self) -> bool:
        return bool(self.parents[0].changes)

    @cached_property
    def store(self) -> Index:
        return self.draft

    @cached_property
    def parent_stores(self) -> list[Index]:
        return self.committed

    @cached_property
    def parents(self) -> list[Parent]:
        typed = list(self.draft.added.rows.values())
        found = []
        for version, old in zip(self.parent_versions, self.committed, strict=True):
            differences = changes.between(old, self.draft)
            differences = differences._replace(
                added=[*differences.added, *typed],
                touched=[*differences.touched, *typed],
                added_ids=[*differences.added_ids, *(row.id for row in typed)],
            )
            found.append(Parent(version, old, differences))
        return found

    def first_committed(self, commit: str, ids: Collection[str]) -> Mapping[str, Row]:
        return self.originals(commit, ids)

    def findings(self) -> list[Finding]:
        return [found for check in _CHECKS if check.applies(self) for found in check.find(self)]
