"""The fingerprints of what a projection was made from, which say why two projections differ.

People keep them to compare later, so what each covers, and how, must never change.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from cave_git.engine import record_types
from cave_git.engine.query import valid_time
from cave_git.engine.record_types import GRAPH_RUN
from cave_git.interpret.policy import Policy
from cave_git.language.claim import sorted_contexts
from cave_git.language.values import plain
from cave_git.store.store import Store


class Fingerprints(NamedTuple):
    policy: str
    snapshot: str
    valid_time: str | None


def of_inputs(store: Store, policy: Policy) -> Fingerprints:
    choices = (policy.statusless, policy.branches, policy.unselected, str(policy.ceiling))
    visible = policy.cut(store).narrowed(ceiling=policy.ceiling)
    instant = None if policy.at is None else valid_time.instant(policy.at)
    return Fingerprints(
        digest("policy", [choices]),
        digest("snapshot", _rows(visible)),
        None if instant is None else digest("valid-time", [[str(instant)]]),
    )


def digest(kind: str, items: Iterable[Iterable[str]]) -> str:
    """SHA-256 of a heading and then of each field as a line. No field has a newline."""
    hashed = hashlib.sha256(f"cave-git.{kind} 1\n".encode())
    for fields in items:
        hashed.update(("\n".join(fields) + "\n").encode())
    return hashed.hexdigest()


def _rows(store: Store) -> Iterator[tuple[str, ...]]:
    """Recorded runs are left out, so that recording one does not change its own snapshot."""
    runs = {run.row.id for run in record_types.read(store, GRAPH_RUN)}
    spaced = lru_cache(4096)(lambda array: " ".join(sorted_contexts(json.loads(array))))
    digits = cache(plain)
    for id, subject, verb, negated, target, attribute, value, contexts, conf in store.columns(
        *("id", "subject", "verb", "negated", "object", "attribute", "value", "contexts", "conf"),
        order="oldest",
    ):
        if id not in runs:
            fact = (subject, f"{verb} NOT" if negated else verb, target or "", attribute or "")
            yield id, *fact, value or "", spaced(contexts), digits(conf)
