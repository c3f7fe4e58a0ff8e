"""Notes about a command's surroundings, which belong to no one result.

The library only gives them. A front end listens and shows them; where none does, as in the Python
API, they are warnings of the `cave_git` logger.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from cave_git.errors import Problem

_listener: ContextVar[Callable[[Problem], object] | None] = ContextVar("notices", default=None)


def give(notice: Problem) -> None:
    if listener := _listener.get():
        listener(notice)
        return
    import logging  # slow to import, and the command line never needs it

    logging.getLogger("cave_git").warning("; ".join(filter(None, [str(notice), notice.hint])))


@contextmanager
def listening(show: Callable[[Problem], object]) -> Iterator[None]:
    """Pass each notice to `show`, once however often it is given."""
    shown: set[Problem] = set()

    def once(notice: Problem) -> None:
        if notice not in shown:
            shown.add(notice)
            show(notice)

    token = _listener.set(once)
    try:
        yield
    finally:
        _listener.reset(token)
