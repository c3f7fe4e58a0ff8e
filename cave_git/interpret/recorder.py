"""Appends records, each at least as sensitive as every row that it reveals."""

from collections.abc import Iterable

from cave_git.engine.append import Appended, copy_at_zero
from cave_git.engine.judgements import named
from cave_git.engine.query import lookup
from cave_git.engine.record_types import Record, is_record
from cave_git.errors import CaveError
from cave_git.language.claim import Claim, sorted_tags
from cave_git.language.lexical import WHITESPACE, unquote
from cave_git.language.sensitivity import UNLABELLED, Level, level_of
from cave_git.store.store import Store
from cave_git.text.graph import Graph, Row


class Recorder:
    """Collects the rows of one write. `level` is the least that they are labelled."""

    def __init__(self, store: Store, level: Level = UNLABELLED) -> None:
        self.store = store
        self._level = level
        self._rows: list[Row] = []

    def state(self, claim: Claim, *revealed: Row) -> None:
        levels = self.store.labels.levels()
        level = max([self._level, *(levels.get(row.id, UNLABELLED) for row in revealed)])
        label = [] if level == UNLABELLED else [("sensitivity", str(level))]
        claim = claim._replace(tags=sorted_tags([*claim.tags, *label])).stamped("cli")
        self._rows.append(Row(self.store.mint(), self.store.vocabulary.canonical(claim)))

    def withdraw(self, records: Iterable[Record], reason: str | None = None) -> None:
        for record in records:
            row = copy_at_zero(self.store, record.row, reason or record.row.claim.comment)
            if level_of(row.claim.tags) < self._level:
                tags = sorted_tags([*row.claim.tags, ("sensitivity", str(self._level))])
                row = row._replace(claim=row.claim._replace(tags=tags))
            self._rows.append(row.spelled(self.store.vocabulary))

    def finish(self) -> Appended:
        self.store.insert(Graph({row.id: row for row in self._rows}))
        return Appended(self._rows, 0, [])


def claim_named(store: Store, text: str) -> Row:
    """The one row that an id or a claim names, if it is one that a record can be about."""
    row, *others = found = lookup.rows(store, text)
    if others:
        raise CaveError(
            f"{text} is stated in {len(found)} series: {lookup.choices(found)}",
            "name one by its id",
        )
    if row.claim.conf == 0:
        raise CaveError(f"{named(row)} is retracted", "name a claim that is believed, or once was")
    if is_record(row.claim, store.vocabulary):
        raise CaveError(f"{named(row)} is itself a record", "name the claim that it is about")
    return row


def tidy(text: str, what: str) -> str:
    """Trim typed text so that a comment can hold it, and refuse it if nothing is left."""
    lines = (line.rstrip(WHITESPACE) for line in text.splitlines())
    tidied = "\n".join(lines).strip(WHITESPACE)
    if not tidied:
        raise CaveError(f"the {what} is empty", "write it out, in quotes")
    return tidied


def worded(claim: Claim, text: str) -> Claim:
    """Give a claim a text as its value, and as its comment too if no literal can hold it all."""
    value = _literal(text)
    return claim._replace(value=value, comment=None if unquote(value) == text else text)


def wording(record: Record) -> str:
    """The text that `worded` was given. Other comments, such as a revert's, are not that."""
    comment = record.row.claim.comment
    return comment if comment and _literal(comment) == record.says else unquote(record.says)


def _literal(text: str) -> str:
    line = text.partition("\n")[0]
    return f"`{line}`" if '"' in line and "`" not in line else '"' + line.replace('"', "'") + '"'
