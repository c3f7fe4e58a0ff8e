import gc
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Folder, Repo, examples

settings.register_profile(
    "seeded",
    examples(40),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all the test modules
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it


@pytest.fixture(autouse=True, scope="session")
def _isolated_git(tmp_path_factory):
    """No test sees the developer's git config, or the repository that the tests are in."""
    base = tmp_path_factory.getbasetemp()
    config = base / "gitconfig"
    config.write_text(
        "[user]\nname = Tester\nemail = tester@example.com\n"
        "[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("GIT", "CAVE_"))]:
            patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", str(config))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("GIT_CEILING_DIRECTORIES", str(base))
        patch.setenv("GIT_EDITOR", "true")
        yield


@pytest.fixture
def folder(tmp_path):
    """An empty folder that is no repository."""
    return Folder(tmp_path)


@pytest.fixture(scope="session")
def _pristine(tmp_path_factory):
    return Repo.create(tmp_path_factory.mktemp("pristine") / "repo")


@pytest.fixture
def repo(_pristine, tmp_path):
    """A repository after `cave-git init` and a first commit."""
    return _pristine.copy(tmp_path / "repo")


@pytest.fixture
def plain(tmp_path):
    """A repository with a commit, that cave-git has not touched."""
    repo = Repo(tmp_path / "plain")
    repo.write("README", "")
    repo.git("init")
    repo.save()
    return repo
