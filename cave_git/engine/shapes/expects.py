"""`EXPECTS` shapes (§20.1), and the one gate that compares their violations (§20.3)."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from cave_git.errors import InputError, Problem
from cave_git.language.lexical import is_entity, is_literal, is_verb
from cave_git.language.vocabulary import is_declaration
from cave_git.store.store import NOT_A_QUALIFIER, Store
from cave_git.store.tables import IN_LIST, listed
from cave_git.text.graph import Row


class Expectation(NamedTuple):
    type: str
    name: str  # a verb for a relation, else an attribute
    exactly_one: bool
    unit: str | None
    row: Row

    @property
    def is_relation(self) -> bool:
        return is_verb(self.name)


class Violation(NamedTuple):
    entity: str
    via: str  # the type that the entity's IS names
    expectation: Expectation
    found: int  # distinct values, or distinct other ends
    units: tuple[str | None, ...]
    membership: str  # the id of that IS row

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.entity, self.expectation.type, self.expectation.name

    def problem(self) -> Problem:
        entity, wanted = self.entity, self.expectation
        shape = f"{wanted.type} EXPECTS {wanted.name}"
        claim = f"{entity} {wanted.name}" if wanted.is_relation else f"{entity} HAS {wanted.name}:"
        add = "run: cave-git add -c " + shlex.quote(f"{claim} …{wanted.unit or ''}")
        if not self.found:
            return Problem(f"{entity} has no {wanted.name}, but {shape}", add)
        if wanted.exactly_one and self.found > 1:
            message = f"{entity} has {self.found} of {wanted.name}, but {shape} exactly once"
            return Problem(message, "run: cave-git retract " + shlex.quote(f"{claim} …"))
        units = ", ".join(unit or "no unit" for unit in self.units if unit != wanted.unit)
        return Problem(f"{entity} has {wanted.name} in {units}, but {shape} in {wanted.unit}", add)


class Report(NamedTuple):
    expectations: list[Expectation]
    violations: list[Violation]
    instances: int
    checks: int


def expectations(store: Store) -> list[Expectation]:
    """The shapes in force. One that several sources declare alike counts once."""
    found: dict[tuple[object, ...], Expectation] = {}
    for row in store.rows(f"c.verb = 'EXPECTS' AND {store.asserted()} AND {NOT_A_QUALIFIER}"):
        type, name, tags = row.claim.subject, row.claim.object, row.claim.tags
        if name is None or is_literal(name) or is_literal(type):
            continue
        units = (value for key, value in tags if key == "unit" and value and not is_verb(name))
        shape = Expectation(type, name, ("cardinality", "one") in tags, next(units, None), row)
        found.setdefault(shape[:4], shape)
    return list(found.values())


def check(store: Store, entities: Collection[str] | None = None) -> Report:
    """Check every instance, or only these entities."""
    shapes = expectations(store)
    members = {type: instances(store, type, entities) for type in {s.type for s in shapes}}
    violations = []
    for shape in shapes:
        seen = _observed(store, shape, members[shape.type])
        for entity, (via, membership) in members[shape.type].items():
            values = seen.get(entity, {})
            units = set() if shape.is_relation else set(values.values())
            too_many = shape.exactly_one and len(values) > 1
            if not values or too_many or (shape.unit and units != {shape.unit}):
                listing = tuple(sorted(units, key=lambda unit: unit or ""))
                violations.append(Violation(entity, via, shape, len(values), listing, membership))
    return Report(
        shapes,
        sorted(violations, key=lambda violation: violation.identity),
        len({entity for of_type in members.values() for entity in of_type}),
        sum(len(members[shape.type]) for shape in shapes),
    )


def affected(rows: Iterable[Row]) -> set[str] | None:
    """The entities whose verdict these rows can change, or None if it can be any."""
    entities = set()
    for _, claim, _ in rows:
        if claim.verb in ("EXPECTS", "EXTENDS") or (is_declaration(claim) and claim.verb != "IS"):
            return None
        entities |= {claim.subject, claim.object or claim.subject}
    return entities


def not_in(store: Store, violations: list[Violation]) -> list[Violation]:
    """Those of the violations that this store does not have."""
    if not violations:
        return []
    had = {v.identity for v in check(store, {v.entity for v in violations}).violations}
    return [violation for violation in violations if violation.identity not in had]


@contextmanager
def gate(
    store: Store, rows: Collection[Row], places: Mapping[str, tuple[str, int]] | None = None
) -> Iterator[None]:
    """Raise if inserting `rows` inside the block brings a violation that was not there."""
    before = store.narrowed(as_of=store.newest() or "")
    yield
    if introduced := not_in(before, check(store, affected(rows)).violations):
        raise InputError(located(introduced, rows, places or {}))


def located(
    violations: list[Violation], rows: Iterable[Row], places: Mapping[str, tuple[str, int]]
) -> list[Problem]:
    return [
        violation.problem().at(*places.get(id, ("", 0)))
        for violation, id in zip(violations, culprits(violations, rows), strict=True)
    ]


def culprits(violations: list[Violation], rows: Iterable[Row]) -> list[str]:
    """For each violation, the id of the row to point at: a new row, where one is to blame."""
    new = {row.id: row.claim for row in rows}
    about = {
        (entity, name): id
        for id, claim in new.items()
        for entity in (claim.subject, claim.object)
        for name in (claim.attribute, claim.verb)
    }
    blamed = []
    for entity, _, shape, _, _, membership in violations:
        suspects = (about.get((entity, shape.name)), membership, shape.row.id)
        blamed.append(next((id for id in suspects if id and id in new), membership))
    return blamed


def instances(
    store: Store, type: str, entities: Collection[str] | None
) -> dict[str, tuple[str, str]]:
    """Each instance of the type, with the subtype that it names and the row that does."""
    subtypes = defaultdict(list)
    extending = f"c.verb = 'EXTENDS' AND {store.asserted()}"
    for subtype, supertype in store.select("c.subject, c.object", extending):
        subtypes[supertype].append(subtype)
    types = [type]
    for name in types:  # which grows as it goes
        types += subtypes.pop(name, ())
    where, parameters = f"c.object {IN_LIST}", [listed(types)]
    if entities is not None:
        where, parameters = f"c.subject {IN_LIST} AND +{where}", [listed(entities), *parameters]
    where += f" AND +c.verb = 'IS' AND {store.asserted()}"
    found = store.select("c.subject, c.object, c.id", where, parameters, "ORDER BY +c.id DESC")
    return {entity: (via, id) for entity, via, id in found if is_entity(entity)}


def _observed(
    store: Store, shape: Expectation, entities: Collection[str]
) -> dict[str, dict[str, str | None]]:
    """For each entity, its distinct values or other ends, with the unit of each."""
    if shape.is_relation:
        name, swapped = store.vocabulary.resolve(shape.name)
        own, other = ("object", "subject") if swapped else ("subject", "object")
        where = "+c.verb = ? AND +c.object IS NOT NULL"
    else:
        name, own, other = shape.name, "subject", "value_text"
        where = "+c.verb = 'HAS' AND +c.attribute = ?"
    seen: dict[str, dict[str, str | None]] = defaultdict(dict)
    for entity, value, unit in store.select(
        f"c.{own}, c.{other}, c.value_unit",
        f"c.{own} {IN_LIST} AND {where} AND {store.asserted()}",
        [listed(entities), name],
    ):
        seen[entity][value] = unit
    return seen
