import pytest

from tests.support import Repo
from tests.surroundings.managers import MANAGERS


@pytest.fixture
def plain(plain, need):
    need("git-lfs")
    plain.git("lfs", "install", "--local", "--skip-repo")
    return plain


def track(repo):
    repo.git("lfs", "track", "*.bin")
    repo.write("big.bin", "the content")


def assert_uploaded(repo, tmp_path):
    """Returns how often Git LFS was asked to."""
    repo.save()
    log = tmp_path / "trace"
    repo.git("push", "origin", "main", env={"GIT_TRACE": str(log)})
    clone = Repo(tmp_path / "remote.git").clone(tmp_path / "clone")
    clone.git("lfs", "install", "--local", "--skip-repo")
    clone.git("lfs", "pull")
    assert clone.read("big.bin") == "the content"
    return log.read_text().count("trace: exec: git-lfs pre-push")


@pytest.mark.parametrize("lfs_first", [False, True])
def test_both_work_in_either_order(plain, tmp_path, lfs_first):
    if lfs_first:
        track(plain)
    plain.cave("init")
    track(plain)
    assert plain.cave("add", "-c", "a IS b").err == ""
    assert assert_uploaded(plain, tmp_path) == 1
    plain.text = ""
    plain.save()
    assert "is gone" in plain.git("push", "origin", "main", status=1).err


@pytest.mark.parametrize("manager", MANAGERS.values(), ids=MANAGERS)
def test_both_work_under_a_hook_manager(plain, tmp_path, need, manager):
    need(manager.program)
    manager.adopt(plain)
    plain.cave("init")
    manager.install(plain)
    track(plain)
    assert assert_uploaded(plain, tmp_path) == 1


def test_uninstall_hands_the_hook_back(plain, tmp_path):
    plain.cave("init")
    track(plain)
    plain.save()
    plain.cave("init", "--uninstall")
    assert "git lfs pre-push" in plain.read(".git/hooks/pre-push")
    assert assert_uploaded(plain, tmp_path) == 1


def test_a_hook_that_lfs_was_forced_to_overwrite_is_noticed(repo, need):
    need("git-lfs")
    repo.git("lfs", "update", "--force")
    assert "not active in git's pre-push hook" in repo.cave("add", "-c", "a IS b").err


def test_installing_lfs_after_init_works_and_says_so(plain, tmp_path):
    plain.cave("init")
    said = plain.git("lfs", "install", "--local", status=None)
    assert "all is well" in said.out + said.err
    track(plain)
    assert assert_uploaded(plain, tmp_path) == 1
    plain.cave("doctor")
