"""What rules, actions and automations owe to the rows that they append (§24.3, §24.4)."""

from collections.abc import Iterable, Iterator

from cave_git.language import provenance
from cave_git.language.claim import Claim
from cave_git.store.store import Store
from cave_git.text.graph import Edge
from cave_git.text.intake import Origin

_TOLERANCE = 1e-9  # other CAVE tools divide by 100, and so differ in the last digit


def is_unchanged(claim: Claim, value: str | None, conf: float) -> bool:
    """Whether the claim only repeats a series whose current row has this value and confidence."""
    return claim.value == value and abs(claim.conf - conf) < _TOLERANCE


def changes(store: Store, claims: Iterable[Claim]) -> list[Claim]:
    """Those of the claims that are not what is believed already."""
    claims = list(claims)
    current = store.latest(claim.key for claim in claims)
    held = {key: (row.claim.value, row.claim.conf) for key, row in current.items()}
    return [c for c in claims if c.key not in held or not is_unchanged(c, *held[c.key])]


def lineage(id: str, premises: Iterable[str], declaration: str) -> Iterator[Edge]:
    yield from (Edge(id, "BECAUSE", premise) for premise in premises)
    yield Edge(id, "VIA", declaration)


def origin(claim: Claim, run: str) -> Origin:
    """For a claim that `run` has stamped."""
    authored = tuple(context for context in claim.contexts if context != f"src:{run}")
    return Origin(str(claim), provenance.authored(authored, run))
