"""The `EXPECTS` shapes as types for a generated client.

Checking can pass over an odd tag, but a static type built on one would lie, so it is refused.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from cave_git.engine.shapes.expects import declarations as declarations
from cave_git.errors import InputError, Problem
from cave_git.language import ids
from cave_git.language.lexical import is_verb
from cave_git.language.sensitivity import Level
from cave_git.store.store import Store
from cave_git.text.graph import Row

#: Names that a generated module uses for something else, in either language.
_TAKEN = {"CaveStore", "CaveValue", "False", "None", "True"}
_REDECLARE = "declare it again with the right tags, or run: cave-git retract {id}"
_RENAME = "declare the shape on a type with another name, and run: cave-git retract {id}"


class Field(NamedTuple):
    type: str
    name: str
    kind: str  # attribute or relation
    cardinality: str  # one or some
    unit: str | None
    verb: str | None  # of a relation: as its rows store it
    inverse: bool | None  # of a relation: whether the instance is the object of those rows


class Type(NamedTuple):
    name: str
    pascal: str
    snake: str
    fields: list[Field]


def types(store: Store, ceiling: Level) -> list[Type]:
    """The types and their fields, in code-point order. Raises with every fault at once."""
    fields: dict[str, dict[str, tuple[Field, Row]]] = defaultdict(dict)
    faults: list[tuple[Row, str, str]] = []
    visible = store.narrowed(ceiling=ceiling)
    for row in declarations(visible):
        type, name = row.claim.subject, row.claim.payload
        if messages := list(_tag_faults(row, name)):
            faults += [(row, message, _REDECLARE) for message in messages]
            continue
        field = _field(visible, row, name)
        first, earlier = fields[type].setdefault(name, (field, row))
        if first != field:
            faults.append((row, f"this disagrees with: {earlier.claim.body()}", _REDECLARE))
    found = [_type(name, [f for f, _ in fields[name].values()]) for name in sorted(fields)]
    for name, message in _name_faults(found):
        faults.append((min(row for _, row in fields[name].values()), message, _RENAME))
    if faults:
        raise InputError(_problems(store, faults))
    return found


def _tagged(row: Row, key: str) -> list[str | None]:
    return [value for name, value in row.claim.tags if name == key]


def _tag_faults(row: Row, name: str) -> Iterator[str]:
    cardinalities, units = _tagged(row, "cardinality"), _tagged(row, "unit")
    if cardinalities not in ([], ["one"], ["some"]):
        yield "#cardinality must be given at most once, as one or some"
    if units and is_verb(name):
        yield f"{name} is a relation, which has no #unit"
    elif len(units) > 1 or not all(units):
        yield "#unit must be given at most once, with a unit"


def _field(store: Store, row: Row, name: str) -> Field:
    [cardinality], [unit] = _tagged(row, "cardinality") or [None], _tagged(row, "unit") or [None]
    verb, inverse = store.vocabulary.resolve(name) if is_verb(name) else (None, None)
    kind = "relation" if verb else "attribute"
    return Field(row.claim.subject, name, kind, cardinality or "some", unit, verb, inverse)


def _type(name: str, fields: list[Field]) -> Type:
    words = re.findall(r"[^\W_]+", name)
    pascal = "".join(word[0].upper() + word[1:] for word in words)
    return Type(name, pascal, "_".join(words).lower(), sorted(fields, key=lambda f: f.name))


def _name_faults(found: list[Type]) -> Iterator[tuple[str, str]]:
    owners: dict[str, str] = {}
    for name, pascal, snake, _ in found:
        rivals = {owners.setdefault(identifier, name) for identifier in (pascal, snake)} - {name}
        if not (name.isascii() and pascal.isidentifier()):
            yield name, f"the type {name} cannot become an ASCII identifier"
        elif pascal in _TAKEN:
            yield name, f"the type {name} would become {pascal}, which a client needs for itself"
        elif rivals:
            yield name, f"the types {min(rivals)} and {name} would become one identifier"


def _problems(store: Store, faults: list[tuple[Row, str, str]]) -> Iterator[Problem]:
    places = store.locate([row.id for row, _, _ in faults])
    for row, message, hint in faults:
        problem = Problem(message, hint.format(id=ids.short(row.id)), code="shape-not-a-type")
        yield problem.at(*places.get(row.id, ("", 0)), row.claim.body())
