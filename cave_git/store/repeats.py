"""Counts how often the text states a row or an edge beyond the first time.

The scratch store holds each once, and may drop it only when its last statement goes.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from cave_git.store.tables import IN_LIST, listed
from cave_git.text.graph import Edge, Graph
from cave_git.text.reader import Reading

Stated: TypeAlias = str | Edge  # the id of a row, or an edge


def in_added_text(reading: Reading, new: Graph) -> Counter[Stated]:
    """Count the repeated statements in added text. `new` is the part that the store lacked."""
    graph = reading.graph
    held: list[Stated] = [*graph.rows.keys() - new.rows.keys(), *graph.edges - new.edges]
    return reading.repeats + Counter(held)


def add(connection: sqlite3.Connection, extra: Mapping[Stated, int]) -> None:
    counts = Counter({_item(stated): count for stated, count in extra.items()})
    _write(connection, counts + _read(connection, counts))


def remove(connection: sqlite3.Connection, reading: Reading) -> tuple[list[str], list[Edge]]:
    """Take away the statements of removed text. Returns the rows and edges that have none left."""
    graph = reading.graph
    every: list[Stated] = [*graph.rows, *graph.edges]
    statements = {_item(stated): 1 + reading.repeats[stated] for stated in every}
    extra = _read(connection, statements)
    extra.subtract(statements)
    _write(connection, extra)
    return [id for id in graph.rows if extra[id] < 0], [
        e for e in graph.edges if extra[_item(e)] < 0
    ]


def _read(connection: sqlite3.Connection, items: Iterable[str]) -> Counter[str]:
    query = f"SELECT item, extra FROM scratch_repeat WHERE item {IN_LIST}"
    return Counter(dict(connection.execute(query, [listed(items)])))


def _write(connection: sqlite3.Connection, extra: Mapping[str, int]) -> None:
    some = ((item, count) for item, count in extra.items() if count > 0)
    connection.executemany("INSERT OR REPLACE INTO scratch_repeat VALUES (?, ?)", some)
    none = listed(item for item, count in extra.items() if count <= 0)
    connection.execute(f"DELETE FROM scratch_repeat WHERE item {IN_LIST}", [none])


def _item(stated: Stated) -> str:
    return stated if isinstance(stated, str) else " ".join(stated)
