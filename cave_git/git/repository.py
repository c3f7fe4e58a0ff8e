"""A git repository, and the versions of the knowledge in it: work tree, index and commits."""

import hashlib
import os
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from cave_git import progress
from cave_git.errors import CaveError, InputError, Problem, refuse
from cave_git.git import discovery, settings
from cave_git.git.command import Git
from cave_git.git.settings import Settings, SourceEntry
from cave_git.store import scratch
from cave_git.text.snapshot import File, Snapshot

if TYPE_CHECKING:
    from cave_git.language.invariant import Invariant

T = TypeVar("T")

KNOWLEDGE = "knowledge.cave"
SEGMENTS = "knowledge.d"
PATHS = (KNOWLEDGE, SEGMENTS)  # as pathspecs
REBASING = ("rebase-merge", "rebase-apply")  # states, for `Repository.is_in`

_IN_SEGMENTS = re.compile(rf"{re.escape(SEGMENTS)}/[^./][^/]*\.cave")
SYMLINK = "120000"
WORK_TREE = "the work tree"  # the name of its version


class UnmergedError(CaveError):
    """The index holds a conflict, so there is no single staged version."""


class Version(NamedTuple):
    """The knowledge and the settings at one point. `commit` is None unless that is a commit."""

    name: str
    files: Snapshot
    settings_file: File | None = None
    commit: str | None = None

    @property
    def settings(self) -> Settings:
        return settings.parse(self.settings_file.data if self.settings_file else b"")

    def invariants(self) -> list["Invariant"]:
        """Read the invariants of the settings, or raise with all that is wrong with them."""
        usable, problems = self.read_invariants()
        refuse(problems)
        return usable

    def read_invariants(self) -> tuple[list["Invariant"], list[Problem]]:
        if not (self.settings_file and (entries := self.settings.invariant)):
            return [], []
        from cave_git.git import invariants  # only a team that has some pays for the import

        return invariants.read(entries, self.settings_file.data)

    @property
    def sources(self) -> tuple[SourceEntry, ...]:
        """The declared sources. Settings that cannot be read declare none."""
        if self.settings_file and b"source" in self.settings_file.data:
            with suppress(InputError):
                return self.settings.source
        return ()


def usable_invariants(*versions: Version) -> list["Invariant"]:
    """Gather the invariants that can be read from these versions, each once, errors first."""
    found = []
    for version in versions:
        with suppress(InputError):
            found += version.read_invariants()[0]
    distinct: dict[object, Invariant] = {}
    for invariant in sorted(found, key=lambda invariant: invariant.level != "error"):
        distinct.setdefault((invariant.name, invariant.query), invariant)
    return list(distinct.values())


NOTHING = Version("no commit", Snapshot())


