"""Cuts long work into batches, so that memory follows the batch and not the whole."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

SIZE = 5_000


def batches(
    items: Iterable[T], most: int | None = None, *, first: int | None = None
) -> Iterator[list[T]]:
    """Cut items into lists. These grow from the `first` size, so that stopping early is cheap."""
    rest, most = iter(items), most or SIZE
    size = first or most
    while batch := list(islice(rest, size)):
        yield batch
        size = min(size * 8, most)
