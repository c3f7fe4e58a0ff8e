"""Mends the work tree's text, from its parents and from the stages of a conflict."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from cave_git import progress
from cave_git.errors import note
from cave_git.git import reverts, segments
from cave_git.git.original_rows import first_committed
from cave_git.git.repository import KNOWLEDGE, PATHS, REBASING, Repository, Version, is_knowledge
from cave_git.git.write_path import edit, existing
from cave_git.repair.picked_files import repick
from cave_git.repair.plan import Action, Plan, RowRepair, plan_repair
from cave_git.repair.sound_text import has_lost_nothing, if_in_layout
from cave_git.repair.typed_rows import move_to_segment, notes_on_typed
from cave_git.text import blocks, merge, reader
from cave_git.text.graph import Row
from cave_git.text.snapshot import Snapshot

_PICKING = ("CHERRY_PICK_HEAD", *REBASING)
_MERGING = ("MERGE_HEAD", "SQUASH_MSG")
_REVERTING = note(
    "the rows that git revert would delete are kept, so it undoes nothing",
    "run: git revert --abort, then: cave-git revert <commit>",
    code="revert-undoes-nothing",
)


class Repaired(NamedTuple):
    mended: Plan
    unmerged: list[str]  # git holds these to be in conflict until they are staged
    deleted: list[str]  # files that a cherry-pick should not have brought


def repair(
    repository: Repository,
    *,
    revisions: Sequence[str] = (),
    retract: bool = True,
    dry_run: bool = False,
) -> Repaired:
    """Repair, also from `revisions`. Without `retract`, deleted rows come back as believed."""
    earlier = [repository.at(revision) for revision in revisions]

    def change(version: Version) -> tuple[Repaired, dict[str, bytes | None]]:
        files, unpicked, relinked = repick(repository, version)
        repicked = files.changed(version.files)
        past = _Past(repository, version, earlier, settled=repicked, retract=retract)
        is_lost = any(KNOWLEDGE in v for v in past.parents) and KNOWLEDGE not in version.files
        if not is_lost:
            existing(repository, version)
        if if_in_layout(repository, files, partial(has_lost_nothing, past=past)):
            mended = Plan({}, [], [], [])
        else:
            with progress.stage("repairing"):
                mended = plan_repair(files, past, lambda: segments.target(repository, version))
        if past.merged and repository.is_in("REVERT_HEAD"):
            mended.notes.append(_REVERTING)
        if is_lost:
            mended.files.setdefault(KNOWLEDGE, b"")
        mended.steps.extend(RowRepair(Action.UNPICKED, row) for row in unpicked)
        mended.steps.extend(RowRepair(Action.RELINKED, row) for row in relinked)
        gained = {path: files.text(path) for path in repicked if path in files}
        mended = mended._replace(files=gained | mended.files)
        deleted = [path for path in repicked if path not in mended.files]
        typed = [step.row for step in mended.steps if step.action is Action.ADOPTED]
        mended.notes.extend(notes_on_typed(repository, version, mended.files, typed))
        return Repaired(mended, past.unmerged, deleted), {**mended.files, **dict.fromkeys(deleted)}

    result = edit(repository, change, dry_run=dry_run)
    if not dry_run:
        written, _, steps, _ = result.mended
        adopted = {step.row.id for step in steps if step.action is Action.ADOPTED}
        written.update(move_to_segment(repository, adopted, written))
    return result


def plan_unsaved(repository: Repository, version: Version, *, retract: bool) -> Plan:
    """Plan the repair of texts that are still in an editor. Nothing is written or indexed."""
    past = _Past(repository, version, [], settled=(), retract=retract)
    return plan_repair(version.files, past, lambda: segments.target(repository, version))


class _Past:
    def __init__(
        self,
        repository: Repository,
        version: Version,
        earlier: list[Version],
        *,
        settled: Collection[str],
        retract: bool,
    ) -> None:
        """`settled` are the files that are mended already, whatever conflict git holds for them."""
        self._repository = repository
        self._version = version
        self._parents = repository.parents()
        self._earlier = earlier
        self.retract = retract
        commits = reverts.ancestry(repository, self._parents)
        self.reverted: Mapping[str, str] = reverts.reverted_rows(repository, commits)
        self.parents = [parent.files for parent in self._parents]
        self.earlier = [version.files for version in earlier]
        self.merged = Snapshot()
        self.unpicked: set[str] = set()
        is_pick = _is_pick(repository)
        mode = merge.Mode.PICK if is_pick else merge.Mode.UNION
        stages = _stages(repository)
        self.unmerged = sorted(stages)
        for path in sorted(stages.keys() - set(settled)):
            base, ours, theirs = stages[path]
            text = merge.merge(base, ours, theirs, mode).text
            self.merged[path] = repository.file(text)
            if is_pick:
                left_out = blocks.compare(base, text).removed
                self.unpicked.update(reader.read(path, left_out).graph.rows)
        for files in (self.merged, *self.parents) if self.unpicked else ():
            self.unpicked -= files.locate(self.unpicked).keys()

    def originals(self, ids: Collection[str]) -> dict[str, Row]:
        found: dict[str, Row] = {}
        for parent in self._parents:
            if parent.commit and (unknown := set(ids) - found.keys()):
                found |= first_committed(self._repository, parent.commit, unknown)
        return found

    def deleted_on_purpose(self, ids: Collection[str]) -> set[str]:
        """Select the rows that the work tree or a plain commit deleted from a file that it kept."""
        repository, head = self._repository, self._parents[0]
        if not (ids and self.retract) or self.merged or repository.is_in(*_PICKING, *_MERGING):
            return set()
        found = _in_files_kept(ids, head.files, self._version.files)
        found |= self.reverted.keys() & ids - head.files.locate(ids).keys()
        for version in self._earlier if head.commit else ():
            options = ("--no-merges", "--full-history", f"{version.commit}..{head.commit}")
            for commit in repository.git.text("rev-list", *options, "--", *PATHS).split():
                if parent := repository.commit(f"{commit}^"):
                    after = repository.at(commit).files
                    had = _in_files_kept(ids, repository.at(parent).files, after)
                    found |= had - after.locate(had).keys()
        return found


def _is_pick(repository: Repository) -> bool:
    """Whether a conflict is that of a pick. A stash leaves no mark, and neither does Jujutsu."""
    if repository.is_in("MERGE_HEAD"):
        return False
    return repository.is_in(*_PICKING) or not (
        repository.is_in("SQUASH_MSG") or repository.is_under_jujutsu
    )


def _in_files_kept(ids: Collection[str], old: Snapshot, new: Snapshot) -> set[str]:
    """Select the rows that the old version has in a file which the new one changed and kept.

    A file of several blocks that is now empty is lost too: a failed write leaves it so.
    """
    paths = old.keys() & new.keys() & set(old.changed(new))
    kept = (path for path in paths if new.text(path).strip() or b"\n;@ " not in old.text(path))
    return set(Snapshot({path: old[path] for path in kept}).locate(ids))


def _stages(repository: Repository) -> dict[str, list[bytes]]:
    """The base, ours and theirs of each file that is in conflict. One that is absent is empty."""
    stages: dict[str, list[bytes]] = defaultdict(lambda: [b"", b"", b""])
    for entry in repository.git.entries("ls-files", "--unmerged", "--", *PATHS):
        details, _, path = entry.partition("\t")
        _, oid, stage = details.split()
        if is_knowledge(path):
            stages[path][int(stage) - 1] = repository.blob(oid).text
    return stages
