"""Writes rows to the tables that every CAVE store has, and reads them back."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from sys import intern
from typing import Any

from cave_git.language.claim import DEFAULT_SIGMA, Claim, Metadata, sorted_contexts, sorted_tags
from cave_git.language.provenance import DIMENSIONS, Provenance
from cave_git.language.values import parse_value
from cave_git.store import schema
from cave_git.text.graph import Edge, Row
from cave_git.text.intake import Origin

#: Tests a column against a list of any length, passed as one parameter made by `listed`.
IN_LIST = "IN (SELECT value FROM json_each(?))"

# Empty text stands for NULL on the way in, because sqlite3 is several times slower to bind None.
_INSERT = """
    INSERT INTO cave_claim (
        id, tx, subject, verb, negated, object, attribute,
        value_text, value_num, value_unit, value_approx, delta_text, delta_num, delta_unit,
        sigma_level, conf, importance, comment, raw_line, claim_key
    ) VALUES (
        ?1, ?1, ?, ?, ?, {0}, {0}, {0}, {0}, {0}, ?, {0}, {0}, {0}, ?, ?, ?, {0}, ?, ?
    )""".format("nullif(?, '')")
SEARCHED = "subject, verb, object, attribute, value_text, comment, raw_line"


def listed(values: Iterable[str]) -> str:
    return json.dumps(list(values))


def row_columns(connection: sqlite3.Connection) -> str:
    """The select list, over `cave_claim c`, whose results `to_row` takes."""
    payload = "NULL"
    if schema.has_table(connection, "cave_git_payload"):
        payload = "(SELECT payload FROM cave_git_payload WHERE claim_id = c.id)"
    return f"""
        c.id, c.subject, c.verb, c.negated, c.object, c.attribute, c.value_text, c.delta_text,
        c.sigma_level, json_extract(c.claim_key, '$[4]'),
        (SELECT json_group_array(json_array(key, value)) FROM cave_tag WHERE claim_id = c.id),
        c.conf, c.importance, c.comment, {payload}"""


def to_row(columns: tuple[Any, ...]) -> Row:
    id, subject, verb, negated, target, attribute, value, delta, sigma = columns[:9]
    contexts, tags, conf, important, comment, payload = columns[9:]
    # Rows share what they have in common, so that a million of them fit in memory.
    claim = Claim(
        intern(subject),
        intern(verb),
        bool(negated),
        target and intern(target),
        attribute and intern(attribute),
        value and intern(value),
        *_metadata(delta, sigma, contexts, tags, conf, important),
        comment and intern(comment),
    )
    return Row(id, claim, payload)


def insert_rows(
    connection: sqlite3.Connection, rows: Collection[Row], origins: Mapping[str, Origin]
) -> None:
    """Without an origin, a row's raw line is its canonical one, and its provenance inferred."""
    connection.executemany(_INSERT, (_claim_columns(row, origins.get(row.id)) for row in rows))
    connection.executemany(
        "INSERT INTO cave_context (claim_id, context) VALUES (?, ?)",
        ((row.id, context) for row in rows for context in row.claim.contexts),
    )
    connection.executemany(
        "INSERT INTO cave_tag (claim_id, key, value) VALUES (?, ?, ?)",
        ((row.id, *tag) for row in rows for tag in row.claim.tags),
    )
    insert_provenance(
        connection,
        ((r.id, origins[r.id].provenance if r.id in origins else r.provenance) for r in rows),
    )
    if payloads := [(row.id, row.payload) for row in rows if row.payload]:
        schema.create(connection, "payload")
        connection.executemany("INSERT INTO cave_git_payload VALUES (?, ?)", payloads)
    if schema.has_table(connection, "cave_fts"):
        index_for_search(connection, f"id {IN_LIST}", [listed(row.id for row in rows)])


def insert_provenance(
    connection: sqlite3.Connection, provenances: Iterable[tuple[str, Provenance]]
) -> None:
    connection.executemany(
        "INSERT INTO cave_provenance (claim_id, dimension, value) VALUES (?, ?, ?)",
        ((id, *pair) for id, provenance in provenances for pair in _pairs(provenance)),
    )


def insert_edges(connection: sqlite3.Connection, edges: Iterable[Edge]) -> None:
    connection.executemany(
        "INSERT INTO cave_edge (parent_id, role, child_id) VALUES (?, ?, ?)",
        sorted(edges, key=lambda edge: (edge.parent, edge.child, edge.role)),
    )


def index_for_search(connection: sqlite3.Connection, where: str, parameters: list[str]) -> None:
    connection.execute(
        f"INSERT INTO cave_fts (claim_id, {SEARCHED})"
        f" SELECT id, {SEARCHED} FROM cave_claim WHERE {where}",
        parameters,
    )


def delete(connection: sqlite3.Connection, ids: Collection[str], edges: Iterable[Edge]) -> None:
    """Delete rows and edges. Only the scratch store does so, because history never shrinks."""
    connection.executemany(
        "DELETE FROM cave_edge WHERE parent_id = ? AND +role = ? AND +child_id = ?", edges
    )
    for table in ("cave_context", "cave_tag", "cave_provenance", "cave_git_payload", "cave_fts"):
        if ids and schema.has_table(connection, table):
            connection.execute(f"DELETE FROM {table} WHERE claim_id {IN_LIST}", [listed(ids)])
    connection.execute(f"DELETE FROM cave_claim WHERE id {IN_LIST}", [listed(ids)])


def _claim_columns(row: Row, origin: Origin | None) -> tuple[object, ...]:
    c = row.claim
    return (
        *(row.id, c.subject, c.verb, int(c.negated), c.object or "", c.attribute or ""),
        *_quantity(c.value),
        *_quantity(c.delta)[:3],
        *(c.sigma, c.conf, int(c.important), c.comment or ""),
        *(origin.raw if origin else str(c), c.key),
    )


@lru_cache(maxsize=4096)
def _quantity(text: str | None) -> tuple[str, float | str, str, int]:
    if text is None:
        return "", "", "", 0
    value = parse_value(text)
    return text, "" if value.num is None else value.num, value.unit or "", int(value.approx)


@lru_cache(maxsize=4096)
def _pairs(provenance: Provenance) -> list[tuple[str, str]]:
    return [(d, name) for d, names in zip(DIMENSIONS, provenance, strict=True) for name in names]


@lru_cache(maxsize=4096)
def _metadata(
    delta: str | None, sigma: float | None, contexts: str, tags: str, conf: float, important: int
) -> Metadata:
    return (
        *(delta, sigma or DEFAULT_SIGMA, sorted_contexts(json.loads(contexts))),
        *(sorted_tags([(key, value) for key, value in json.loads(tags)]), conf, bool(important)),
    )
