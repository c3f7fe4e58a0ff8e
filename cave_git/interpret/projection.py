"""One revision of the knowledge as a graph alone: what is believed once the records are applied.

The fingerprint is stored in run claims, so what it covers, and how, must never change.
"""

import hashlib
import json
from collections.abc import Iterator
from functools import cache, lru_cache
from sys import intern
from typing import NamedTuple

from cave_git import progress
from cave_git.engine.query import valid_time
from cave_git.engine.query.answers import boundary
from cave_git.errors import CaveError, refuse
from cave_git.interpret.judgement_filter import Resolution
from cave_git.interpret.policy import Policy
from cave_git.interpret.record_types import CLAIM, QUESTION, RUN, is_record
from cave_git.language.claim import Claim, sorted_contexts
from cave_git.language.values import plain
from cave_git.language.vocabulary import Vocabulary
from cave_git.store.store import Store

#: What the engines keep in band is about the knowledge, and is no part of it.
_MACHINERY = """(
    c.verb IN ('REVERSE', 'RENAMED-TO', 'EXPECTS', 'SYNCED-INTO')
    OR c.verb = 'IS' AND (c.object IS 'verb' OR c.object IS 'param' AND c.subject GLOB 'action/*')
    OR c.attribute IS NOT NULL AND (
        c.attribute IN ('derive-watermark', 'automate-watermark')
        OR c.attribute IN ('derive-digest', 'act-digest', 'automate-digest')
        OR c.attribute IN ('rule', 'action', 'automation') AND c.subject GLOB c.attribute || '/*'
        OR c.attribute = 'hook' AND c.subject GLOB 'action/*'))"""


class Fact(NamedTuple):
    """An edge if it has an object, or else a property of its subject. What it lacks is ""."""

    subject: str
    verb: str
    object: str
    attribute: str
    value: str
    contexts: tuple[str, ...]
    confidence: float
    id: str

    @property
    def claim(self) -> Claim:
        payload = (self.object or None, self.attribute or None, self.value or None)
        claim = Claim(self.subject, self.verb, False, *payload)
        return claim._replace(contexts=self.contexts, conf=self.confidence)


class Projection(NamedTuple):
    policy: Policy
    facts: list[Fact]  # sorted
    records: list[str]  # the ids of the records that were applied
    fingerprint: str
    vocabulary: Vocabulary

    def nodes(self) -> list[str]:
        return sorted({name for fact in self.facts for name in (fact.subject, fact.object)} - {""})

    def edges(self) -> Iterator[Fact]:
        return (fact for fact in self.facts if fact.object)


def project(store: Store, policy: Policy, max_size: int | None = None) -> Projection:
    """Cut at `as_of`, resolve status and supersession, apply `at`, and then hypotheses."""
    policy.check()
    instant = None if policy.at is None else valid_time.instant(policy.at)
    if policy.as_of is not None:
        store = store.narrowed(as_of=boundary(policy.as_of, store))
    visible = store.narrowed(ceiling=policy.ceiling)
    believed = f"{visible.asserted()} AND NOT {_MACHINERY}"
    if max_size is not None:
        _refuse_larger(visible, believed, max_size)
    with progress.stage("projecting"):
        facts = list(_facts(visible, believed, store.vocabulary))
        resolution = Resolution(store, policy)
        kept = resolution.by_status({fact.id for fact in facts})
        if instant is not None:
            facts = list(_holding(facts, instant))
            kept = resolution.by_validity(kept & {fact.id for fact in facts}, instant)
        kept = resolution.by_hypotheses(kept)
        refuse(resolution.problems)
        facts = sorted(fact for fact in facts if fact.id in kept)
        records = [record.row.id for record in resolution.records]
        return Projection(policy, facts, records, fingerprint(facts), visible.vocabulary)


def fingerprint(facts: list[Fact]) -> str:
    """SHA-256 of the sorted facts without their ids, a field to a line. No field has a newline."""
    digest = hashlib.sha256(b"cave-git.projection 1\n")
    digits = cache(plain)
    for fact in facts:
        fields = (*fact[:5], " ".join(fact.contexts), digits(fact.confidence), "")
        digest.update("\n".join(fields).encode())
    return digest.hexdigest()


def _holding(facts: list[Fact], instant: int) -> Iterator[Fact]:
    """The facts that hold then by their own contexts, each trajectory at its value."""
    for fact in facts:
        if valid_time.holds(fact.contexts, instant):
            reading = valid_time.reading(fact.value, fact.contexts, instant)
            yield fact._replace(value=reading.text) if reading else fact


def _refuse_larger(store: Store, believed: str, limit: int) -> None:
    """Size is claims plus entities, since one of either takes about as much memory."""
    if 3 * store.scalar("count(*)") <= limit:  # quick, and a row names two entities at most
        return
    ends = "FROM cave_claim c CROSS JOIN (SELECT 1 AS first UNION ALL SELECT 0)"
    claims, entities = store.connection.execute(
        f"SELECT total(first), count(DISTINCT iif(first, c.subject, c.object)) {ends}"
        f" WHERE {believed} AND {store.visible()}"
    ).fetchone()
    if claims + entities > limit:
        raise CaveError(
            f"the graph has {claims:,.0f} claims and {entities:,} entities,"
            f" which together are over the limit of {limit:,}",
            "raise --max-size, or analyse it elsewhere: cave-git project --out graph.parquet",
        )


def _facts(store: Store, where: str, vocabulary: Vocabulary) -> Iterator[Fact]:
    """Equal texts are shared, which halves the memory that a large graph takes."""
    contexts_of = lru_cache(4096)(lambda array: sorted_contexts(json.loads(array)))
    columns = """c.subject, c.verb, c.object, c.attribute, c.value_text,
        json_extract(c.claim_key, '$[4]'), c.conf, c.id"""
    for subject, verb, target, attribute, value, contexts, conf, id in store.select(columns, where):
        if subject.startswith((CLAIM, QUESTION, RUN)) and is_record(
            Claim(subject, verb, False, target, attribute, value), vocabulary
        ):
            continue
        names = map(intern, (subject, verb, target or "", attribute or "", value or ""))
        yield Fact._make((*names, contexts_of(contexts), conf, id))
