"""Replacing a file changes its content, and nothing else about it."""

import errno
import os
import stat

import pytest

from cave_git import files
from tests.faults import sabotage, texts
from tests.faults.sabotage import Child, at_each_step, at_step, calls, die, disk_changes

pytestmark = sabotage.needs_fork


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755, 0o444])
def test_a_write_keeps_the_mode(repo, mode):
    file = repo.path / "knowledge.cave"
    file.chmod(mode)
    repo.add("a USES db")
    assert stat.S_IMODE(file.stat().st_mode) == mode


def test_a_write_by_root_keeps_the_owner(repo):
    file = repo.path / "knowledge.cave"
    try:
        os.chown(file, 1234, 5678)
    except OSError:
        pytest.skip("needs the power to give a file away")
    repo.add("a USES db")
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 5678)


def test_a_private_text_is_never_in_a_public_draft(repo):
    (repo.path / "knowledge.cave").chmod(0o600)
    modes = {
        stat.S_IMODE(draft.stat().st_mode)
        for copy, _ in at_each_step(repo, ["add", "-c", "a USES db"], disk_changes, die)
        for draft in copy.path.glob(files.DRAFTS)
        if draft.read_bytes()
    }
    assert modes == {0o600}


def test_a_symlink_is_written_through_and_its_target_is_gated(repo):
    link = repo.path / "knowledge.cave"
    link.unlink()
    link.symlink_to(repo.write("docs/kept.cave", "").relative_to(repo.path))
    repo.record("a USES db")
    assert link.is_symlink()
    assert "a USES db" in repo.read("docs/kept.cave")
    assert texts.answer(repo, "--rev", "HEAD") == ["a"]
    repo.write("docs/kept.cave", "")
    repo.git("add", "--all")
    assert "is gone" in repo.cave("gate", status=1).err


def test_a_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    files.replace(pipe, b"text")
    assert os.read(reader, 10) == b"text"
    os.close(reader)
    assert pipe.is_fifo()


def test_a_draft_takes_the_place_of_the_file_only_if_it_is_finished(tmp_path):
    (path := tmp_path / "store").write_bytes(b"old")
    with pytest.raises(ValueError), files.drafting(path) as draft:
        draft.write_bytes(b"half")
        raise ValueError
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
    with files.drafting(path) as draft:
        draft.write_bytes(b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"new"]


def test_a_folder_that_cannot_be_flushed_is_no_failed_write(repo):
    def unsupported():
        raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))

    second_flush = at_step(1, calls("fsync")(repo), unsupported)
    Child(repo, "add", "-c", "a USES db", prepare=second_flush).wait().expect(0)
    assert texts.subjects(repo) == ["a"]
