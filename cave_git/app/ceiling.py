"""Keeps what is above a ceiling out of errors, and out of reach of the names of revisions."""

import re
from collections.abc import Iterable

from cave_git.errors import CaveError, InputError, Problem
from cave_git.git.repository import Version, is_knowledge
from cave_git.language.sensitivity import UNLABELLED, Level

_SEARCHES_MESSAGES = re.compile(r":/|\^\{/")
_LABEL = re.compile(rb"#sensitiv", re.IGNORECASE)


def check_revision(revision: str, ceiling: Level) -> None:
    """Refuse a search of commit messages. They have no labels, and a hit would confirm a guess."""
    if ceiling < Level.RESTRICTED and _SEARCHES_MESSAGES.search(revision):
        raise CaveError(
            f"{revision} searches commit messages, which are not shown up to {ceiling}",
            "name a branch, a tag or a commit",
            cli_hint="name a branch, a tag or a commit, or pass --max-sensitivity restricted",
            code="revision-searches-messages",
        )


def unquoted(error: InputError, ceiling: Level, versions: Iterable[Version]) -> InputError:
    """Reduce an error in the stored text to its places, if any line of that text may be hidden.

    How sensitive a line is cannot be known until all of the text can be read.
    """
    texts = (version.files.text(path) for version in versions for path in version.files)
    if ceiling == Level.RESTRICTED or (
        ceiling >= UNLABELLED and not any(map(_LABEL.search, texts))
    ):
        return error
    message = f"this line cannot be read, and is not shown because it may be above {ceiling}"
    hint = "to see why, run: cave-git check"
    return InputError(
        Problem(message, hint, code=problem.code).at(problem.path, problem.line)
        if is_knowledge(problem.path.rpartition(":")[2])
        else problem
        for problem in error.problems
    )
