import shutil

import pytest


@pytest.fixture(autouse=True)
def _private_homes(tmp_path, monkeypatch):
    """The tools keep their settings and caches here, and act as they do outside CI."""
    for name in ("XDG_CONFIG_HOME", "PRE_COMMIT_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    for name in ("CI", "HUSKY", "LEFTHOOK", "SKIP"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def plain(plain, tmp_path):
    """Here it also has a remote."""
    plain.git("init", "--bare", tmp_path / "remote.git")
    plain.git("remote", "add", "origin", (tmp_path / "remote.git").as_uri())
    return plain


@pytest.fixture
def need():
    def need(program):
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH")

    return need
