"""The one note that a reader gets about lines without an id."""

from cave_git import notices
from cave_git.errors import note
from cave_git.store.store import Store
from cave_git.text.reader import RUN_FMT

CODE = "typed-lines"


def give(store: Store) -> None:
    """Note the first such line that the store shows, if there is one."""
    if places := sorted(store.stand_ins().values()):
        lines = f"this line and {len(places) - 1:,} more have" if places[1:] else "this line has"
        message = f"{lines} no id yet, which a commit needs"
        notices.give(note(message, RUN_FMT, code=CODE).at(*places[0]))
