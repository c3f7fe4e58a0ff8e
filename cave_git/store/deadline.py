"""A limit on time, which holds in Python and inside SQLite alike."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

from cave_git.errors import CaveError
from cave_git.store.store import Store

_BETWEEN_LOOKS = 100_000  # of SQLite's instructions. Each look also lets Python see a Ctrl-C.


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def has_passed(self) -> bool:
        return time.monotonic() >= self._end

    def check(self) -> None:
        if self.has_passed():
            hint = "make the patterns share variables, name more terms, or ask for fewer matches"
            message = f"the query was stopped after {self._seconds:g} s"
            raise CaveError(message, hint, code="timeout") from None


@contextmanager
def enforcing(store: Store, seconds: float | None) -> Iterator[Deadline | None]:
    """Interrupt any statement on the store that is still running after so many seconds."""
    if seconds is None:
        yield None
        return
    deadline = Deadline(seconds)
    store.connection.set_progress_handler(deadline.has_passed, _BETWEEN_LOOKS)
    try:
        yield deadline
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
            raise
        deadline.check()
        raise KeyboardInterrupt from None  # SQLite swallows the one that the handler raised
    finally:
        store.connection.set_progress_handler(None, 0)
