"""Shows the stages of long work: as one changing line on a terminal, and as --timings."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from cave_git import progress
from cave_git.cli import output

_QUIET = 0.5  # seconds before the line first shows
_REDRAW = 0.1


class Stages:
    def __init__(self, *, live: bool) -> None:
        self.began = time.perf_counter()
        self.spent = Counter[tuple[str, ...]]()  # nanoseconds by path, in order of first entry
        self._path: tuple[str, ...] = ()
        self._next_draw = self.began + _QUIET if live else float("inf")
        self._drawn = 0

    def enter(self, name: str) -> None:
        self._path += (name,)
        self.spent[self._path] -= time.perf_counter_ns()
        self._draw(f"{name}…")

    def advance(self, fraction: float) -> None:
        if self._path:
            self._draw(f"{self._path[-1]}… {fraction:.0%}")

    def leave(self) -> None:
        self.spent[self._path] += time.perf_counter_ns()
        self._path = self._path[:-1]
        if self._drawn and not self._path:
            self._write("")

    def _draw(self, text: str) -> None:
        if (now := time.perf_counter()) > self._next_draw:
            self._next_draw = now + _REDRAW
            self._write(text)

    def _write(self, text: str) -> None:
        click.echo(f"\r{' ' * self._drawn}\r{text}", err=True, nl=False)
        self._drawn = len(text)


@contextmanager
def shown(*, timings: Callable[[], bool]) -> Iterator[None]:
    """`timings` is asked at the end, when the whole command line has been read."""
    stages = Stages(live=sys.stderr.isatty())
    start_up = time.process_time()
    token = progress.listener.set(stages)
    try:
        yield
    finally:
        progress.listener.reset(token)
        if timings():
            _report(stages, start_up)


def _report(stages: Stages, start_up: float) -> None:
    running = time.perf_counter() - stages.began
    seconds = {path: spent / 1e9 for path, spent in stages.spent.items()}
    order = {path: n for n, path in enumerate(seconds)}
    paths = sorted(seconds, key=lambda path: [order[path[: n + 1]] for n in range(len(path))])
    lines = [
        ("starting Python (CPU time)", start_up),
        *(("  " * (len(path) - 1) + path[-1], seconds[path]) for path in paths),
        ("the rest", running - sum(spent for path, spent in seconds.items() if len(path) == 1)),
        ("in all", start_up + running),
    ]
    for name, spent in lines:
        output.note(f"{spent * 1000:8,.0f} ms  {name}")
