"""Sources, and places in their files, as results show them."""

from collections.abc import Collection

from cave_git.app.base import Data
from cave_git.store.store import Store
from cave_git.wording import count


class SourceState(Data):
    """How far the beliefs are from one source, or were before they were brought in step."""

    name: str
    stated: int  # claims that the source states, and that are not believed
    retracted: int  # beliefs that it no longer states
    unreadable: bool = False  # if so, the counts are 0

    @property
    def is_in_step(self) -> bool:
        return not (self.stated or self.retracted or self.unreadable)

    def __str__(self) -> str:
        if self.unreadable:
            return f"the source {self.name} cannot be read"
        rows = count(self.stated + self.retracted, "row")
        return f"the source {self.name} is out of step by {rows}; run: cave-git connect"


class SourcePlace(Data):
    """The line to edit, for a row that a declared source owns."""

    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


def source_places(store: Store, ids: Collection[str]) -> dict[str, SourcePlace]:
    return {id: SourcePlace(*place) for id, place in store.locate_in_sources(ids).items()}
