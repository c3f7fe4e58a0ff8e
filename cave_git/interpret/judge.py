"""Judging claims: a status, the reasoning behind it, a successor, and when the claim held."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from cave_git.engine.append import Appended
from cave_git.engine.judgements import Judgements, named
from cave_git.engine.query import valid_time
from cave_git.engine.record_types import (
    AMENDS,
    REASONING,
    STATUS,
    SUPERSESSION,
    VALIDITY,
    Family,
    Record,
)
from cave_git.errors import CaveError
from cave_git.interpret.recorder import Recorder, claim_named, tidy, worded, wording
from cave_git.language import ids
from cave_git.language.sensitivity import UNLABELLED, Level
from cave_git.store.store import Store
from cave_git.text.graph import Row

ALWAYS = ".."

_FAMILIES = (STATUS, REASONING, SUPERSESSION, VALIDITY)


class Judgement(NamedTuple):
    """Where a claim stands, and every record that led there, oldest first."""

    row: Row
    status: str | None
    reason: str | None
    successors: list[Row]
    valid: str | None
    history: list[Record]


def judge(
    store: Store,
    targets: Sequence[str],
    *,
    status: str | None = None,
    reason: str | None = None,
    superseded_by: str | None = None,
    valid: str | None = None,
    level: Level = UNLABELLED,
) -> Appended:
    """Append the records that are not in force already. Giving a status ends a supersession."""
    if valid not in (None, ALWAYS) and not (valid and is_range(valid)):
        raise CaveError(
            f"{valid} is not a range of time",
            "give two dates or periods in order, as in 2025-Q1..2025-06-15; one may be left out",
        )
    reason = None if reason is None else tidy(reason, "reason")
    successor = None if superseded_by is None else claim_named(store, superseded_by)
    judgements, recorder = Judgements(store, _FAMILIES), Recorder(store, level)
    rows = [claim_named(store, target) for target in targets]
    for row in {judgements.head(row.id): row for row in rows}.values():
        judging = _Judging(judgements, recorder, row, successor)
        if successor:
            judging.supersede(successor)
        elif status:
            recorder.withdraw(judgements.standing(SUPERSESSION, judging.head))
            judging.set(STATUS, status)
        if valid == ALWAYS:
            recorder.withdraw(judgements.standing(VALIDITY, judging.head))
        elif valid:
            judging.set(VALIDITY, valid)
        if reason:
            judging.explain(reason)
    return recorder.finish()


def is_range(text: str) -> bool:
    """Whether a context is a range of time. Only a valid one excludes the far past or future."""
    bounded = not all(valid_time.holds((text,), far) for far in (-sys.maxsize, sys.maxsize))
    return bounded and ALWAYS in text


def judgements_of(store: Store, targets: Sequence[str]) -> list[Judgement]:
    """The judgements of these claims or, given none, of every claim that has one in force."""
    judgements = Judgements(store, _FAMILIES)
    heads = [judgements.head(claim_named(store, target).id) for target in targets] or sorted(
        {head for family in _FAMILIES for head in judgements.subjects(family)}
    )
    rows = store.get({id for head in heads for id in (head, *judgements.successors(head))})

    def of(head: str) -> Judgement:
        reason, valid = (judgements.current(family, head) for family in (REASONING, VALIDITY))
        history = [record for family in _FAMILIES for record in judgements.history(family, head)]
        return Judgement(
            rows[head],
            judgements.status(head),
            reason and wording(reason),
            [rows[id] for id in sorted(judgements.successors(head)) if id in rows],
            valid and valid.says,
            sorted(history, key=lambda record: record.row.id),
        )

    return [of(head) for head in heads if head in rows]


class _Judging:
    """Writes about one claim. A record quotes it in a comment, for whoever reads the diff."""

    def __init__(
        self, judgements: Judgements, recorder: Recorder, row: Row, successor: Row | None
    ) -> None:
        self.head = judgements.head(row.id)
        self._judgements = judgements
        self._recorder = recorder
        self._row = row
        named_rows = [row, successor] if successor else [row]
        heads = recorder.store.get(judgements.head(row.id) for row in named_rows)
        self._revealed = [*named_rows, *heads.values()]

    def set(self, family: Family, says: str) -> None:
        current = self._judgements.current(family, self.head)
        if current is None or current.says != says:
            claim = family.claim(self._row.id, says)._replace(comment=self._row.claim.fact)
            self._recorder.state(claim, *self._revealed)

    def supersede(self, successor: Row) -> None:
        later = self._judgements.head(successor.id)
        if later == self.head:
            raise CaveError(
                f"{named(self._row)} cannot supersede itself",
                "name another claim; one that differs only in confidence is the same claim",
            )
        if self.head in self._judgements.descendants(later):
            id = ids.short(successor.id)
            raise CaveError(
                f"{named(successor)} is superseded by {named(self._row)}, so this makes a cycle",
                f"first judge {id} as accepted",
                cli_hint=f"first restore it: cave-git judge {id} --status accepted",
            )
        if self._judgements.successors(self.head) != {later}:
            # The winner of a fork is stated again, after the losers go. Otherwise two branches
            # that chose differently would each withdraw the other's choice, and leave none.
            links = self._judgements.standing(SUPERSESSION, self.head)
            self._recorder.withdraw(r for r in links if self._judgements.head(r.says) != later)
            link = SUPERSESSION.claim(self._row.id, successor.id)
            self._recorder.state(link._replace(comment=successor.claim.fact), *self._revealed)
        self.set(STATUS, "superseded")

    def explain(self, reason: str) -> None:
        claim = worded(REASONING.claim(self._row.id, ""), reason)
        before = self._judgements.current(REASONING, self.head)
        if before is None:
            self._recorder.state(claim, *self._revealed)
        elif wording(before) != reason:
            amendment = claim._replace(tags=((AMENDS, before.row.id),))
            self._recorder.state(amendment, before.row, *self._revealed)
