"""Stages of long work. The library only announces them; whoever listens does the showing."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Listener(Protocol):
    def enter(self, name: str) -> None: ...

    def advance(self, fraction: float) -> None: ...

    def leave(self) -> None: ...


listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Name what is being done, as in "reading the text". Stages nest."""
    if (listening := listener.get()) is None:
        yield
        return
    listening.enter(name)
    try:
        yield
    finally:
        listening.leave()


def advance(done: int, total: int) -> None:
    """Say how far the innermost stage has come."""
    if total and (listening := listener.get()):
        listening.advance(done / total)
