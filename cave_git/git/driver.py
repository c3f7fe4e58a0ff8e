"""The merge driver: works out what git is doing, merges, and writes only git's %A file.

Git adds no markers of its own to a driver's conflict. So whenever the result is not a clean
union, the file must hold both sides between markers, or `git add` could drop one unnoticed.
"""

import re
from pathlib import Path
from typing import NamedTuple

from cave_git import files
from cave_git.errors import CaveError, InputError, Problem, Severity
from cave_git.git import settings
from cave_git.git.command import Git
from cave_git.git.repository import Repository, merging_heads
from cave_git.text import merge
from cave_git.text.merge import Merge, Mode

_ANNOTATED = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*;@[ \t]", re.MULTILINE)


class Outcome(NamedTuple):
    clean: bool
    messages: list[Problem]


def run(base: Path, ours: Path, theirs: Path, path: str) -> Outcome:
    """Merge into `ours`. `path` is the file's name in the repository."""
    texts = base.read_bytes(), ours.read_bytes(), theirs.read_bytes()
    try:
        if not any(map(_ANNOTATED.search, texts)):
            return _merge_as_text(base, ours, theirs)
        text, outcome = _merge(*texts)
    except Exception as error:  # whatever went wrong, neither side may be lost
        causes = error.problems if isinstance(error, InputError) else []
        failure = Problem(f"could not merge: {_cause(error)}", "run: cave-git repair")
        text, outcome = merge.conflict(*texts[1:]), Outcome(False, [*causes, failure])
    files.replace(ours, text)
    return outcome._replace(messages=[m._replace(path=m.path or path) for m in outcome.messages])


def _cause(error: Exception) -> str:
    return "the settings cannot be read" if isinstance(error, InputError) else repr(error)


def _merge_as_text(base: Path, ours: Path, theirs: Path) -> Outcome:
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    result = Git(Path.cwd()).call("merge-file", *labels, "--", str(ours), str(base), str(theirs))
    if result.returncode > 127:  # up to there, it counts the conflicts
        raise CaveError(result.stderr.decode(errors="replace").strip())
    return Outcome(result.returncode == 0, [])


def _merge(base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, Outcome]:
    mode = Mode.UNION
    if not merging_heads() and (repository := _work_tree()):
        mode = Mode.PICK
        rebasing = any((repository.git_dir / d).exists() for d in ("rebase-merge", "rebase-apply"))
        if not rebasing and merge.only_removes(base, theirs):
            hint = "run: git revert --abort, then: cave-git revert <commit>"
            refusal = Problem("a revert would delete rows, and history only grows", hint)
            return ours, Outcome(False, [refusal])
    result = merge.merge(base, ours, theirs, mode)
    messages = _describe(result)
    if result.divergences and _settings().on_divergence == "conflict":
        hint = "append the decision with cave-git add, then git add the file and continue"
        messages.append(Problem('all rows are merged, but on-divergence is "conflict"', hint))
    clean = all(message.severity < Severity.ERROR for message in messages)
    return result.text, Outcome(clean, messages)


def _work_tree() -> Repository | None:
    """Without one, nothing can be picked or reverted: a server, or a person, asks for a merge."""
    try:
        repository = Repository.find()
    except CaveError:
        return None
    return repository if repository.has_work_tree else None


def _settings() -> settings.Settings:
    file = Path(settings.FILE)  # git runs a driver at the top of the work tree
    return settings.parse(file.read_bytes() if file.exists() else b"")


def _describe(result: Merge) -> list[Problem]:
    mend = "run: cave-git repair"
    return [
        *(Problem(f"in {p.path}: {p.message}", mend).at("", p.line, p.text) for p in result.faults),
        *(
            Problem(f"id {a.id} has two contents; ours: {a.claim}; theirs: {b.claim}", mend)
            for a, b in result.forks
        ),
        *(
            Problem(f"{row.claim.fact} has no effect after this merge: {why}", None, Severity.NOTE)
            for row, why in result.clashes
        ),
        *(
            Problem(
                f"both sides changed one belief\n  ours:    {a.claim.body()}"
                f"\n  theirs:  {b.claim.body()}\n  current: {current.claim.body()}",
                severity=Severity.NOTE,
            )
            for a, b, current in result.divergences
        ),
    ]
