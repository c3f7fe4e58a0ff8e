"""Rows as the JSON records that CAVE tools exchange (schemas/record.json)."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from cave_git.language.claim import DEFAULT_SIGMA, Claim
from cave_git.language.lexical import term_kind, unquote
from cave_git.language.values import parse_value
from cave_git.store.store import Store
from cave_git.text.graph import Row
from cave_git.text.intake import Origin

Json: TypeAlias = dict[str, Any]


def records(store: Store, rows: Iterable[Row]) -> dict[str, Json]:
    """The record of each row, by id, with the raw line and provenance that the store keeps."""
    by_id = {row.id: row for row in rows}
    origins = store.origins(by_id)
    return {id: record(row, origins.get(id)) for id, row in by_id.items()}


def record(row: Row, origin: Origin | None = None) -> Json:
    claim = row.claim
    raw, provenance = origin or (str(claim), row.provenance)
    return {
        "format": "cave.claim",
        "version": 1,
        "id": row.id,
        "tx": row.id,
        "key": claim.key,
        "canonical": str(claim),
        "provenance": {name: list(values) for name, values in provenance._asdict().items()},
        "claim": claim_json(claim, raw),
    }


def claim_json(claim: Claim, raw: str) -> Json:
    return present(
        {
            "subject": _term(claim.subject),
            "verb": claim.verb,
            "negated": claim.negated,
            "payload": _payload(claim),
            "contexts": list(claim.contexts),
            "tags": [present({"key": key, "value": value}) for key, value in claim.tags],
            "conf": claim.conf,
            "importance": claim.important,
            "delta": claim.delta and _value(claim.delta),
            "sigmaLevel": None if claim.sigma == DEFAULT_SIGMA else claim.sigma,
            "comment": claim.comment,
            "raw": raw,
        }
    )


def present(fields: Mapping[str, Any]) -> Json:
    """Optional fields are left out, not null."""
    return {name: value for name, value in fields.items() if value is not None}


def camel_case(fields: Mapping[str, Any]) -> Json:
    return {re.sub("_(.)", lambda m: m[1].upper(), name): value for name, value in fields.items()}


def _term(term: str) -> Json:
    return {"kind": term_kind(term), "text": unquote(term)}


def _payload(claim: Claim) -> Json:
    if claim.object is not None:
        return {"kind": "relation", "object": _term(claim.object)}
    if claim.value is None:
        return {"kind": "none"}
    kind = "metric" if claim.attribute is None else "attribute"
    return present({"kind": kind, "attribute": claim.attribute, "value": _value(claim.value)})


def _value(text: str) -> Json:
    kind, approx, num, unit, ends = parse_value(text)
    fields = {"raw": unquote(text), "kind": kind, "approx": approx, "num": num, "unit": unit}
    return present(fields | dict(zip(("from", "to"), ends or (), strict=False)))
