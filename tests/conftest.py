import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Folder, Repo

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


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


@pytest.fixture
def repo(tmp_path):
    """A repository after `cave-git init` and a first commit."""
    return Repo.create(tmp_path / "repo")
