"""Takes a belief series back to an earlier state, which in a history means appending to it."""

from cave_git.language.claim import Claim


def undoing(current: Claim, wanted: Claim | None, reason: str) -> Claim | None:
    """The claim to append, if any, for a series to say `wanted` again; None for it to be silent.

    An earlier claim comes back whole, since its comment may be a rule's label or an action's help.
    """
    if wanted is None or wanted.conf == 0:
        return current._replace(conf=0.0, comment=reason) if current.conf > 0 else None
    return None if wanted == current else wanted
