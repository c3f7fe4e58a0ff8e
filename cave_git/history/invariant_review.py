"""The items of a review that concern invariants: how they changed, and what breaks them."""

from collections.abc import Collection, Iterator, Sequence

from cave_git.engine import invariants
from cave_git.engine.review.items import InvariantVerdict, ItemKind, Setting
from cave_git.git.repository import Version, usable_invariants
from cave_git.language.invariant import Invariant
from cave_git.store.store import Store
from cave_git.text.graph import Row

_ABSENT = "none"


def changes(old: Version, new: Version) -> Iterator[Setting]:
    """Compare the invariants. A query cannot be proved stricter, so any change may loosen it."""
    before, after = ({each.name: each for each in usable_invariants(v)} for v in (old, new))
    kept = {(each.query, each.level) for each in after.values()}
    for name in before | after:
        was, now = before.get(name), after.get(name)
        if was and now and (was.query, was.level) == (now.query, now.level):
            continue
        holds = was is None or not kept.isdisjoint({(was.query, was.level), (was.query, "error")})
        kind = ItemKind.SETTING if holds else ItemKind.LOOSENED
        yield Setting(kind, f"invariant {name}", _spelt(was, now), _spelt(now, was))


def verdicts(
    versions: Sequence[Version], olds: Sequence[Store], new: Store, touched: Collection[Row]
) -> Iterator[InvariantVerdict]:
    """Find what `new` breaks and no old version did, and the reverse, under all invariants."""
    declared = usable_invariants(*versions)
    came = invariants.brought(olds, new, declared, touched)
    went, *went_from_others = (invariants.brought([new], old, declared, touched) for old in olds)
    for others in went_from_others:
        identities = {violation.identity for violation in others}
        went = [violation for violation in went if violation.identity in identities]
    went = [violation for violation in went if violation.key is not None]
    for kind, store, found in (ItemKind.VIOLATION, new, came), (ItemKind.MENDED, olds[0], went):
        for violation, problem in zip(found, invariants.problems(store, found), strict=True):
            yield InvariantVerdict(kind, violation, problem)


def _spelt(invariant: Invariant | None, other: Invariant | None) -> str:
    """Spell out what differs from the other version."""
    if invariant is None:
        return _ABSENT
    parts: list[str] = []
    if other is None or other.level != invariant.level:
        parts.append(invariant.level)
    if other is None or other.query != invariant.query:
        lines = (line.strip(" \t,") for line in invariant.forbid.splitlines())
        parts.append(f"forbid {', '.join(filter(None, lines))}")
    return ", ".join(parts)
