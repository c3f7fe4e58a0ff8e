"""What the API returns. The engine's own types stay private, so that they are free to change."""

from dataclasses import dataclass
from functools import partial

from cave_git.engine.review import items
from cave_git.engine.shapes import expects
from cave_git.language.values import parse_value
from cave_git.text.graph import Row


@dataclass(frozen=True, kw_only=True)
class Belief:
    """One stored row. Literals keep their quotes, and `line` is the canonical text."""

    id: str
    line: str
    subject: str
    verb: str
    negated: bool
    object: str | None
    attribute: str | None
    value: str | None
    number: float | None
    unit: str | None
    contexts: tuple[str, ...]
    tags: tuple[tuple[str, str | None], ...]
    confidence: float
    comment: str | None


@dataclass(frozen=True, kw_only=True)
class Match:
    """One answer to a query: the text of each variable, and a row for each pattern but a path."""

    bindings: dict[str, str]
    beliefs: tuple[Belief, ...]


@dataclass(frozen=True, kw_only=True)
class Violation:
    """`entity` is a `type`, and does not meet the shape `type EXPECTS name`."""

    entity: str
    type: str
    name: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Change:
    """One item of a review. `kind` is as `cave-git diff --kind` names it."""

    kind: str
    needs_attention: bool
    old: Belief | None = None
    new: Belief | None = None
    among: tuple[Belief, ...] = ()  # the rows of a contradiction
    violation: Violation | None = None
    setting: str | None = None  # the name of one in .cave.toml


def belief(row: Row) -> Belief:
    claim = row.claim
    value = parse_value(claim.value or "")
    return Belief(
        id=row.id,
        line=str(claim),
        subject=claim.subject,
        verb=claim.verb,
        negated=claim.negated,
        object=claim.object,
        attribute=claim.attribute,
        value=claim.value,
        number=value.num,
        unit=value.unit,
        contexts=claim.contexts,
        tags=claim.tags,
        confidence=claim.conf,
        comment=claim.comment,
    )


def violation(found: expects.Violation) -> Violation:
    entity, type, name = found.identity
    return Violation(entity=entity, type=type, name=name, message=found.problem().message)


def change(item: items.Item) -> Change:
    of_kind = partial(Change, kind=str(item.kind), needs_attention=item.kind in items.ATTENTION)
    match item:
        case items.BeliefChange(_, moved, _):
            return of_kind(old=moved.old and belief(moved.old), new=belief(moved.new))
        case items.Rewrite(_, old, new, _):
            return of_kind(old=belief(old), new=new and belief(new))
        case items.Verdict():
            return of_kind(violation=violation(item.violation))
        case items.Setting():
            return of_kind(setting=item.name)
        case items.Dispute():
            return of_kind(among=tuple(map(belief, item.rows)))
