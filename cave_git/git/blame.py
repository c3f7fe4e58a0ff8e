"""The commit that first brought each row.

Rows are followed by id, so no merge, rename, `fmt` or `pack` takes the credit. A row that was
edited in place goes to the first commit that had it as it is now.
"""

import time
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from cave_git.git import added_rows, objects
from cave_git.git.added_rows import AddedRows
from cave_git.git.file_revisions import revisions
from cave_git.git.repository import Repository, Version
from cave_git.language.vocabulary import Vocabulary
from cave_git.text import reader
from cave_git.text.graph import Row


class Commit(NamedTuple):
    id: str
    author: str
    email: str
    date: str  # the author's, in UTC
    subject: str
    boundary: bool  # a shallow clone lacks its parents, so the row may be older


def blame(
    repository: Repository, version: Version, rows: Iterable[Row], vocabulary: Vocabulary
) -> dict[str, Commit]:
    """The commit of each row that has one, by id. The rows and vocabulary are the version's."""
    wanted = {row.id: row for row in rows}
    if not wanted:
        return {}
    first: dict[str, str | None] = {}
    right: dict[str, str | None] = {}
    for commit, added in _history(repository, version):
        for id in wanted.keys() & added.stated:
            first.setdefault(id, commit)
        for text, is_new in ((added.before, False), (added.after, True)):
            for id, row in reader.read("", text.encode()).graph.rows.items() if text else ():
                if row.spelled(vocabulary) == wanted.get(id):
                    right.setdefault(id, commit if is_new else first.get(id))
    found = {id: commit for id, commit in (first | right).items() if commit}
    commits = _described(repository, set(found.values()))
    return {id: commits[commit] for id, commit in found.items()}


def _history(repository: Repository, version: Version) -> Iterator[tuple[str | None, AddedRows]]:
    """What each commit added, oldest first. The work tree comes last, with no commit."""
    tips = [version] if version.commit else repository.parents()
    if commits := [tip.commit for tip in tips if tip.commit]:
        changed = revisions(repository, commits)
        found = added_rows.for_blobs(repository, [(one.old, one.new or "") for one in changed])
        yield from zip((one.commit for one in changed), found, strict=True)
    for path in version.files.changed(tips[0].files):
        yield None, added_rows.between(tips[0].files.text(path), version.files.text(path))


def _described(repository: Repository, commits: Collection[str]) -> dict[str, Commit]:
    if not commits:
        return {}
    cut = repository.shallow()
    options = ("--stdin", "--no-walk", "--encoding=UTF-8", "--format=%H%x00%aN%x00%aE%x00%at%x00%s")
    listing = repository.git.run("rev-list", *options, input=objects.lines(commits))
    entries = (line.split("\0") for line in listing.decode(errors="replace").split("\n"))
    return {
        id: Commit(id, author, email, _utc(seconds), subject, id in cut)
        for id, author, email, seconds, subject in (entry for entry in entries if len(entry) > 1)
    }


def _utc(seconds: str) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(int(seconds or 0)))
