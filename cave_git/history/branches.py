"""The branches, tags and commits that a reader can pick."""

from typing import NamedTuple

from cave_git.git.repository import PATHS, Repository

_TRUNKS = ("main", "master", "origin/HEAD")


class Revision(NamedTuple):
    name: str
    date: str
    author: str
    subject: str
    parents: str = ""


class Revisions(NamedTuple):
    branch: str  # that is checked out, or HEAD
    trunk: str  # that the others are likely to be merged into
    refs: list[Revision]
    commits: list[Revision]  # that changed the knowledge, newest first
    more: bool


def listing(repository: Repository, revision: str, limit: int) -> Revisions:
    git = repository.git
    refs = git.text(
        "for-each-ref",
        "--sort=-creatordate",
        f"--count={limit + 1}",
        "--format=%(refname:short)%00%(creatordate:short)%00%(authorname)%00%(subject)",
        *("refs/heads", "refs/remotes", "refs/tags"),
    )
    commit = repository.commit(revision)
    commits = commit and git.text(
        "rev-list",
        "--no-commit-header",
        "--first-parent",
        f"--max-count={limit + 1}",
        "--format=%h%x00%cs%x00%an%x00%s%x00%p",
        *(commit, "--", *PATHS),
    )
    named, made = (
        [Revision(*line.split("\0")) for line in (text or "").split("\n") if line]
        for text in (refs, commits)
    )
    branch = git.optional("symbolic-ref", "--quiet", "--short", "HEAD") or "HEAD"
    trunk = next(filter(repository.commit, _TRUNKS), branch)
    return Revisions(branch, trunk, named[:limit], made[:limit], bool(named[limit:] + made[limit:]))
