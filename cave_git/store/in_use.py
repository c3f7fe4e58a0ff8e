"""Finds the words that a scratch store's rows use, for completion. Hidden rows count."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, Unpack

from cave_git.language import anchors
from cave_git.store.filters import Where
from cave_git.store.store import Column, Store

_SAMPLE = 1_000  # rows, from which to tell what is common
_TABLES = {
    "subject": "scratch_claim",
    "object": "scratch_claim",
    "attribute": "scratch_claim",
    "verb": "scratch_kind",
    "context": "scratch_context",
}


def starting(
    store: Store, what: Literal["subject", "object", "attribute", "verb", "context"], start: str
) -> Iterator[str]:
    """Yield the distinct words with this start, in order. Each costs one step in an index."""
    query = f"SELECT min({what}) FROM {_TABLES[what]} WHERE {what} {{}} ?"
    word = store.connection.execute(query.format(">="), [start]).fetchone()[0]
    while word is not None and word.startswith(start):
        yield word
        word = store.connection.execute(query.format(">"), [word]).fetchone()[0]


def containing(store: Store, what: Literal["subject", "object"], text: str, most: int) -> list[str]:
    """List distinct names that have this text anywhere, in either case."""
    query = rf"""SELECT DISTINCT {what} FROM scratch_claim
        WHERE {what} IS NOT NULL AND {what} LIKE ? ESCAPE '\' LIMIT ?"""
    return [name for (name,) in store.connection.execute(query, [_anywhere(text), most])]


def common(store: Store, what: Column, text: str, **where: Unpack[Where]) -> list[str]:
    """List what some rows have in a column, if it holds this text. The most frequent is first."""
    column = store.select_list([what])
    holds = (rf"{column} LIKE ? ESCAPE '\'", _anywhere(text))
    found = store.sql(column, where, holds, tail=("LIMIT ?", _SAMPLE))
    return [word for word, _ in Counter(word for (word,) in found).most_common()]


def tags(store: Store, start: str, most: int) -> list[str]:
    query = """SELECT DISTINCT key || coalesce(':' || value, '') AS tag FROM scratch_tag
        WHERE substr(tag, 1, length(?1)) = ?1 AND key != ?2 LIMIT ?3"""
    return [tag for (tag,) in store.connection.execute(query, [start, anchors.KEY, most])]


def _anywhere(text: str) -> str:
    return "%{}%".format(re.sub(r"[%_\\]", r"\\\g<0>", text))
