"""What is wrong in the knowledge. `_edits` is an argument only so that it keys the memory."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Literal, NamedTuple

from cave_git.app.check import violations
from cave_git.app.connect import SourceStates
from cave_git.app.drift import Drift
from cave_git.app.pages.catalogue import Catalogue, remembered
from cave_git.app.results.evidence import CitingBelief
from cave_git.app.results.invariants import InvariantViolation, invariant_violations
from cave_git.app.results.shapes import Expectation, Violation
from cave_git.app.results.sources import SourceState
from cave_git.engine.shapes import expects
from cave_git.language.credentials import masked_claim
from cave_git.wording import count


class Fault(NamedTuple):
    kind: Literal["shape", "invariant", "drift", "source"]
    check: str  # the shape, the invariant, or the file that is cited or declared
    message: str
    entities: tuple[str, ...]
    is_warning: bool = False


def all_faults(catalogue: Catalogue) -> list[Fault]:
    return [*_violations(catalogue), *_in_other_files(catalogue, catalogue.edits)]


def faults_by_entity(catalogue: Catalogue) -> dict[str, list[Fault]]:
    return _by_entity(catalogue, catalogue.edits)


@remembered
def violations_by_entity(catalogue: Catalogue) -> dict[str, list[Violation]]:
    found = defaultdict(list)
    for violation in violations(catalogue.store, expects.check(catalogue.store).violations):
        found[violation.entity].append(violation)
    return found


@remembered
def _by_entity(catalogue: Catalogue, _edits: Hashable) -> dict[str, list[Fault]]:
    return grouped(all_faults(catalogue), lambda fault: fault.entities)


@remembered
def _violations(catalogue: Catalogue) -> list[Fault]:
    names = catalogue.index().names

    def broken(found: InvariantViolation) -> Fault:
        bound = (*found.bindings.values(), *(name for path in found.paths for name in path))
        entities = tuple(name for name in dict.fromkeys(bound) if name in names)
        return Fault("invariant", found.invariant, found.message, entities, found.level != "error")

    shapes = (each for found in violations_by_entity(catalogue).values() for each in found)
    return [*map(broken, invariant_violations(catalogue.store)), *map(_shape, shapes)]


@remembered
def _in_other_files(catalogue: Catalogue, _edits: Hashable) -> list[Fault]:
    source, store = catalogue.source, catalogue.store
    if not source.has_revisions:
        return []
    found = list(map(_drift, Drift().read(source, store).drifted))
    for state in SourceStates().examine(source, store) if source.version().sources else ():
        if not state.is_in_step:
            message = _gap(state, source.may_hide)
            found.append(Fault("source", state.name, message, (), is_warning=True))
    return found


def _shape(found: Violation) -> Fault:
    return Fault("shape", check_name(found.expectation), found.problem.message, (found.entity,))


def _drift(belief: CitingBelief) -> Fault:
    """Without the cited text, which has no sensitivity label."""
    claim = belief.row.claim
    worst = next(each for each in belief.evidence if each.state is belief.state)
    message = f"{worst.message}. It is cited for “{masked_claim(claim).fact}”."
    return Fault("drift", worst.cited.path, message, (claim.subject,), is_warning=True)


def _gap(state: SourceState, may_hide: bool) -> str:
    if state.unreadable:
        return f"{state.name} cannot be read"
    if may_hide:  # the counts are of every row
        return f"{state.name} has changed since it was last connected"
    stated, retracted = count(state.stated, "claim"), count(state.retracted, "belief")
    return f"{state.name} has {stated} to add and {retracted} to retract"


def check_name(shape: Expectation) -> str:
    return f"{shape.type} EXPECTS {shape.name}"


def grouped(found: list[Fault], keys: Callable[[Fault], Iterable[str]]) -> dict[str, list[Fault]]:
    groups = defaultdict(list)
    for fault in found:
        for key in dict.fromkeys(keys(fault)):
            groups[key].append(fault)
    return dict(groups)
