import shutil

import pytest

from tests.gate.faults import make_sound
from tests.support import Repo


@pytest.fixture(scope="session")
def _sound(tmp_path_factory):
    return make_sound(Repo.create(tmp_path_factory.mktemp("sound") / "repo"))


@pytest.fixture
def sound(_sound, tmp_path):
    """A repository with hooks whose main holds SOUND, and allows nothing above internal."""
    return Repo(shutil.copytree(_sound.path, tmp_path / "sound"))
