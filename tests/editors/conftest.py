import pytest

from tests.support import Repo

KNOWN = """\
service EXPECTS owner
service EXPECTS USES
checkout IS service
checkout HAS owner: payments
checkout USES kafka
𝔸pi/café IS service
𝔸pi/café HAS owner: équipe-😀
𝔸pi/café USES kafka
  BECAUSE adr-7
  WHEN load > 5 req/s
checkout HAS owner: billing
"""


@pytest.fixture(scope="session")
def _server(tmp_path_factory, _isolated_git):
    pytest.importorskip("pygls")
    from tests.editors.client import Editor

    editor = Editor(tmp_path_factory.mktemp("editor"))
    yield editor
    editor.quit()


@pytest.fixture
def editor(_server):
    """One server takes all the tests, each in a repository of its own."""
    yield _server
    _server.close_all()
    messages, _server.messages = _server.messages, []
    assert not messages


@pytest.fixture(scope="session")
def _known(_pristine, tmp_path_factory):
    repo = _pristine.copy(tmp_path_factory.mktemp("known") / "repo")
    repo.add(KNOWN)
    repo.save("Describe the `services`")
    return repo


@pytest.fixture
def known(_known, tmp_path) -> Repo:
    return _known.copy(tmp_path / "my répo")


@pytest.fixture
def knowledge(editor, known):
    return editor.open(known.path / "knowledge.cave")