@dataclass(frozen=True)
class Repository:
    git: Git  # runs at the top of the work tree, if there is one
    git_dir: Path  # of this work tree
    common_dir: Path  # that all work trees share
    hooks: Path  # wherever `core.hooksPath` puts them
    object_format: str
    has_work_tree: bool

    @classmethod
    def find(cls, start: Path | None = None) -> "Repository":
        return cls(**discovery.discover((start or Path.cwd()).resolve())._asdict())

    @property
    def is_under_jujutsu(self) -> bool:
        return self.has_work_tree and (self.root / discovery.JUJUTSU_FOLDER).is_dir()

    @property
    def root(self) -> Path:
        if not self.has_work_tree:
            hint = "run this in one, or name a revision"
            raise CaveError("there is no work tree here", hint, code="no-work-tree")
        return self.git.directory

    @property
    def private(self) -> Path:
        """Our folder in the git dir. Deleting it costs time, and nothing else."""
        return self.git_dir / "cave"

    def git_path(self, name: str) -> Path:
        """Ask git where a file is: work trees share some, and keep others apart."""
        return self.git.directory / self.git.text("rev-parse", "--git-path", name)

    def is_in(self, *states: str) -> bool:
        """Whether git has left any of these marks of unfinished work, such as MERGE_HEAD."""
        return any((self.git_dir / state).exists() for state in states)

    def indexing(self, work: Callable[[scratch.Scratch], T], *, typed: bool = False) -> T:
        """With `typed`, a valid line without an id is a row, as it is for readers, and no fault."""
        return scratch.run(self.private, work, self._other_work_trees, typed=typed)

    def _other_work_trees(self) -> list[Path]:
        """Our private folder in each of this clone's other work trees, the main one first."""
        common = self.git.directory / self.git.text("rev-parse", "--git-common-dir")
        folders = (folder.resolve() / "cave" for folder in (common, *common.glob("worktrees/*")))
        return [folder for folder in folders if folder != self.private]

    def commit(self, revision: str) -> str | None:
        name = f"{revision}^{{commit}}" if not revision.startswith(":/") else revision
        return self.git.optional("rev-parse", "--quiet", "--verify", "--end-of-options", name)

    def resolve(self, revision: str) -> str:
        if commit := self.commit(revision):
            return commit
        hint = self._missing_hint("check the name")
        raise CaveError(f"{revision} is not a commit", hint, code="not-a-commit")

    def merge_base(self, one: str, other: str) -> str:
        if base := self.git.optional("merge-base", self.resolve(one), self.resolve(other)):
            return base
        hint = self._missing_hint(f"compare them directly: {one}..{other}")
        raise CaveError(f"{one} and {other} have no common ancestor", hint, code="no-merge-base")

    def at(self, revision: str) -> Version:
        return self.at_commit(self.resolve(revision))._replace(name=revision)

    def at_commit(self, commit: str) -> Version:
        """As `at`, for the full id of a commit, which spares a call of git."""
        listing = partial(self._blobs, ("ls-tree", "-r", "--full-tree", commit))
        return self._version(commit[:8], listing)._replace(commit=commit)

    def head(self) -> Version:
        """Read HEAD. It is empty before the first commit, and an unreadable one is an error."""
        born = self.git.optional("rev-parse", "--quiet", "--verify", "HEAD")
        return self.at("HEAD") if born else NOTHING

    def staged(self) -> Version:
        """What a commit would hold. In a hook, git points us at the index that it will use."""
        return self._version("the index", partial(self._blobs, ("ls-files", "--stage")))

    @progress.stage("looking at the work tree")
    def work_tree(self) -> Version:
        """The files as they are now. Sealed ones that git knows to be unchanged are not read."""
        while True:
            paths = self._paths_on_disk()
            files = self._unchanged()
            read = {path: self._on_disk(path) for path in {KNOWLEDGE, *paths} - files.keys()}
            if self._paths_on_disk() == paths:  # or else rows may have moved to an unseen file
                break
        files |= {path: file for path, file in read.items() if file}
        snapshot = Snapshot(sorted(files.items()))
        return Version(WORK_TREE, snapshot, self._on_disk(settings.FILE))

    def work_tree_settings(self) -> Version:
        """The work tree without its knowledge, which spares reading that."""
        return Version(WORK_TREE, Snapshot(), self._on_disk(settings.FILE))

    def parent(self, commit: str, number: int = 1) -> Version:
        """Read a parent from the commit object, because git hides those beyond a shallow clone."""
        header = self.git.run("cat-file", "commit", commit).partition(b"\n\n")[0]
        parents = [line[7:].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]
        if number > max(len(parents), 1):
            message = f"{commit[:8]} has no parent number {number}"
            raise CaveError(
                message,
                "take its first parent",
                cli_hint="leave out --mainline",
                code="no-such-parent",
            )
        return self.at(parents[number - 1]) if parents else NOTHING

    def parents(self) -> list[Version]:
        """The parents of the commit being made: HEAD, and in a merge the other heads."""
        merge_head = self.git_dir / "MERGE_HEAD"
        # While pre-merge-commit runs there is no MERGE_HEAD yet, only these variables.
        others = merge_head.read_text().split() if merge_head.exists() else merging_heads()
        return [self.head(), *(self.at(commit)._replace(name=commit[:8]) for commit in others)]

    def shallow(self) -> set[str]:
        """The commits whose parents this clone lacks."""
        listing = self.git_path("shallow")
        return set(listing.read_text().split() if listing.exists() else ())

    def blob(self, oid: str) -> File:
        return File(oid, partial(self.git.run, "cat-file", "blob", oid))

    def holds(self, oid: str) -> bool:
        """Whether this clone has an object. Unlike cat-file, it asks no promisor remote."""
        options = "--objects", "--missing=allow-any", "--ignore-missing"
        return bool(self.git.optional("rev-list", *options, oid))

    def file(self, data: bytes) -> File:
        """Make a file whose digest is the one that git would give its content as a blob."""
        digest = hashlib.new(self.object_format, b"blob %d\0" % len(data), usedforsecurity=False)
        digest.update(data)
        return File(digest.hexdigest(), lambda: data)

    def _paths_on_disk(self) -> set[str]:
        try:
            names = os.listdir(self.root / SEGMENTS)  # noqa: PTH208 (glob hides a failure to read)
        except FileNotFoundError:
            return set()
        return set(filter(is_knowledge, (f"{SEGMENTS}/{name}" for name in names)))

    def _unchanged(self) -> dict[str, File]:
        """The files that are as git's index has them, or that a sparse checkout leaves out."""
        strict = "-c core.trustctime=true -c core.checkStat=default -c core.fsmonitor=false"
        listing = "ls-files -z -v --stage --cached --modified --"
        files, doubted = {}, set()
        for entry in self.git.text(*strict.split(), *listing.split(), *PATHS).split("\0")[:-1]:
            details, _, path = entry.partition("\t")
            tag, mode, oid, _ = details.split()
            left_out = tag in "Ss" and not (self.root / path).exists()
            if is_knowledge(path) and mode != SYMLINK and (tag == "H" or left_out):
                files[path] = self._checked_out(path, oid)
            else:
                doubted.add(path)
        if files.keys() == {KNOWLEDGE} and (self.root / KNOWLEDGE).exists():
            return {}  # the one file that people edit is always read
        return {path: file for path, file in files.items() if path not in doubted}

    def _checked_out(self, path: str, oid: str) -> File:
        """Give a blob that loads from the work tree if it is the same there, which is quicker."""

        def load() -> bytes:
            file = self._on_disk(path)
            return (file if file and file.digest == oid else self.blob(oid)).data

        return File(oid, load)

    def _on_disk(self, path: str) -> File | None:
        try:
            return self.file((self.root / path).read_bytes())
        except FileNotFoundError:
            return None

    def _version(self, name: str, listing: Callable[..., dict[str, File]]) -> Version:
        files = listing(*PATHS, settings.FILE)
        settings_file = files.pop(settings.FILE, None)
        snapshot = Snapshot({path: file for path, file in files.items() if is_knowledge(path)})
        return Version(name, snapshot, settings_file)

    def _blobs(self, command: tuple[str, ...], *paths: str, follow: bool = True) -> dict[str, File]:
        files = {}
        for entry in self.git.entries(*command, "--", *(f":(top,literal){p}" for p in paths)):
            details, _, path = entry.partition("\t")
            mode, second, third = details.split()
            if third in ("1", "2", "3"):
                message, hint = f"{path} has an unresolved merge conflict", "run: cave-git repair"
                raise UnmergedError(message, hint, code="unmerged-file")
            staged = command[0] == "ls-files"
            file = self.blob(oid := second if staged else third)
            if mode != SYMLINK:
                likely_on_disk = self.has_work_tree and (staged or path.startswith(SEGMENTS))
                files[path] = self._checked_out(path, oid) if likely_on_disk else file
            elif follow and (target := link_target(path, os.fsdecode(file.data))):
                linked = self._blobs(command, target, follow=False)
                files |= {path: linked[target]} if target in linked else {}
        return files

    def _missing_hint(self, otherwise: str) -> str:
        if self.git.optional("rev-parse", "--is-shallow-repository") == "true":
            return "this clone is shallow; run: git fetch --unshallow"
        return otherwise


def is_knowledge(path: str) -> bool:
    """Whether a path from the top is part of the store. Editors keep hidden files beside ours."""
    return path == KNOWLEDGE or _IN_SEGMENTS.fullmatch(path) is not None


def merging_heads() -> list[str]:
    """The commits that `git merge` names to the programs it runs. Other commands name none."""
    return sorted(name[8:].lower() for name in os.environ if name.startswith("GITHEAD_"))


def link_target(path: str, link: str) -> str | None:
    """Where a symlink leads, unless that is outside the repository, where git keeps nothing."""
    target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link))
    return None if target.startswith(("/", "../")) else target
