"""Finds the commit that a branch was at, at some time."""

import re
import time

from cave_git.errors import CaveError
from cave_git.git.repository import NOTHING, Repository, Version
from cave_git.language import periods

_SECONDS = {"h": 3600, "d": 86_400, "w": 7 * 86_400}
_AGO = re.compile(r"([0-9]{1,6})[ .]?(h|hours?|d|days?|w|weeks?)(?:[ .]ago)?")


def version_before(repository: Repository, when: str, tip: str = "HEAD") -> Version:
    """Give the last version that was committed to a branch before a period began.

    Only first parents count, so what was merged since then is new, whenever it was written.
    """
    last_second = _seconds(when) - 1
    if tip == "HEAD" and repository.commit(tip) is None:
        return NOTHING
    listing = ("rev-list", "--first-parent", "-1", f"--min-age={max(last_second, 0)}")
    if commit := repository.git.text(*listing, repository.resolve(tip), "--"):
        return repository.at(commit)
    if repository.shallow():
        message = f"this clone is shallow, and lacks the commits before {when}"
        raise CaveError(message, "run: git fetch --unshallow", code="shallow-clone")
    return NOTHING


def _seconds(when: str) -> int:
    if period := periods.moment(when):
        return period.start // 1000
    if ago := _AGO.fullmatch(when):
        return int(time.time()) - int(ago[1]) * _SECONDS[ago[2][0]]
    hint = "write 2026-01-15, 2026-W03, a timestamp, or an age such as 12h, 7d or 2w"
    raise CaveError(f"{when} is not a time", hint, code="bad-time")
