"""Masks the credentials in a review, which is often posted where the text itself is not."""

from typing import Any, TypeVar, cast

from cave_git.language import credentials
from cave_git.language.claim import Claim

T = TypeVar("T")


def masked(item: T) -> T:
    """Mask every claim and text in an item of any kind, however deep in its tuples."""
    if isinstance(item, Claim):
        return cast(T, credentials.masked_claim(item))
    if isinstance(item, str):
        return cast(T, credentials.masked(item))
    if isinstance(item, dict):
        return cast(T, {name: masked(value) for name, value in item.items()})
    if isinstance(item, tuple | list):
        make: Any = getattr(item, "_make", type(item))
        return cast(T, make(map(masked, item)))
    return item
