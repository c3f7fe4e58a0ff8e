"""A knowledge base in a git repository. What `__all__` lists is the API; the rest is private."""

from typing import TYPE_CHECKING

from cave_git.errors import CaveError, InputError

if TYPE_CHECKING:
    from cave_git.api import Belief, Change, KnowledgeBase, Match, Violation

__all__ = ["Belief", "CaveError", "Change", "InputError", "KnowledgeBase", "Match", "Violation"]


def __getattr__(name: str) -> object:
    """Load the API on first use, so that hooks and the merge driver do not pay for it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cave_git import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
