"""`pack` changes several files, and no moment between two of them may lack a row."""

import errno
import os

import pytest

from tests.faults import sabotage, texts
from tests.faults.sabotage import KILLED, Child, at_each_step, calls, die, disk_changes
from tests.support import annotate

pytestmark = sabotage.needs_fork

PACK = ("pack", "--all", "--max-bytes", "250")
SUBJECTS = ["a", "b", "c", "d", "e"]


@pytest.fixture
def scattered(tmp_path):
    """Rows in knowledge.cave, in committed segments, and in a segment that git has never seen."""
    repo = texts.set_up(tmp_path / "repo", "segments")
    repo.text = annotate("1 a USES db")
    for name in "bcd":
        repo.record(f"{name} USES db")
    repo.add("e USES db")
    repo.cave("query", "a USES ?x")
    return repo


def test_killed_after_each_change_to_the_disk(scattered):
    rows, counts = texts.rows(scattered), set()
    for repo, result in at_each_step(scattered, PACK, disk_changes, die):
        assert result.status == KILLED
        assert texts.rows(repo) == rows
        assert texts.answer(repo) == SUBJECTS
        counts.add(len(texts.files(repo)))
        repo.git("add", "--all")
        repo.cave("gate")
        repo.cave("pack", "--all")
        assert texts.rows(repo) == rows
        assert len(texts.files(repo)) == 2
        assert not [*repo.path.rglob("*.cave-tmp")]
    assert len(counts) > 4  # it was stopped between files, coming and going


def test_a_reader_sees_every_row_whenever_a_pack_overtakes_it(scattered):
    def pack(repo):
        Child(repo, *PACK).wait().expect(0)

    query = ("query", "?who USES db")
    for _, result in at_each_step(scattered, query, calls("listdir", "open"), pack):
        assert sorted(result.expect(0).err.splitlines()) == [f"?who = {s}" for s in SUBJECTS]


def test_a_segment_that_is_edited_during_a_pack_is_not_deleted(scattered):
    def edit(repo):
        name = max(name for name in texts.files(scattered) if "/" in name)
        held = texts.files(repo).get(name, b"")
        repo.write(name, annotate("2 edited USES db").encode() + held)

    for repo, result in at_each_step(scattered, PACK, calls("fsync", "read"), edit):
        result.expect(0)
        assert sorted(texts.subjects(repo)) == [*SUBJECTS, "edited"]


def test_a_pack_that_fails_at_any_step_leaves_every_file_as_it_was(scattered):
    def fail(_repo):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    before, failures = texts.files(scattered), 0
    for repo, result in at_each_step(scattered, PACK, calls("replace", "unlink"), fail):
        if result.status:
            assert texts.files(repo) == before, result.err
            failures += 1
    assert failures > 4
