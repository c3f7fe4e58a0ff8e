"""What every tool is made of: its arguments as a model, and the knowledge it may see."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from cave_git.errors import Problem
from cave_git.language import ids
from cave_git.language.sensitivity import Level
from cave_git.store.store import Source, Store
from cave_git.text.graph import Row
from cave_git.wording import count

T = TypeVar("T")

LIMIT = 100  # lines of a list, unless the caller asks for more: an agent's context is scarce


@dataclass(frozen=True)
class Scope:
    """What the person who started the server allows."""

    source: Source
    ceiling: Level
    hooks: Mapping[str, str]
    actor: str = "agent"

    def visible(self, store: Store) -> Store:
        return store.narrowed(ceiling=self.ceiling)

    def read(self, work: Callable[[Store], T]) -> T:
        return self.source.read(lambda store: work(self.visible(store)))


class Tool(BaseModel):
    """A subclass's docstring is what the agent reads, and an instance is one call."""

    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", use_attribute_docstrings=True
    )
    writes: ClassVar[bool] = False

    def run(self, scope: Scope) -> str:
        raise NotImplementedError


def line(row: Row) -> str:
    return f"[{ids.short(row.id)}] {' '.join(row.claim.lines())}"


def tally(scope: Scope, shown: int, hidden: int) -> str:
    """Of the rows that an agent has written, or it would take a hidden one for a failed write."""
    rest = f", {hidden:,} of them above {scope.ceiling} and not shown" if hidden else ""
    return count(shown + hidden, "row") + rest


def listing(lines: Iterable[str], limit: int = LIMIT, *, more: str = "raise limit") -> str:
    """Never empty, and says when it is cut short."""
    rest = iter(lines)
    shown = list(islice(rest, limit))
    if left := sum(1 for _ in rest):
        shown.append(f"… and {left:,} more; {more}")
    return "\n".join(shown) or "none"


def explained(problem: Problem) -> str:
    return "\n  ".join(filter(None, [str(problem), problem.text, problem.hint]))
