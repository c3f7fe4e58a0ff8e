import pytest

from tests.gate.faults import make_sound
from tests.hosts.comments import serving
from tests.hosts.runners import GitHub, GitLab


@pytest.fixture
def comments():
    with serving() as server:
        yield server


@pytest.fixture
def github(repo, tmp_path, comments):
    return GitHub(make_sound(repo), tmp_path / "host", comments)


@pytest.fixture
def gitlab(repo, tmp_path, comments):
    return GitLab(make_sound(repo), tmp_path / "host", comments)


@pytest.fixture(params=["github", "gitlab"])
def host(request):
    """Each host in turn, with SOUND on its default branch."""
    return request.getfixturevalue(request.param)
