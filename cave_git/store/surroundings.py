"""What a store's rows alone do not say: their repository's settings, and its other files.

The layers that know git fill it in, so that the engine can ask without knowing git itself. The
defaults are those of a `--db` store, which has neither.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from cave_git.text.graph import Row

if TYPE_CHECKING:
    from cave_git.language.invariant import Invariant
    from cave_git.store.store import Store

#: Gives the file and line of the record that states each of these rows, if a declared source does.
Locator: TypeAlias = Callable[["Store", Collection[str]], dict[str, tuple[str, int]]]
#: Gives the state of each of these rows whose evidence is changed or missing, by id.
DriftFinder: TypeAlias = Callable[["Store", Collection[Row]], Mapping[str, str]]


class Surroundings:
    def __init__(self) -> None:
        self.forbids_secrets = False
        self.invariants: Callable[[], Sequence[Invariant]] = tuple  # reads those that are declared
        self.source_locator: Locator | None = None
        self.drift_finder: DriftFinder | None = None
        self.given_ids: Mapping[str, str] = {}  # by this write, for the stand-ins that it found
